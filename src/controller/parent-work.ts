/** Work in progress on one parent's name. Losing it, as in a crash, costs requests and nothing else. */
import type { Parent, ParentStatus } from '../api/parent.js';
import type { Urgency } from '../fleet/backlog.js';
import { backoff, type Clock } from '../kube/clock.js';
import { FRESH, type Edit, type Edits } from './edits.js';

/** How long to wait for the first answer from any member, before the status says that it is still awaited. */
const FIRST_ANSWER = 5000;
/** The same, while every request is still in a backlog. */
const FIRST_START = 120_000;
/** The least time that slower members get after the latest answer. */
const STRAGGLER = 1000;
/** More for each that has not been asked yet. Hundreds of them are a backlog, and their status is a large write. */
const PER_WAITING_MEMBER = 60;

/** One stream of writes to the host. */
export class HostWrites {
  busy = false;
  retryAt = 0;
  #failures = 0;

  ended(clock: Clock, succeeded: boolean): void {
    this.busy = false;
    this.#failures = succeeded ? 0 : this.#failures + 1;
    // The first failure is usually a conflict, which a fresh read has already resolved.
    this.retryAt = this.#failures > 1 ? clock.now() + backoff(clock, this.#failures - 1) : 0;
  }
}

export class ParentWork {
  readonly records = new HostWrites();
  readonly reports = new HostWrites();
  /** A user's edit that has yet to reach the members. */
  edit?: Edit;
  /** Counts changes on the host that could overturn a plan. */
  upheavals = 0;
  /** Members with an order that has not started. */
  ordered = new Set<string>();
  /** Members with a request under way. */
  readonly running = new Set<string>();
  /** For the terminating parent of this UID: whether its CRD is being deleted. */
  typeCheck?: { uid: string; removed: boolean };
  /** The status to write when its turn comes. */
  status?: ParentStatus;
  reportedAt = 0;
  /** Since when a status that differs has been held back. */
  heldBackSince?: number;

  /** When the requests that are outstanding were ordered, when the first started, and when the latest ended. */
  #round?: { orderedAt: number; startedAt?: number; answeredAt?: number };

  constructor(private readonly edits: Edits) {}

  edited(parent: Parent, now: number): void {
    this.edit = this.edits.note(parent, now);
  }

  get awaitsMembers(): boolean {
    return this.ordered.size + this.running.size > 0;
  }

  /**
   * When to report without the members that are outstanding. They get as long again as the others took, so a slow member
   * holds back no news, and a backlog, which slows all alike, costs no extra status writes.
   */
  get newsDueAt(): number {
    const { orderedAt = 0, startedAt, answeredAt } = this.#round ?? {};
    const grace = STRAGGLER + PER_WAITING_MEMBER * this.ordered.size;
    if (answeredAt !== undefined) return answeredAt + Math.max(grace, answeredAt - orderedAt);
    return startedAt === undefined
      ? orderedAt + FIRST_START
      : startedAt + Math.max(FIRST_ANSWER, startedAt - orderedAt);
  }

  order(members: Set<string>, now: number): void {
    this.ordered = members;
    const isNewEdit = (this.edit?.at ?? 0) > (this.#round?.orderedAt ?? 0);
    if (!this.awaitsMembers) this.#round = undefined;
    else if (!this.#round || isNewEdit)
      this.#round = { orderedAt: now, startedAt: this.running.size > 0 ? now : undefined };
  }

  /** Returns whether it is the first of its round. */
  start(member: string, now: number): boolean {
    this.running.add(member);
    const isFirst = !!this.#round && this.#round.startedAt === undefined;
    if (this.#round) this.#round.startedAt ??= now;
    return isFirst;
  }

  end(member: string, now: number): void {
    this.running.delete(member);
    if (this.#round) this.#round.answeredAt = now;
  }

  urgency(now: number): Urgency {
    const { edit } = this;
    if (!edit) return 'routine';
    if (edit.standsOut) return 'first';
    return now - edit.at < FRESH.milliseconds || this.edits.count - edit.number < FRESH.edits ? 'fresh' : 'routine';
  }

  get isIdle(): boolean {
    return !this.records.busy && !this.reports.busy && this.running.size === 0;
  }
}
