/** Carries out a plan's writes to the host, for the parents of one type. */
import { mergePatch, sameJson } from '../api/json.js';
import { qualifiedPlural } from '../api/objects.js';
import type { Parent, ParentStatus } from '../api/parent.js';
import { CRDS } from '../api/resources.js';
import { hasStatus, isTooLarge, unless } from '../kube/errors.js';
import type { Informer } from '../kube/informer.js';
import { SharedReads } from '../kube/shared-read.js';
import { type HostAction, type MetadataPatch, type Plan, type SyncedType } from '../plan/situation.js';
import type { Context, Neighbours } from './context.js';
import { laneKeyOf } from './courier.js';
import { TOO_LARGE, warningsIn } from './events.js';
import type { HostWrites, ParentWork } from './parent-work.js';
import type { WaitingRoom } from './waiting-room.js';

/** How long a status waits for a member that is still being listed. After a restart there is no hurry. */
const LISTING = { edit: 1000, restart: 60_000 };
/** However answers keep coming. */
const LONGEST_SILENCE = 300_000;
/** The least time between two status writes that leave the conditions as they are. */
export const DETAIL_INTERVAL = 2000;

/** Our patches are conditional on the parent's version, so the rest of the answer is known, and it can be large. */
const METADATA_ONLY = { metadataOnly: true };

const headline = (status: ParentStatus | undefined): unknown => [
  status?.observedGeneration,
  status?.conditions?.map(({ type, status, reason }) => [type, status, reason]),
  status?.chosen,
  status?.split,
  status?.rollout?.stages?.map(({ phase }) => phase),
  status?.clusters?.map(({ name, uid, ran, hold, revision }) => [name, uid, ran, hold, revision]),
];

/** Until when a status that work under way is about to outdate is held back. */
function answersDueAt(work: ParentWork, parent: Parent, awaitsRoom: boolean): number {
  const { awaitsMembers, newsDueAt, heldBackSince = 0 } = work;
  if (awaitsRoom) return heldBackSince + LONGEST_SILENCE;
  if (awaitsMembers) return Math.min(newsDueAt, heldBackSince + LONGEST_SILENCE);
  const isNews = parent.metadata.generation !== parent.status?.observedGeneration;
  return heldBackSince + LISTING[isNews ? 'edit' : 'restart'];
}

export interface HostWriterOptions {
  context: Context;
  neighbours: Neighbours;
  type: SyncedType;
  parents: Informer<Parent>;
  room: WaitingRoom;
  /** Asks for the key to be planned again. */
  onDone(key: string): void;
}

export class HostWriter {
  /** Parents can be seen terminating before their CRD or type config is, so a fresh read decides. */
  readonly #typeRemoved = new SharedReads(async () => {
    const { context, neighbours, type } = this.options;
    const read = unless([403], context.host.get(CRDS, { name: qualifiedPlural(type.parent) }, { metadataOnly: true }));
    const [crd] = await Promise.all([read, neighbours.refreshConfig(type.name)]);
    return !!crd?.metadata.deletionTimestamp;
  });
  #stopped = false;

  constructor(private readonly options: HostWriterOptions) {}

  stop(): void {
    this.#stopped = true;
  }

  /** Returns when to plan again, if the actions have to wait. */
  record(key: string, work: ParentWork, parent: Parent | undefined, actions: HostAction[]): number | undefined {
    const { hostLane, clock } = this.options.context;
    const laneKey = laneKeyOf(this.options.type, key);
    if (actions.length === 0 || work.records.retryAt > clock.now()) {
      hostLane.drop(laneKey);
      return actions.length > 0 ? work.records.retryAt : undefined;
    }
    const { upheavals } = work;
    const job = async (): Promise<void> => {
      if (work.upheavals !== upheavals) return;
      for (const action of actions) if (!this.#stopped) await this.#perform(key, work, parent, action);
    };
    const run = (): Promise<void> => this.#run(key, work.records, job);
    // All parents share that read, which fewer could if each held a place in the lane.
    if (actions.every((action) => action.do === 'check-type')) {
      hostLane.drop(laneKey);
      void run();
    } else hostLane.put(laneKey, run, work.urgency(clock.now()));
    return undefined;
  }

  /** Writes the status once it is worth a write. Returns when to plan again, if it is held back. */
  report(key: string, work: ParentWork, parent: Parent | undefined, plan: Plan): number | undefined {
    const now = this.options.context.clock.now();
    work.status = undefined;
    if (!parent) return (work.heldBackSince = undefined);
    work.heldBackSince ??= now;
    const outdatedUntil = plan.provisional ? answersDueAt(work, parent, this.options.room.holds(key)) : 0;
    if (outdatedUntil > now) return outdatedUntil;

    const { status } = plan;
    if (!status || sameJson(status, parent.status)) return (work.heldBackSince = undefined);
    const isDetail = now < work.reportedAt + DETAIL_INTERVAL && sameJson(headline(status), headline(parent.status));
    const due = Math.max(work.reports.retryAt, isDetail ? work.reportedAt + DETAIL_INTERVAL : 0);
    if (due > now) return due;
    work.status = status;
    this.#queueStatus(key, work, parent.metadata.uid);
    return undefined;
  }

  #queueStatus(key: string, work: ParentWork, uid: string): void {
    const { hostLane, statusLane, burst, clock } = this.options.context;
    const laneKey = laneKeyOf(this.options.type, `${key}/status`);
    const write = (): Promise<void> => this.#run(key, work.reports, () => this.#writeStatus(key, work, uid));
    // Someone is probably waiting for the status of a lone edit.
    if (work.edit?.isLone) hostLane.put(laneKey, write, 'first');
    else statusLane.put(laneKey, () => write().then(() => burst.giveWay()), work.urgency(clock.now()));
  }

  async #run(key: string, writes: HostWrites, job: () => Promise<void>): Promise<void> {
    if (this.#stopped || writes.busy) return;
    const { context, parents, type } = this.options;
    writes.busy = true;
    try {
      await job();
      writes.ended(context.clock, true);
    } catch (error) {
      context.hostLane.noteFailure(error);
      context.statusLane.noteFailure(error);
      if (!hasStatus(error, 404, 409) && !this.#stopped)
        context.warn('a write to the host failed', error, { type: type.name, key });
      const parent = isTooLarge(error) && parents.get(key);
      if (parent) context.events.emit(type.parent, parent, TOO_LARGE);
      await parents.refresh(key).catch(() => {});
      writes.ended(context.clock, false);
    }
    this.options.onDone(key);
  }

  async #perform(key: string, work: ParentWork, parent: Parent | undefined, action: HostAction): Promise<void> {
    const { context, type } = this.options;
    switch (action.do) {
      case 'record':
        return parent && this.#patchMetadata(key, parent, action.metadata);
      case 'check-type':
        work.typeCheck = parent && { uid: parent.metadata.uid, removed: await this.#typeRemoved.fresh() };
        return;
      case 'owe':
        return context.removals.owe(action.spec);
      case 'settle':
        return context.removals.settle(action.removal);
      case 'store':
        return context.revisions.store({ type: type.name, key }, action.revision);
      case 'discard':
        return context.revisions.discard(action.revision);
    }
  }

  async #patchMetadata(key: string, parent: Parent, patch: MetadataPatch): Promise<void> {
    const { context, type, parents } = this.options;
    const { uid, resourceVersion, deletionTimestamp } = parent.metadata;
    const body = { metadata: { ...patch, uid, resourceVersion } };
    const { metadata } = await context.host.patch(type.parent, parent.metadata, body, METADATA_ONLY);
    const cached = parents.get(key);
    if (!deletionTimestamp || patch.finalizers?.length !== 0) parents.observe({ ...parent, metadata });
    else if (cached?.metadata.uid === uid) parents.forget(key, cached);
  }

  async #writeStatus(key: string, work: ParentWork, uid: string): Promise<void> {
    const { status } = work;
    const { context, type, parents } = this.options;
    const parent = parents.get(key);
    const patch = status && parent?.metadata.uid === uid && mergePatch(parent.status, status);
    if (!patch) return;
    const body = { metadata: { resourceVersion: parent.metadata.resourceVersion }, status: patch };
    const { metadata } = await context.host.patch(type.parent, parent.metadata, body, {
      ...METADATA_ONLY,
      subresource: 'status',
    });
    if (metadata.resourceVersion === parent.metadata.resourceVersion) {
      throw new Error('the CRD drops fields of the status: run fedsync install');
    }
    const written: Parent = { ...parent, metadata, status };
    parents.observe(written);
    [work.reportedAt, work.heldBackSince] = [context.clock.now(), undefined];
    for (const warning of warningsIn(status, parent)) context.events.emit(type.parent, parent, warning);
  }
}
