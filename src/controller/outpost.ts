/** One type in one member: the index of its copies there, and the work on them. Work on one copy is serial. */
import { nameOfKey } from '../api/objects.js';
import { isKind, NAMESPACES } from '../api/resources.js';
import type { Urgency } from '../fleet/backlog.js';
import { CopyIndex } from '../fleet/copy-index.js';
import { pageSize } from '../fleet/demand.js';
import type { Client } from '../kube/client.js';
import { backoff } from '../kube/clock.js';
import { mayStillLand, messageOf } from '../kube/errors.js';
import { signature } from '../plan/attempt.js';
import { bodyOf } from '../plan/body.js';
import { copyOf, type Copy } from '../plan/copy.js';
import { needsOnlyMetadata } from '../plan/kinds.js';
import type { Access, ApplyAction, CopyAction, Failure, RemoveAction, Site, SyncedType } from '../plan/situation.js';
import { accessAfter, unreadyAccess } from './access.js';
import { anchorsIn } from './anchor.js';
import { scopeOf, type Context, type Enrolled, type Neighbours } from './context.js';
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

export interface OutpostListener {
  onCopyChange(outpost: Outpost, key: string, current: Copy | undefined, previous: Copy | undefined): void;
  onAccessChange(outpost: Outpost): void;
}

export interface OutpostOptions {
  context: Context;
  neighbours: Neighbours;
  type: SyncedType;
  keepsStatus: boolean;
  listener: OutpostListener;
}

export class Outpost {
  access: Access = { state: 'starting' };
  index?: CopyIndex<Copy>;
  readonly #busy = new Set<string>();
  readonly #failures = new Map<string, Failure & { count: number }>();
  readonly #released = new Map<string, string>();
  readonly #repairs = new Map<string, { count: number; until: number }>();

  constructor(
    public enrolled: Enrolled,
    private readonly options: OutpostOptions,
  ) {
    this.update(enrolled);
  }

  get name(): string {
    return this.enrolled.facts.name;
  }

  /** A member that was away is listed afresh: it may have been rebuilt. */
  update(enrolled: Enrolled): void {
    this.enrolled = enrolled;
    const { client, facts } = enrolled;
    if (client && client === this.index?.options.client) return;
    this.stop();
    this.access = facts.readiness === 'unready' ? unreadyAccess(facts.name) : { state: 'starting' };
    if (client) this.index = this.#watch(client);
  }

  stop(): void {
    this.index?.watched.stop();
    this.index = undefined;
    this.#failures.clear();
  }

  site(key: string): Site {
    const { facts, member } = this.enrolled;
    const sighting = this.index?.sighting(key);
    return {
      member: facts,
      access: this.access,
      copy: sighting?.copy,
      previous: sighting?.previous,
      checked: sighting?.checked,
      released: this.#released.get(key),
      busy: this.#busy.has(key),
      failure: this.#failures.get(key),
      lateWritesUntil: member.lateWrites.until(this.#laneKey(key)),
      contestedUntil: this.#repairs.get(key)?.until,
    };
  }

  isBusy(key: string): boolean {
    return this.#busy.has(key);
  }

  /** False if the member cannot take it. */
  submit(errand: Errand, action: CopyAction): boolean {
    const { index } = this;
    const isRepair = action.do === 'apply' && action.why === 'repair';
    const urgency = isRepair && errand.urgency === 'routine' ? 'fresh' : errand.urgency;
    if (index) this.enrolled.member.lane.put(errand.laneKey, () => this.#carryOut(errand, action, index), urgency);
    return !!index;
  }

  cancel({ laneKey }: Errand): void {
    this.enrolled.member.lane.drop(laneKey);
  }

  /** Ends the back-off of failures in a namespace, and returns their keys. */
  retryIn(namespace: string): string[] {
    const keys = [...this.#failures.keys()].filter((key) => key.startsWith(`${namespace}/`));
    for (const key of keys) this.#failures.delete(key);
    return keys;
  }

  release(key: string): void {
    this.index?.release(key);
    this.#failures.delete(key);
    this.#repairs.delete(key);
    this.#released.delete(key);
  }

  #laneKey(key: string): string {
    return `${this.options.type.name}/${key}`;
  }

  #watch(client: Client): CopyIndex<Copy> {
    const { context, type, keepsStatus, listener } = this.options;
    const index: CopyIndex<Copy> = new CopyIndex({
      client,
      resource: type.target,
      namespace: scopeOf(context),
      paging: () => ({ pageSize: pageSize(context.roster().length), admit: context.fleet.turnstile.pass }),
      metadataOnly: needsOnlyMetadata(type.target) && !keepsStatus,
      reduce: (object) => copyOf(type.target, object, keepsStatus),
      onChange: (key, current, previous) => listener.onCopyChange(this, key, current, previous),
      onState: (state) => {
        void accessAfter(state, client, type.target, this.name).then((access) => {
          if (
            this.index !== index ||
            index.watched.state !== state ||
            JSON.stringify(access) === JSON.stringify(this.access)
          )
            return;
          this.access = access;
          listener.onAccessChange(this);
        });
      },
    });
    return index;
  }

  async #carryOut(errand: Errand, action: CopyAction, index: CopyIndex<Copy>): Promise<void> {
    const { key } = errand;
    if (index !== this.index || this.#busy.has(key) || !errand.start(action)) return;
    this.#busy.add(key);
    let succeeded = true;
    try {
      if (action.do === 'look') await index.look(key);
      else if (action.do === 'apply') {
        await this.options.context.fleet.payloads.carry(this.enrolled.member, action.desired.weight, async () => {
          if (index === this.index && errand.stands())
            await this.#timed(key, action, index, () => this.#apply(key, action, index));
          else succeeded = false;
        });
      } else {
        const isConfirmed = await errand.confirm(action);
        if (isConfirmed()) await this.#timed(key, action, index, () => this.#remove(key, action, index, isConfirmed));
      }
      this.#failures.delete(key);
    } catch (error) {
      succeeded = false;
      if (index === this.index) await this.#fail(key, action, index, error);
    }
    this.#busy.delete(key);
    errand.end(action, succeeded);
  }

  async #timed(key: string, action: CopyAction, index: CopyIndex<Copy>, write: () => Promise<void>): Promise<void> {
    const { context } = this.options;
    const { member } = this.enrolled;
    const began = context.clock.now();
    index.distrust(key);
    try {
      await write();
    } catch (error) {
      if (action.do === 'apply' && mayStillLand(error)) member.lateWrites.suspect(this.#laneKey(key));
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
    const before = this.#repairs.get(key);
    if (why !== 'repair') return void this.#repairs.delete(key);
    const count = before && clock.now() < before.until + REPAIRS_FORGOTTEN ? before.count + 1 : 1;
    this.#repairs.set(key, { count, until: clock.now() + (count < PROMPT_REPAIRS ? 0 : backoff(clock, count)) });
  }

  async #remove(key: string, action: RemoveAction, index: CopyIndex<Copy>, isConfirmed: () => boolean): Promise<void> {
    const { type, context } = this.options;
    const { client } = index.options;
    const address = { client, resource: type.target, name: nameOfKey(key) };
    if (action.do === 'release') {
      index.saw(await releaseCopy(address, action, context.federation.id), action.copy);
      return void this.#released.set(key, action.copy.uid);
    }
    if (isKind(type.target, NAMESPACES) && !(await mayDeleteNamespace(this.options, { name: this.name, client }, key)))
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
    const before = this.#failures.get(key);
    const count = before?.of === of ? before.count + 1 : 1;
    if (isOutdated(action, error)) {
      await index
        .look(key)
        .catch((cause: unknown) => log.debug({ cluster: this.name, key, cause: messageOf(cause) }, 'read failed'));
      if (count <= QUIET_CONFLICTS) return void this.#failures.set(key, { of, count, retryAt: 0 });
    }
    this.enrolled.member.lane.noteFailure(error);
    const failure = describeFailure(action, error);
    this.#failures.set(key, { ...failure, of, count, retryAt: clock.now() + backoff(clock, count) });
    if (error instanceof NotYet) return;
    metrics.memberErrors.inc({ cluster: this.name, reason: failure.status ?? '' });
    if (failure.message !== before?.message)
      log.warn({ type: this.options.type.name, key, cause: failure.message }, 'request failed');
  }
}
