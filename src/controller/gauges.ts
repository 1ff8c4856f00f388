/** Sets the gauges from a term's caches, when metrics are asked for. */
import { parseOwner } from '../api/marks.js';
import { keyOf } from '../api/objects.js';
import type { ParentStatus } from '../api/parent.js';
import { memoized } from '../plan/memoized.js';
import type { Context } from './context.js';
import type { TypeSync } from './type-sync.js';
import type { Types } from './types.js';

const heldIn = memoized(({ clusters = [] }: ParentStatus) => clusters.flatMap(({ name, hold }) => (hold ? name : [])));

export function sampleGauges(context: Context, types: Types | undefined): void {
  const { metrics, removals } = context;
  metrics.leader.set(1);
  metrics.joined.set(context.roster().length);
  for (const { member } of context.roster()) {
    const cluster = member.name;
    const reason = member.finding?.reason;
    const current = reason === 'ClusterReady' ? 'ready' : reason === 'ClusterNotReachable' ? 'offline' : 'notready';
    for (const state of ['ready', 'notready', 'offline'])
      metrics.clusters.set({ cluster, state }, Number(state === current));
    metrics.laneDepth.set({ cluster }, member.lane.depth);
    for (const gauge of [metrics.pendingRemovals, metrics.heldRemovals, metrics.strayCopies]) gauge.set({ cluster }, 0);
  }
  for (const { spec } of removals.informer.values()) metrics.pendingRemovals.inc({ cluster: spec.cluster });
  for (const sync of types?.syncs() ?? []) sampleType(context, sync);
  for (const { options, active } of types?.chores() ?? []) {
    metrics.maxWorkers.set({ controller: options.name }, options.lane.concurrency);
    metrics.activeWorkers.set({ controller: options.name }, active);
  }
}

function sampleType({ metrics, removals, federation }: Context, sync: TypeSync): void {
  const { options, outposts, queue, dispatch, parentless } = sync;
  const { type, parents } = options;
  const controller = type.parent.kind.toLowerCase();
  metrics.maxWorkers.set({ controller }, 1);
  metrics.activeWorkers.set({ controller }, Math.min(1, queue.size));
  metrics.parents.set({ type: type.name }, parents.size);
  const waiting = dispatch.room.depths();
  for (const [cluster, { enrolled }] of waiting.size > 0 ? outposts : [])
    metrics.laneDepth.inc({ cluster }, waiting.get(enrolled.member.lane) ?? 0);
  for (const { status } of parents.values())
    for (const cluster of status ? heldIn(status) : []) metrics.heldRemovals.inc({ cluster });
  for (const copyKey of parents.synced ? parentless : []) {
    for (const [cluster, { index }] of outposts) {
      const owner = parseOwner(index?.watched.get(copyKey)?.owner);
      if (owner?.federation !== federation.id || owner.kind !== type.parent.kind) continue;
      const key = keyOf(owner);
      if (!parents.get(key) && removals.about({ type: type.name, key }).length === 0)
        metrics.strayCopies.inc({ cluster });
    }
  }
}
