/** Hands a plan's actions to the members' lanes, and asks for a new plan when their outcomes call for one. */
import { keyOf, nameOfKey } from '../api/objects.js';
import type { Parent } from '../api/parent.js';
import { LARGE_FLEET } from '../fleet/demand.js';
import { REQUEST_TIMEOUT } from '../kube/client.js';
import type { Informer } from '../kube/informer.js';
import { SharedReads } from '../kube/shared-read.js';
import type { ApplyAction, CopyAction, SyncedType } from '../plan/situation.js';
import type { Context, Neighbours } from './context.js';
import { laneKeyOf, type Errand } from './courier.js';
import type { Outpost } from './outpost.js';
import type { ParentWork } from './parent-work.js';
import { WaitingRoom } from './waiting-room.js';
import type { WorkQueue } from './work-queue.js';

export interface DispatchOptions {
  context: Context;
  neighbours: Neighbours;
  type: SyncedType;
  parents: Informer<Parent>;
  outposts: ReadonlyMap<string, Outpost>;
  queue: WorkQueue;
}

export class Dispatch {
  readonly #freshParents = new SharedReads((key) => this.options.parents.refresh(key));
  readonly #freshNamespaces = new SharedReads(async (key) => this.options.neighbours.namespaces()?.refresh(key));
  readonly #freshClusters = new SharedReads((name) => {
    const { fleet, federation } = this.options.context;
    return fleet.clusters.refresh(keyOf({ namespace: federation.systemNamespace, name }));
  });
  readonly room: WaitingRoom;
  #stopped = false;

  constructor(private readonly options: DispatchOptions) {
    this.room = new WaitingRoom(options.context.clock, (key) => options.queue.add(key, 'first'));
  }

  stop(): void {
    this.#stopped = true;
    this.room.stop();
  }

  /** Replaces the orders of the last plan that have not started. */
  send(key: string, copyKey: string, work: ParentWork, actions: CopyAction[]): void {
    const { outposts, context } = this.options;
    const errand = this.#errand(key, copyKey, work);
    const due = actions.filter(
      (action) => !work.running.has(action.member) && (action.do !== 'apply' || action.recorded),
    );
    // Orders that replace others need no room, and a few are not worth planning twice for.
    const replaces = ({ member }: CopyAction): boolean => work.ordered.has(member);
    const added = due.length < LARGE_FLEET ? [] : due.filter((action) => !replaces(action));
    const lanes = added.flatMap(({ member }) => context.fleet.get(member)?.lane ?? []);
    const isAdmitted = this.room.admits(key, { lanes, isUrgent: errand.urgency === 'first' });

    const ordered = new Set<string>();
    for (const action of isAdmitted ? due : due.filter(replaces))
      if (outposts.get(action.member)?.submit(errand, action)) ordered.add(action.member);
    for (const member of work.ordered) if (!ordered.has(member)) outposts.get(member)?.cancel(errand);
    work.order(ordered, context.clock.now());
  }

  /** One errand serves all members: in a large fleet, many thousands of orders can be waiting. */
  #errand(key: string, copyKey: string, work: ParentWork): Errand {
    const { context, queue, type } = this.options;
    const { clock } = context;
    const { upheavals } = work;
    const stands = (): boolean => !this.#stopped && work.upheavals === upheavals;
    return {
      key: copyKey,
      laneKey: laneKeyOf(type, copyKey),
      urgency: work.urgency(clock.now()),
      stands,
      start: ({ member }) => {
        work.ordered.delete(member);
        // The reconcile that the change asked for will order what is right now.
        if (!stands() || work.records.busy) return false;
        if (work.start(member, clock.now())) queue.addAt(key, work.newsDueAt);
        return true;
      },
      confirm: async (action) => {
        const began = clock.now();
        if (action.confirm) await this.#readHostAgain(key, action.member);
        return () => stands() && clock.now() - began < REQUEST_TIMEOUT;
      },
      end: (action, succeeded) => {
        const now = clock.now();
        work.end(action.member, now);
        if (succeeded && action.do === 'apply') this.#applied(key, work, action);
        // Planning costs a step for each member, so writes that went as planned are gathered.
        const asPlanned = succeeded && action.do !== 'look' && stands();
        if (!work.awaitsMembers || !stands()) queue.add(key, work.urgency(now));
        else queue.addAt(key, asPlanned ? work.newsDueAt : now + context.gatherTime() / 10);
      },
    };
  }

  /** Watches of different kinds lag differently, so their caches can show a placement that never existed. */
  async #readHostAgain(key: string, member: string): Promise<void> {
    const { namespace } = nameOfKey(key);
    const governed = this.options.type.target.namespaced;
    await Promise.all([
      this.#freshParents.fresh(key),
      this.#freshClusters.fresh(member),
      governed && this.#freshNamespaces.fresh(`${namespace}/${namespace}`),
    ]);
  }

  #applied(key: string, { edit }: ParentWork, { why, member }: ApplyAction): void {
    const { context, parents, type } = this.options;
    if (edit && why !== 'repair') context.metrics.propagation.observe((context.clock.now() - edit.at) / 1000);
    const parent = why === 'adopt' && parents.get(key);
    if (!parent) return;
    const message = `took over the existing ${type.target.kind} in ${member}`;
    context.events.emit(type.parent, parent, { type: 'Normal', reason: 'AdoptedInCluster', message });
  }
}
