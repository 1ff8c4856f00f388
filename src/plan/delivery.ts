/** Brings the right revision to each targeted member: the current one, or during a rollout the one that it keeps. */
import type { RolloutStatus } from '../api/parent.js';
import { holdsOurCopy } from './claimant.js';
import { entryOf } from './ledger.js';
import { Problem } from './problem.js';
import { depthProblem, render, renderAll, type Content, type Desired, type RenderInput } from './render.js';
import { planRollout, revisionOf, rolloutProblem, type Progress } from './rollout.js';
import type { HostAction, Site, Situation, SituationWithParent, Step } from './situation.js';
import { keepCopy, observedEntry, outOfReach, pendingEntry } from './upkeep.js';

const OBSTACLES: unknown[] = ['AlreadyExists', 'ManagedLabelFalse'];

export interface Delivery {
  steps: Map<Site, Step>;
  host: HostAction[];
  rollout?: RolloutStatus;
  wakeAt?: number;
}

function inputAt({ type, name, schedule }: Situation, { member }: Site, content: Content): RenderInput {
  const replicas = typeof schedule === 'object' ? schedule.replicas.get(member.name) : undefined;
  return { content, target: type.target, name, member, replicas };
}

/** What each member should hold, or why none can be given the current spec. */
function renderSpec(situation: SituationWithParent, targeted: Site[]): (Desired | Problem)[] | Problem {
  const { spec } = situation.parent;
  const stages = spec.rollout?.stages;
  return (
    (stages && (depthProblem(spec) ?? rolloutProblem(stages))) ??
    renderAll(targeted.map((site) => inputAt(situation, site, spec)))
  );
}

/** Like `keepCopy`, but a member that waits for its scheduled count is not given the template's. */
function keepScheduled(situation: SituationWithParent, site: Site, desired: Desired | Problem): Step {
  const { schedule } = situation;
  if (typeof schedule !== 'object' || schedule.replicas.has(site.member.name))
    return keepCopy(situation, site, desired);
  return outOfReach(situation, site) ?? { entry: { name: site.member.name, status: 'Pending' }, provisional: true };
}

/** Stored revisions that no member of this parent runs, or may be given. */
export function discardRevisions({ parent, revisions }: Situation, needed: (string | undefined)[] = []): HostAction[] {
  return revisions
    .filter(({ parentUID, revision }) => parentUID !== parent?.metadata.uid || !needed.includes(revision))
    .map((revision) => ({ do: 'discard', revision }));
}

/** While nothing can be delivered, the parent's own revisions are kept. */
export function standStill(situation: SituationWithParent): Delivery {
  const stored = situation.revisions.map(({ revision }) => revision);
  return { steps: new Map(), host: discardRevisions(situation, stored), rollout: situation.parent.status?.rollout };
}

function progressOf(site: Site, desired: Desired | Problem, { entry, stalled, provisional }: Step): Progress {
  const applied = !!entry && !entry.status && !provisional;
  const updated = applied || (!(desired instanceof Problem) && site.copy?.hash === desired.hash);
  const broken = applied && entry.health === 'Failed' ? `${entry.name}: ${entry.healthMessage}` : undefined;
  const healthy = applied && (entry.health ?? 'Healthy') === 'Healthy';
  const rechecking = !!provisional && !!entry?.message;
  return { site, updated, healthy, rechecking, failure: broken ?? (stalled ? entry?.message : undefined) };
}

/** A waiting member is repaired to its revision. If that was never stored, its copy is left alone. */
function keepWaiting(situation: SituationWithParent, site: Site, latest: Step, stable: string | undefined): Step {
  const { parent, revisions } = situation;
  const { name } = site.member;
  const before = entryOf(parent, name);
  const revision = before?.revision ?? (before?.uid || holdsOurCopy(situation, site) ? undefined : stable);
  const stored = revisions.find((each) => each.parentUID === parent.metadata.uid && each.revision === revision);
  // An object in the way must go on being reported and read, or its stage would stay failed after it has gone.
  const isObstructed = OBSTACLES.includes(latest.entry?.status) && latest.action?.do !== 'apply';
  if (isObstructed && !stored) return latest;
  const step = stored
    ? keepScheduled(situation, site, render(inputAt(situation, site, stored.content)))
    : (outOfReach(situation, site) ?? { entry: site.copy ? observedEntry(situation, name, site.copy) : { name } });
  const waiting = { status: 'WaitingForRollout', message: undefined };
  return { ...step, entry: { ...step.entry, name, ...(!step.entry?.status && waiting), revision } };
}

export function deliver(situation: SituationWithParent, targeted: Site[]): Delivery {
  const { parent, revisions } = situation;
  const { spec, status, metadata } = parent;
  const stages = spec.rollout?.stages;
  const rendered = renderSpec(situation, targeted);
  const desired = (index: number): Desired | Problem =>
    (rendered instanceof Problem ? rendered : rendered[index]) as Desired | Problem;
  const steps = new Map(targeted.map((site, index) => [site, keepScheduled(situation, site, desired(index))]));
  if (!stages) return { steps, host: discardRevisions(situation) };
  if (rendered instanceof Problem) return { ...standStill(situation), steps };

  const progress = [...steps].map(([site, step], index) => progressOf(site, desired(index), step));
  const { admitted, status: rollout, wakeAt } = planRollout(situation, stages, progress);
  const revision = revisionOf(spec);
  const isStored = revisions.some((each) => each.parentUID === metadata.uid && each.revision === revision);
  for (const [site, step] of steps) {
    if (!admitted.has(site) || (spec.suspend && step.entry?.status))
      steps.set(site, keepWaiting(situation, site, step, rollout.stableRevision));
    // A revision is stored before it is written anywhere, so that a later rollout can keep members on it.
    else if (!isStored)
      steps.set(site, { entry: pendingEntry(situation, site), provisional: true, mayHold: step.mayHold });
    else steps.set(site, { ...step, entry: step.entry && { ...step.entry, revision } });
  }

  const { template, overrides, retainReplicas } = spec;
  const store = { parentUID: metadata.uid, revision, content: { template, overrides, retainReplicas } };
  const entries = [...(status?.clusters ?? []), ...[...steps.values()].map(({ entry }) => entry)];
  const needed = [
    revision,
    rollout.stableRevision,
    status?.rollout?.stableRevision,
    ...entries.map((entry) => entry?.revision),
  ];
  const host: HostAction[] = isStored ? discardRevisions(situation, needed) : [{ do: 'store', revision: store }];
  return { steps, host, rollout, wakeAt };
}
