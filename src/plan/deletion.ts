/**
 * A terminating parent. Every wait ends at its timeout, and what is still owed by then is written down as pending
 * removals before the finalizer comes off.
 */
import { parseDuration } from '../api/duration.js';
import { DELETE_OPTION, DELETION_TIMEOUT, ORPHAN } from '../api/names.js';
import { timestamp } from '../api/objects.js';
import type { ClusterEntry, Parent } from '../api/parent.js';
import { deleteOptions, type DeleteOptions, type PendingRemovalSpec } from '../api/pending-removal.js';
import { claimantAt, copyUidAt, holdsOurCopy, withEvidence } from './claimant.js';
import { isProtected } from './holds.js';
import { dropFinalizer, entryOf, hasFinalizer, mayHoldCopy } from './ledger.js';
import { planOwed } from './owed.js';
import { placementProblem, verdictOn } from './placement.js';
import { Problem } from './problem.js';
import { planRemoval, type Removal } from './removal.js';
import { earliest, referenceOf, type Plan, type Site, type SituationWithParent } from './situation.js';
import { statusOf, LazyPlan } from './status.js';

const DEFAULT_TIMEOUT = 5 * 60_000;
/**
 * After this long the garbage collector has done its part of `--cascade=orphan`, and been refused so often that its
 * next try at the finalizer can be minutes away.
 */
const COLLECTOR_DONE = 10_000;

/** Whether deleting the parent leaves its copies. `orphan` is the finalizer of `kubectl delete --cascade=orphan`. */
export function releasesCopies(parent: Parent): boolean {
  const { annotations, finalizers } = parent.metadata;
  return annotations?.[ORPHAN] === 'true' || !!finalizers?.includes('orphan') || isProtected(parent);
}

function timeoutOf({ metadata }: Parent): number | Problem {
  const text = metadata.annotations?.[DELETION_TIMEOUT]?.trim();
  if (text === undefined) return DEFAULT_TIMEOUT;
  const timeout = text.toLowerCase() === 'never' ? Infinity : parseDuration(text);
  return (
    timeout ??
    new Problem('InvalidAnnotation', `${DELETION_TIMEOUT} must be a duration such as 10m, or never; 5m is used`)
  );
}

function optionsOf({ metadata }: Parent): DeleteOptions | Problem | undefined {
  const text = metadata.annotations?.[DELETE_OPTION];
  if (text === undefined) return undefined;
  const invalid = (cause: string): Problem => new Problem('InvalidAnnotation', `${DELETE_OPTION}: ${cause}`);
  try {
    const { data, error } = deleteOptions.safeParse(JSON.parse(text, (_, value: unknown) => value ?? undefined) ?? {});
    return data ?? invalid(error.issues.map(({ path, message }) => [...path, message].join(': ')).join('; '));
  } catch {
    return invalid('it is not valid JSON');
  }
}

/** A mistake in the annotations that steer deletion, to be reported before it matters. */
export function deletionProblem(parent: Parent): Problem | undefined {
  return [optionsOf(parent), timeoutOf(parent)].find((value) => value instanceof Problem);
}

function isTargeted(situation: SituationWithParent, { member }: Site): boolean {
  const { spec, status } = situation.parent;
  if (placementProblem(situation) || verdictOn(situation, member) !== 'selected') return false;
  return !spec.placement?.maxClusters || !!status?.chosen?.includes(member.name);
}

/** A member is waited for if it is being worked on, or if it is out of reach and targeted. */
function isAwaited(situation: SituationWithParent, site: Site, { state }: Removal): boolean {
  if (state === 'doubtful' || site.member.suspended) return false;
  return state === 'unreachable' || site.failure?.unanswered ? isTargeted(situation, site) : true;
}

function entryFor(situation: SituationWithParent, site: Site, step: Removal): ClusterEntry {
  const { access, member } = site;
  const unready = access.state === 'closed' && isAwaited(situation, site, step);
  return withEvidence(situation, site, { ...step.entry, name: member.name, ...(unready && { status: access.status }) });
}

export function planDeletion(situation: SituationWithParent): Plan {
  const { parent, sites, removals, typeRemoved, now } = situation;
  const own = removals.filter(({ spec }) => spec.parent.uid === parent.metadata.uid);
  const action = releasesCopies(parent) ? 'Release' : 'Delete';
  // The user changed their mind between a pending removal's being written and the finalizer's coming off.
  const outdated = hasFinalizer(parent) ? own.filter(({ spec }) => spec.action !== action) : [];
  if (outdated.length > 0) return { copies: [], host: outdated.map((removal) => ({ do: 'settle', removal })) };
  const { blocked, ...plan } = planOwed(situation, removals);
  if (!hasFinalizer(parent)) return plan;
  if (typeRemoved === undefined) return { ...plan, host: [...plan.host, { do: 'check-type' }] };
  if (typeRemoved) return { ...plan, host: [...plan.host, ...dropFinalizer(parent)] };

  const given = action === 'Delete' ? optionsOf(parent) : undefined;
  const options = given instanceof Problem ? undefined : given;
  const handedOver = new Set(own.map(({ spec }) => spec.cluster));
  const open = sites
    .filter((site) => !handedOver.has(site.member.name))
    .filter((site) => mayHoldCopy(parent, site.member.name) || holdsOurCopy(situation, site))
    .map((site) => {
      // After a wait, the user may have switched to orphaning.
      const confirm = !!entryOf(parent, site.member.name)?.status;
      const intent = { claimant: claimantAt(situation, site), release: action === 'Release', options, confirm };
      return { site, step: planRemoval(situation, site, intent) };
    })
    .filter(({ step }) => step.state !== 'gone');

  const timeout = timeoutOf(parent);
  const began = Date.parse(parent.metadata.deletionTimestamp ?? '');
  const deadline = began + (timeout instanceof Problem ? DEFAULT_TIMEOUT : timeout);
  const awaited = open.filter(({ site, step }) => isAwaited(situation, site, step));
  if (awaited.length === 0 || now >= deadline) {
    const debt = { action, type: situation.type.name, parent: referenceOf(situation), deleteOptions: options } as const;
    const debts = open.map(({ site }): PendingRemovalSpec => ({
      ...debt,
      cluster: site.member.name,
      copyUID: copyUidAt(situation, site),
    }));
    const finish = now - began > COLLECTOR_DONE ? dropFinalizer(parent, 'orphan') : dropFinalizer(parent);
    // The finalizer comes off first, or a crash in between would make the same debt fall due again.
    return {
      ...plan,
      host: [...debts.map((spec) => ({ do: 'owe', spec }) as const), ...finish, ...plan.host],
    };
  }

  for (const { site, step } of open) {
    const mayAct = !blocked.has(site.member.name) && !(given instanceof Problem && step.state === 'present');
    if (step.action && mayAct) plan.copies.push(step.action);
  }
  const problem = deletionProblem(parent);
  const provisional = !problem && awaited.some(({ step }) => step.provisional);
  const wakeAt = earliest([plan.wakeAt, deadline, ...open.map(({ step }) => step.wakeAt)]);
  return new LazyPlan({ ...plan, provisional, wakeAt }, () => {
    const until = deadline < 8e15 ? `until ${timestamp(deadline)}` : 'with no timeout';
    const names = awaited.map(({ site }) => site.member.name).join(', ');
    const message = `${problem ? `${problem.message}. ` : ''}Waiting ${until} for ${names}`;
    return statusOf(situation, {
      clusters: open.map(({ site, step }) => entryFor(situation, site, step)),
      verdict: { reason: 'Deleting', message, stalled: given instanceof Problem },
    });
  });
}
