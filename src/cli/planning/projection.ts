/** What the controller would do, given the host's objects and what was read from the members. */
import type { KubeFedCluster } from '../../api/cluster.js';
import { sameJson } from '../../api/json.js';
import { keyOf } from '../../api/objects.js';
import type { PendingRemoval } from '../../api/pending-removal.js';
import type { Revision } from '../../controller/records.js';
import { memberFactsOf } from '../../plan/facts.js';
import { isLostByRelabel, isRelabelHeld } from '../../plan/holds.js';
import type { PlacementInput } from '../../plan/placement.js';
import type { Target } from '../../plan/seats.js';
import type { Federation, MemberFacts, SituationWithParent } from '../../plan/situation.js';
import { observedSituation, type MemberView, type TypeInMember } from '../observation/situation.js';
import {
  idOf,
  isNamespaceType,
  placementsAmong,
  preferencesAmong,
  type EnabledType,
  type TypedParent,
} from '../operating/catalog.js';
import { prospectOf, type Outcome, type Prospect } from './outcomes.js';
import { scheduledProspect } from './split.js';
import { placementsIn, type World } from './world.js';

export interface Observations {
  federation: Federation;
  /** By type name, then by member. */
  copies: Map<string, Map<string, TypeInMember>>;
  /** By `idOf`, for parents that have a scheduling preference. */
  pods: Map<string, Target['pods']>;
  unreadable: Set<string>;
  removals: PendingRemoval[];
  revisions: Revision[];
  now: number;
}

export type ParentProspect = TypedParent & Prospect;

/** A relabel is weighed as the controller weighs it, over every parent. */
function factsOf(cluster: KubeFedCluster, placements: PlacementInput[], seen: Observations): MemberFacts {
  const facts = memberFactsOf(cluster, seen.unreadable.has(cluster.metadata.name) ? 'unready' : 'ready', seen.now);
  if (sameJson(facts.settledLabels, facts.labels)) return facts;
  const losses = placements.filter((input) => isLostByRelabel(input, facts)).length;
  return isRelabelHeld(facts, losses)
    ? { ...facts, relabelHeld: true }
    : { ...facts, relabelHeld: false, settledLabels: facts.labels };
}

function viewsOf(type: EnabledType, members: MemberFacts[], { copies }: Observations): MemberView[] {
  return members.flatMap((member) => {
    const read = copies.get(type.name)?.get(member.name);
    return read ? { ...read, member } : [];
  });
}

function situationOf(input: PlacementInput, views: MemberView[], seen: Observations): SituationWithParent {
  const { type, parent } = input;
  const key = keyOf(parent.metadata);
  return {
    ...observedSituation(input, views, seen.now),
    removals: seen.removals.filter(({ spec }) => spec.type === type.name && keyOf(spec.parent) === key),
    revisions: seen.revisions.filter(({ subject }) => subject.type === type.name && subject.key === key),
  };
}

/** FederatedNamespaces must come first among `ids`: their contents follow the members that they choose. */
export function project(world: World, ids: string[], seen: Observations): Map<string, ParentProspect> {
  const parents = new Map(world.parents);
  const placements = placementsIn(world, seen.federation);
  const members = world.clusters.map((cluster) => factsOf(cluster, placements, seen));
  const prospects = new Map<string, ParentProspect>();
  const preferenceOf = preferencesAmong(world.preferences);

  const prospectFor = (subject: TypedParent, input: PlacementInput): Prospect => {
    const { type, parent } = subject;
    if (type.idle)
      return { outcomes: [], problem: { message: `its type is not synced: ${type.idle}`, refused: false } };
    const situation = situationOf(input, viewsOf(type, members, seen), seen);
    const preference = parent.metadata.deletionTimestamp ? undefined : preferenceOf(subject);
    return preference
      ? scheduledProspect(situation, preference, seen.pods.get(idOf(subject)) ?? new Map())
      : prospectOf(situation);
  };
  const projectAll = (subjects: TypedParent[]): void => {
    const placementOf = placementsAmong(seen.federation, [...parents.values()], world.preferences);
    for (const subject of subjects) {
      const { type, parent } = subject;
      const prospect = prospectFor(subject, placementOf(subject));
      prospects.set(idOf(subject), { ...subject, ...prospect });
      parents.set(idOf(subject), { type, parent: { ...parent, status: prospect.status ?? parent.status } });
    }
  };
  const subjects = ids.flatMap((id) => world.parents.get(id) ?? []);
  projectAll(subjects.filter(({ type }) => isNamespaceType(type)));
  projectAll(subjects.filter(({ type }) => !isNamespaceType(type)));
  return prospects;
}

function signature({ member, action, waits, message, request }: Outcome): string {
  return JSON.stringify([member, action, waits, message, request?.do === 'apply' && request.desired.hash]);
}

/** For a parent that is not in the files: only what would be otherwise without them. */
export function beyond(after: ParentProspect, before: ParentProspect | undefined): ParentProspect | undefined {
  const anyway = new Set(before?.outcomes.map(signature));
  const outcomes = after.outcomes.filter((outcome) => !anyway.has(signature(outcome)));
  const problem = after.problem?.message === before?.problem?.message ? undefined : after.problem;
  return outcomes.length > 0 || problem ? { ...after, outcomes, problem } : undefined;
}
