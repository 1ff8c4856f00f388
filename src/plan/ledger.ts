/** The members that may hold a copy of a parent. A member is recorded before the first write to it. */
import { interned } from '../api/interned.js';
import { listIn } from '../api/marks.js';
import { APPROVED_REMOVALS, LEDGER, SYNC_FINALIZER } from '../api/names.js';
import type { ClusterEntry, Parent, ParentStatus } from '../api/parent.js';
import { memoized } from './memoized.js';
import type { HostAction, MetadataPatch } from './situation.js';

// Most parents have the same ledger as many others.
const membersIn = interned((ledger): ReadonlySet<string> => new Set(listIn(ledger)));

export const ledgerOf = memoized((parent: Parent) => membersIn(parent.metadata.annotations?.[LEDGER] ?? ''));

const entriesByName = memoized((status: ParentStatus) => new Map(status.clusters?.map((entry) => [entry.name, entry])));

export function entryOf({ status }: Parent, member: string): ClusterEntry | undefined {
  return status && entriesByName(status).get(member);
}

/** KubeFed writes no Ready condition, and its entries do not say whether a copy was ever written. */
const writtenByKubeFed = ({ status }: Parent): boolean => !status?.conditions?.some(({ type }) => type === 'Ready');

/** The status counts too. That covers KubeFed's parents, and one that was replaced without its annotations. */
export function mayHoldCopy(parent: Parent, member: string): boolean {
  if (ledgerOf(parent).has(member)) return true;
  const entry = entryOf(parent, member);
  if (!entry) return false;
  if (writtenByKubeFed(parent)) return entry.status !== 'AlreadyExists' && entry.status !== 'ManagedLabelFalse';
  return !!(entry.uid ?? entry.mayHoldCopy);
}

export const hasFinalizer = (parent: Parent): boolean => !!parent.metadata.finalizers?.includes(SYNC_FINALIZER);

/** The one patch that sets the finalizer, the ledger and the approvals still in use, if any of them differs. */
export function record(parent: Parent, members: string[], approvals: string[]): HostAction[] {
  const { annotations: current = {}, finalizers = [] } = parent.metadata;
  const metadata: MetadataPatch = {};
  if (!hasFinalizer(parent)) metadata.finalizers = [...finalizers, SYNC_FINALIZER];
  for (const [key, items] of [[LEDGER, members] as const, [APPROVED_REMOVALS, approvals] as const]) {
    const text = items.toSorted().join(',');
    if (text !== current[key] && text !== listIn(current[key]).sort().join(','))
      metadata.annotations = { ...metadata.annotations, [key]: text || null };
  }
  return (metadata.finalizers ?? metadata.annotations) ? [{ do: 'record', metadata }] : [];
}

export function dropFinalizer(parent: Parent, ...alongWith: string[]): HostAction[] {
  if (!hasFinalizer(parent)) return [];
  return [
    {
      do: 'record',
      metadata: {
        finalizers: parent.metadata.finalizers?.filter((name) => name !== SYNC_FINALIZER && !alongWith.includes(name)),
      },
    },
  ];
}
