/** Removals that wait for a person, because a slip in a selector or a label could have caused them. */
import { digest } from '../api/digest.js';
import { sameJson } from '../api/json.js';
import { listIn } from '../api/marks.js';
import { APPROVED_REMOVALS, PROTECT } from '../api/names.js';
import type { Parent } from '../api/parent.js';
import { isDataKind } from './kinds.js';
import { mayHoldCopy } from './ledger.js';
import type { Identity } from './overrides.js';
import { placementProblem, verdictOn, type PlacementInput, type Verdict } from './placement.js';
import type { MemberFacts } from './situation.js';

/** The most copies that a relabel may remove from a member without approval. */
export const RELABEL_LIMIT = 25;

export type Hold =
  | { kind: 'protected' }
  /** The relabel has not been weighed yet. */
  | { kind: 'undecided' }
  | { kind: 'held'; cause: string; token: string; approved: boolean };

export const isProtected = ({ metadata }: Parent): boolean => metadata.annotations?.[PROTECT] === 'true';

/** An approval is bound to the parent's spec and the member's labels, so it cannot let a later slip through. */
export function approvalToken({ metadata }: Parent, { name, labels }: MemberFacts): string {
  return digest(metadata.uid, metadata.generation, name, Object.entries(labels).sort());
}

const isApproved = (parent: Parent, member: MemberFacts): boolean =>
  listIn(parent.metadata.annotations?.[APPROVED_REMOVALS]).includes(approvalToken(parent, member));

const isBySelector = (verdict: Verdict): boolean => verdict.endsWith('unmatched');

function isByRelabel(input: PlacementInput, member: MemberFacts): boolean {
  if (!isBySelector(verdictOn(input, member))) return false;
  return !member.settledLabels || verdictOn(input, { name: member.name, labels: member.settledLabels }) === 'selected';
}

function isNamespaceHeld({ namespace }: PlacementInput, member: MemberFacts, verdict: Verdict): boolean {
  if (!namespace || !verdict.startsWith('namespace-') || !mayHoldCopy(namespace, member.name)) return false;
  return isProtected(namespace) || (isBySelector(verdict) && !isApproved(namespace, member));
}

/** What stands in the way of removing a parent's copy from a member that is not targeted. */
export function holdOn(input: PlacementInput, member: MemberFacts, suspicion?: string): Hold | undefined {
  const { parent, type } = input;
  if (isProtected(parent)) return { kind: 'protected' };
  const verdict = verdictOn(input, member);
  const byRelabel = isByRelabel(input, member);
  const relabel = member.settledLabels
    ? `a relabel would remove more than ${RELABEL_LIMIT} copies from it`
    : 'it was registered again without the labels that selected it';
  const cause =
    suspicion ??
    (isDataKind(type.target) && !verdict.endsWith('unlisted')
      ? `removing a ${type.target.kind} can lose data`
      : undefined) ??
    (isNamespaceHeld(input, member, verdict) ? 'the removal of its namespace is held' : undefined) ??
    (byRelabel && member.relabelHeld ? relabel : undefined);
  if (cause) return { kind: 'held', cause, token: approvalToken(parent, member), approved: isApproved(parent, member) };
  return byRelabel ? { kind: 'undecided' } : undefined;
}

/** Whether letting a member's relabel through would remove this parent's copy, with nobody having approved that. */
export function isLostByRelabel(input: PlacementInput, member: MemberFacts): boolean {
  const { parent } = input;
  if (!mayHoldCopy(parent, member.name) || parent.metadata.deletionTimestamp || isProtected(parent)) return false;
  return !placementProblem(input) && isByRelabel(input, member) && !isApproved(parent, member);
}

/**
 * Whether the parent is placed otherwise by a member's labels than by its settled ones. Until that is so for some
 * parent, the settled labels guard as well as the new ones would, and are not worth a write.
 */
export function isMovedByRelabel(input: PlacementInput, member: MemberFacts): boolean {
  const { name, labels, settledLabels } = member;
  if (!settledLabels || sameJson(labels, settledLabels) || placementProblem(input)) return false;
  const isSelected = (identity: Identity): boolean => verdictOn(input, identity) === 'selected';
  return isSelected(member) !== isSelected({ name, labels: settledLabels });
}

/** Whether the controller has yet to let a member's labels through, or to hold them. */
export function awaitsWeighing(placements: PlacementInput[], member: MemberFacts): boolean {
  if (member.relabelHeld) return false;
  return !member.settledLabels || placements.some((input) => isMovedByRelabel(input, member));
}

/** Once a relabel is held, it stays held until nothing is left to lose. */
export function isRelabelHeld(member: MemberFacts, losses: number): boolean {
  return losses > (member.settledLabels && !member.relabelHeld ? RELABEL_LIMIT : 0);
}
