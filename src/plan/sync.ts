/** A live parent: a copy in each targeted member, and none elsewhere. */
import { listIn } from '../api/marks.js';
import { APPROVED_REMOVALS } from '../api/names.js';
import type { ClusterEntry, ParentStatus, RolloutStatus } from '../api/parent.js';
import { choose, quorumSince } from './choice.js';
import { withEvidence } from './claimant.js';
import { deletionProblem } from './deletion.js';
import { deliver, standStill, type Delivery } from './delivery.js';
import { ledgerOf, mayHoldCopy, record } from './ledger.js';
import { MAX_NAME_CHARACTERS, MAX_TARGETED } from './limits.js';
import { planOwed } from './owed.js';
import { isUndecided, namespaceVerdict, placementProblem, verdictOn } from './placement.js';
import { Problem } from './problem.js';
import { earliest, type Plan, type Site, type SituationWithParent, type Step } from './situation.js';
import { describeEntry, isReady, statusOf, LazyPlan, type Verdict } from './status.js';
import { withdraw, type Withdrawal } from './withdrawal.js';

interface Targeting {
  sites: Site[];
  unplaced?: Problem;
  /** How many more members `maxClusters` would take, if selected ones were ready. */
  short?: number;
  wakeAt?: number;
}

/** What was decided for a member that has an entry in the status. */
interface Decision {
  site: Site;
  step: Withdrawal;
  entry: ClusterEntry;
  mayHold: boolean;
  isKept: boolean;
}

function excessIn(sites: Site[]): string | undefined {
  if (sites.length > MAX_TARGETED) return `${sites.length} members, and the limit is ${MAX_TARGETED}`;
  const characters = sites.reduce((sum, { member }) => sum + member.name.length, 0);
  return characters > MAX_NAME_CHARACTERS
    ? `members whose names add up to ${characters} characters, and the limit is ${MAX_NAME_CHARACTERS}`
    : undefined;
}

/** Undefined while it is not decided. */
function targeting(situation: SituationWithParent): Targeting | undefined {
  const unplaced = placementProblem(situation);
  if (unplaced) return { sites: [], unplaced };
  if (isUndecided(situation)) return undefined;
  const selected = situation.sites.filter(({ member }) => verdictOn(situation, member) === 'selected');
  const limit = situation.schedule ? undefined : situation.parent.spec.placement?.maxClusters;
  const choice = limit ? choose(situation, selected) : { chosen: selected };
  if (!choice) return undefined;
  const excess = excessIn(choice.chosen);
  if (excess) return { sites: [], unplaced: new Problem('ComputePlacementFailed', `spec.placement selects ${excess}`) };
  if (!limit) return { sites: selected };
  const wanted = Math.min(limit, selected.filter(({ member }) => !member.suspended).length);
  return { sites: choice.chosen, wakeAt: choice.wakeAt, short: Math.max(0, wanted - choice.chosen.length) };
}

function rolloutVerdict(rollout: RolloutStatus | undefined): Verdict | undefined {
  const stages = rollout?.stages ?? [];
  const stage = stages.find(({ phase }) => phase === 'Failed') ?? stages.find(({ phase }) => phase !== 'Passed');
  if (!stage) return undefined;
  const stalled = stage.phase === 'Failed';
  const message = `stage ${stage.name}: ${stage.phase}${stage.message ? `: ${stage.message}` : ''}`;
  return { reason: stalled ? 'RolloutStalled' : 'RollingOut', message, stalled };
}

/** The most pressing reason why the parent is not ready. */
function verdictOf(
  situation: SituationWithParent,
  { unplaced, short }: Targeting,
  steps: Step[],
  report: { counted: ClusterEntry[]; rollout?: RolloutStatus },
): Verdict | undefined {
  const problem = unplaced ?? deletionProblem(situation.parent);
  // Objects are often applied before their FederatedNamespace, which is no reason to fail a deployment.
  if (problem) return { ...problem, stalled: problem.reason !== 'NamespaceNotFederated' };
  const rolling = rolloutVerdict(report.rollout);
  if (rolling?.stalled) return rolling;
  const stuck = steps.find(({ stalled }) => stalled)?.entry ?? report.counted.find(({ health }) => health === 'Failed');
  const entry = stuck ?? (rolling ? undefined : report.counted.find((each) => !isReady(each)));
  if (entry)
    return {
      reason: entry.status ?? (stuck ? 'Unhealthy' : 'Progressing'),
      message: describeEntry(entry),
      stalled: !!stuck,
    };
  return (
    rolling ??
    (short
      ? { reason: 'TooFewClusters', message: `${short} more of the selected members must become ready` }
      : undefined)
  );
}

/** With `maxClusters`, an old copy goes only once its replacement works. */
function removalDelay(situation: SituationWithParent, { short }: Targeting, delivery: Delivery): string | undefined {
  if (short === undefined) return undefined;
  if (quorumSince(situation.sites) === undefined) return 'while more than half of the members are not ready';
  const works = ([site, { entry, provisional }]: [Site, Step]): boolean =>
    site.member.suspended || (!!entry && !provisional && isReady(entry));
  return short === 0 && [...delivery.steps].every(works) ? undefined : 'until the chosen members are healthy';
}

/** A scheduled copy goes only once its preference has let go of it, or else its FederatedNamespace. */
function scheduledDelay({ schedule, namespace }: SituationWithParent, { member }: Site): string | undefined {
  if (typeof schedule !== 'object') return undefined;
  if (schedule.members !== 'kept')
    return schedule.replicas.has(member.name) ? 'until other members have its replicas' : undefined;
  return namespaceVerdict(namespace, member) === 'selected' ? 'while the last split of replicas is kept' : undefined;
}

function statusAfter(
  situation: SituationWithParent,
  targeted: Targeting,
  decisions: Decision[],
  rollout: RolloutStatus | undefined,
): ParentStatus {
  const { unplaced, short, sites } = targeted;
  const clusters: ClusterEntry[] = [];
  const counted: ClusterEntry[] = [];
  for (const { site, entry, mayHold, isKept } of decisions) {
    const whole = mayHold ? withEvidence(situation, site, entry) : entry;
    clusters.push(whole);
    if (isKept && !site.member.suspended) counted.push(whole);
  }
  const choice = short === undefined ? undefined : sites.map(({ member }) => member.name);
  const chosen = unplaced ? situation.parent.status?.chosen : choice;
  const verdict = verdictOf(
    situation,
    targeted,
    decisions.map(({ step }) => step),
    { counted, rollout },
  );
  return statusOf(situation, { clusters, counted, unplaced, chosen, rollout, verdict });
}

export function planSync(situation: SituationWithParent): Plan {
  const { parent, sites } = situation;
  const owed = planOwed(situation, situation.removals);
  const targeted = targeting(situation);
  const approvals = listIn(parent.metadata.annotations?.[APPROVED_REMOVALS]);
  if (!targeted) return { ...owed, host: [...record(parent, [...ledgerOf(parent)], approvals), ...owed.host] };

  const { unplaced } = targeted;
  const delivery: Delivery = unplaced ? standStill(situation) : deliver(situation, targeted.sites);
  const delay = removalDelay(situation, targeted, delivery);

  // A member that is not registered stays in the ledger: its copies were left, and it may come back.
  const ledger = new Set(ledgerOf(parent));
  const decisions: Decision[] = [];
  const copies = [...owed.copies];
  for (const site of sites) {
    const { name } = site.member;
    const kept = delivery.steps.get(site);
    const isBlocked = owed.blocked.has(name);
    const step: Withdrawal =
      isBlocked && kept && site.access.state === 'open'
        ? afterPredecessor(name)
        : (kept ?? withdraw(situation, site, { unplaced, delay: delay ?? scheduledDelay(situation, site) }));
    const mayHold = step.mayHold ?? mayHoldCopy(parent, name);
    if (mayHold) ledger.add(name);
    else ledger.delete(name);
    if (!step.entry) continue;
    decisions.push({ site, step, entry: step.entry, mayHold, isKept: !!kept });
    if (step.action && !isBlocked) copies.push(step.action);
  }

  const inUse = approvals.filter((token) => decisions.some(({ step }) => step.approval === token));
  return new LazyPlan(
    {
      copies,
      host: [...record(parent, [...ledger], inUse), ...delivery.host, ...owed.host],
      provisional: decisions.some(({ step }) => step.provisional),
      wakeAt: earliest([owed.wakeAt, targeted.wakeAt, delivery.wakeAt, ...decisions.map(({ step }) => step.wakeAt)]),
    },
    () => statusAfter(situation, targeted, decisions, delivery.rollout),
  );
}

function afterPredecessor(name: string): Step {
  return {
    entry: { name, status: 'Pending', message: `the copy of an earlier object of this name must leave ${name} first` },
  };
}
