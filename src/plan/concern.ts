/** Which parents must be planned again when a member changes. */
import { sameJson } from '../api/json.js';
import { entryOf, mayHoldCopy } from './ledger.js';
import { placementProblem, verdictOn, type PlacementInput } from './placement.js';
import type { MemberFacts } from './situation.js';

/** A member's facts before and after. One is missing if it joined or left. */
export type MemberChange = [before: MemberFacts | undefined, after: MemberFacts | undefined];

const isSelected = (input: PlacementInput, member: MemberFacts): boolean =>
  !placementProblem(input) && verdictOn(input, member) === 'selected';

/** Whether a change to this member can change the plan for a parent. A choice of members depends on the whole fleet. */
export function concerns(input: PlacementInput, member: MemberFacts): boolean {
  const { parent } = input;
  if (parent.spec.placement?.maxClusters || mayHoldCopy(parent, member.name) || entryOf(parent, member.name))
    return true;
  return isSelected(input, member);
}

const butForLabels = ({ labels, settledLabels, relabelHeld, ...rest }: MemberFacts): object => rest;

/** Gives the test of whether a change of the member's facts, with its connection as it was, concerns a parent. */
export function concernedBy([before, after]: MemberChange): (input: PlacementInput) => boolean {
  const states = [before, after].filter((facts) => !!facts);
  const isRelabel = !!before && !!after && sameJson(butForLabels(before), butForLabels(after));
  return (input) => {
    const { overrides, rollout } = input.parent.spec;
    const readsLabels = !!(overrides ?? rollout ?? input.schedule);
    if (isRelabel && !readsLabels && states.every((facts) => isSelected(input, facts))) return false;
    return states.some((facts) => concerns(input, facts));
  };
}
