/** Carries out actions on one type's copies in one member, and remembers how they went. Work on one copy is serial. */
import { nameOfKey } from '../api/objects.js';
import { isKind, NAMESPACES } from '../api/resources.js';
import type { Urgency } from '../fleet/backlog.js';
import type { CopyIndex } from '../fleet/copy-index.js';
import { backoff } from '../kube/clock.js';
import { mayStillLand, messageOf } from '../kube/errors.js';
import { signature } from '../plan/attempt.js';
import { bodyOf } from '../plan/body.js';
import type { Copy } from '../plan/copy.js';
import type { ApplyAction, CopyAction, Failure, RemoveAction, SyncedType } from '../plan/situation.js';
import { anchorsIn } from './anchor.js';
import type { Context, Enrolled, Neighbours } from './context.js';
import { CopyApply } from './copy-apply.js';
import { deleteCopy, releaseCopy } from './copy-removal.js';
import { describeFailure, isOutdated, NotYet, operationOf } from './failures.js';
import { mayDeleteNamespace } from './namespace-survey.js';

/** Conflicts in a row that are tried again at once, and not reported. */
const QUIET_CONFLICTS = 3;
/** Repairs in a row that are made at once. */
const PROMPT_REPAIRS = 3;
const REPAIRS_FORGOTTEN = 60_000;

/** What the actions of one plan have in common. */
export interface Errand {
  key: string;
  laneKey: string;
  urgency: Urgency;
  /** False once something on the host has changed that the plan rests on. */
  stands(): boolean;
  /** False if the action has been overtaken while it waited. */
  start(action: CopyAction): boolean;
  /** Reads the host again. Resolves to a check that the plan behind the action stands, and that the read is recent. */
  confirm(action: RemoveAction): Promise<() => boolean>;
  end(action: CopyAction, succeeded: boolean): void;
}

/** The member as it is now. */
interface Post {
  readonly name: string;
  readonly enrolled: Enrolled;
  readonly index?: CopyIndex<Copy>;
}

export interface CourierOptions {
  context: Context;
  neighbours: Neighbours;
  type: SyncedType;
}

export const laneKeyOf = (type: SyncedType, key: string): string => `${type.name}/${key}`;

export class Courier {
  readonly busy = new Set<string>();
  readonly failures = new Map<string, Failure & { count: number }>();
  /** The UIDs of the copies that were released. */
  readonly released = new Map<string, string>();
  readonly repairs = new Map<string, { count: number; until: number }>();

  constructor(
    private readonly post: Post,
    private readonly options: CourierOptions,
  ) {}

  forget(key: string): void {
    for (const outcomes of [this.failures, this.repairs, this.released]) outcomes.delete(key);
  }

  /** `index` is the one that the action was planned from. */
  async carryOut(errand: Errand, action: CopyAction, index: CopyIndex<Copy>): Promise<void> {
    const { key } = errand;
    if (index !== this.post.index || this.busy.has(key) || !errand.start(action)) return;
    this.busy.add(key);
    let succeeded = false;
    try {
      succeeded = await this.#perform(errand, action, index);
      this.failures.delete(key);
    } catch (error) {
      if (index === this.post.index) await this.#fail(key, action, index, error);
    }
    this.busy.delete(key);
    errand.end(action, succeeded);
  }

  /** False for an apply that was overtaken while it waited for room. */
  async #perform(errand: Errand, action: CopyAction, index: CopyIndex<Copy>): Promise<boolean> {
    const { key } = errand;
    if (action.do === 'apply') {
      return this.options.context.fleet.payloads.carry(this.post.enrolled.member, action.desired.weight, async () => {
        const stands = index === this.post.index && errand.stands();
        if (stands) await this.#timed(key, action, index, () => this.#apply(key, action, index));
        return stands;
      });
    }
    if (action.do === 'look') await index.look(key);
    else {
      const isConfirmed = await errand.confirm(action);
      if (isConfirmed()) await this.#timed(key, action, index, () => this.#remove(key, action, index, isConfirmed));
    }
    return true;
  }

  async #timed(key: string, action: CopyAction, index: CopyIndex<Copy>, write: () => Promise<void>): Promise<void> {
    const { context } = this.options;
    const { member } = this.post.enrolled;
    const began = context.clock.now();
    index.distrust(key);
    try {
      await write();
    } catch (error) {
      if (action.do === 'apply' && mayStillLand(error)) member.lateWrites.suspect(laneKeyOf(this.options.type, key));
      throw error;
    }
    context.burst.noteCopyWritten();
    context.metrics.dispatch.observe({ action: operationOf(action) }, (context.clock.now() - began) / 1000);
  }

  async #apply(key: string, action: ApplyAction, index: CopyIndex<Copy>): Promise<void> {
    const { client, metadataOnly } = index.options;
    const { desired, copy, anchored, why } = action;
    const anchor = anchored ? await anchorsIn(client).fresh(desired.object.metadata.namespace) : undefined;
    const written = await new CopyApply(client, desired.resource, { metadataOnly }).write(bodyOf(action, anchor), copy);
    index.saw(written, copy);

    const { clock } = this.options.context;
    const before = this.repairs.get(key);
    if (why !== 'repair') return void this.repairs.delete(key);
    const count = before && clock.now() < before.until + REPAIRS_FORGOTTEN ? before.count + 1 : 1;
    this.repairs.set(key, { count, until: clock.now() + (count < PROMPT_REPAIRS ? 0 : backoff(clock, count)) });
  }

  async #remove(key: string, action: RemoveAction, index: CopyIndex<Copy>, isConfirmed: () => boolean): Promise<void> {
    const { type, context } = this.options;
    const { client } = index.options;
    const address = { client, resource: type.target, name: nameOfKey(key) };
    if (action.do === 'release') {
      index.saw(await releaseCopy(address, action, context.federation.id), action.copy);
      return void this.released.set(key, action.copy.uid);
    }
    if (
      isKind(type.target, NAMESPACES) &&
      !(await mayDeleteNamespace(this.options, { name: this.post.name, client }, key))
    )
      return index.look(key);
    // Looking into a Namespace takes time, in which the user may have changed their mind.
    if (!isConfirmed()) return;
    const lingering = await deleteCopy(address, action);
    if (lingering) index.saw(lingering, action.copy);
    else index.sawGone(key, action.copy);
  }

  async #fail(key: string, action: CopyAction, index: CopyIndex<Copy>, error: unknown): Promise<void> {
    const { clock, log, metrics } = this.options.context;
    const of = signature(action);
    const before = this.failures.get(key);
    const count = before?.of === of ? before.count + 1 : 1;
    if (isOutdated(action, error)) {
      await index
        .look(key)
        .catch((cause: unknown) => log.debug({ cluster: this.post.name, key, cause: messageOf(cause) }, 'read failed'));
      if (count <= QUIET_CONFLICTS) return void this.failures.set(key, { of, count, retryAt: 0 });
    }
    this.post.enrolled.member.lane.noteFailure(error);
    const failure = describeFailure(action, error);
    this.failures.set(key, { ...failure, of, count, retryAt: clock.now() + backoff(clock, count) });
    if (error instanceof NotYet) return;
    metrics.memberErrors.inc({ cluster: this.post.name, reason: failure.status ?? '' });
    if (failure.message !== before?.message)
      log.warn({ type: this.options.type.name, key, cause: failure.message }, 'request failed');
  }
}
