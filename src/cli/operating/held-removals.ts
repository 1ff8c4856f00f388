/** Which removals from one member wait for approval, as the parents' statuses tell it. */
import type { KubeFedCluster } from '../../api/cluster.js';
import type { SchedulingPreference } from '../../api/scheduling.js';
import { approvalToken, awaitsWeighing, holdOn, isProtected } from '../../plan/holds.js';
import { entryOf, mayHoldCopy } from '../../plan/ledger.js';
import { placementProblem, verdictOn, type PlacementInput } from '../../plan/placement.js';
import type { Federation, MemberFacts } from '../../plan/situation.js';
import { placementsAmong, reportedFacts, type TypedParent } from './catalog.js';

export interface HeldRemovals {
  held: TypedParent[];
  /** Not targeted either, but protected. */
  kept: TypedParent[];
  /** The status shows a hold from before the last edit or relabel, or does not show a hold yet. */
  stale: TypedParent[];
  /** The controller has reported on every change that bears on the member. */
  complete: boolean;
}

function standingOf(input: PlacementInput, member: MemberFacts): 'held' | 'kept' | 'stale' | undefined {
  const { parent } = input;
  const entry = entryOf(parent, member.name);
  if (parent.metadata.deletionTimestamp) return undefined;
  if (entry?.status === 'RemovalHeld' && isProtected(parent)) return 'kept';
  if (entry?.hold) return entry.hold === approvalToken(parent, member) ? 'held' : 'stale';
  if (entry?.status === 'WaitingForRemoval' || !mayHoldCopy(parent, member.name)) return undefined;
  if (placementProblem(input) || verdictOn(input, member) === 'selected') return undefined;
  const hold = holdOn(input, member);
  return hold?.kind === 'held' && !hold.approved ? 'stale' : undefined;
}

export function heldRemovals(
  federation: Federation,
  cluster: KubeFedCluster,
  parents: TypedParent[],
  preferences: SchedulingPreference[],
): HeldRemovals {
  const member = reportedFacts(cluster);
  const placementOf = placementsAmong(federation, parents, preferences);
  const found: Record<'held' | 'kept' | 'stale', TypedParent[]> = { held: [], kept: [], stale: [] };
  for (const each of parents) {
    const standing = standingOf(placementOf(each), member);
    if (standing) found[standing].push(each);
  }
  const weighed = !awaitsWeighing(parents.map(placementOf), member);
  const counted = found.held.length >= (cluster.status?.heldRemovals ?? 0);
  return { ...found, complete: weighed && counted && found.stale.length === 0 };
}
