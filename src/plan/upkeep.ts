/** Keeping the copy in one targeted member as it should be. */
import { valueAt } from '../api/json.js';
import { listIn, parseOwner } from '../api/marks.js';
import { ADOPT, ORPHAN } from '../api/names.js';
import type { ClusterEntry } from '../api/parent.js';
import { isKind, JOBS, NAMESPACES } from '../api/resources.js';
import { attempt, recheck } from './attempt.js';
import { claimantAt } from './claimant.js';
import { hasContent, type Copy } from './copy.js';
import { isProtected } from './holds.js';
import { mayBeAnchored } from './kinds.js';
import { entryOf, hasFinalizer, ledgerOf, mayHoldCopy } from './ledger.js';
import { memoized } from './memoized.js';
import { standingOf, type Standing } from './ownership.js';
import { Problem } from './problem.js';
import type { Desired } from './render.js';
import type { ApplyAction, Site, SituationWithParent, Step } from './situation.js';

/** While work is under way for a spec that the status already covers, the entry stays, so a restart writes nothing. */
export function pendingEntry({ parent }: SituationWithParent, { member: { name } }: Site): ClusterEntry {
  const before = parent.status?.observedGeneration === parent.metadata.generation ? entryOf(parent, name) : undefined;
  return before ?? { name, status: 'Pending' };
}

function isAnchored({ federation, type, parent }: SituationWithParent): boolean {
  if (!federation.ownerReferences || isProtected(parent) || parent.metadata.annotations?.[ORPHAN] === 'true')
    return false;
  return mayBeAnchored(type.target, type.anchorsCustomResources);
}

function mayAdopt({ federation, type, parent }: SituationWithParent, copy: Copy): boolean {
  const wish = listIn(parent.metadata.annotations?.[ADOPT]);
  return federation.adopt || isKind(type.target, NAMESPACES) || wish.includes('true') || wish.includes(copy.uid);
}

function obstacle(situation: SituationWithParent, site: Site, copy: Copy, standing: Standing): Step | undefined {
  const { name } = site.member;
  const what = `the ${situation.type.target.kind} in ${name}`;
  const recorded = mayHoldCopy(situation.parent, name);
  if (standing === 'opted-out') {
    const message = `${what} is labelled kubefed.io/managed=false`;
    return { entry: { name, status: 'ManagedLabelFalse', message }, mayHold: recorded, stalled: true };
  }
  if (standing !== 'other-federation' && (standing !== 'foreign' || mayAdopt(situation, copy))) return undefined;
  const message =
    standing === 'foreign'
      ? `${what} is someone else's; to take it over, annotate this object with ${ADOPT}=true`
      : `${what} belongs to the federation ${parseOwner(copy.owner)?.federation}`;
  const inDoubt = recorded && (!!site.busy || (site.lateWritesUntil ?? 0) > situation.now);
  const again = recheck(site, situation.now);
  const wakeAt = again.wakeAt ?? (inDoubt ? situation.now + 5000 : undefined);
  return { entry: { name, status: 'AlreadyExists', message }, mayHold: inDoubt, stalled: true, ...again, wakeAt };
}

const hasTtl = memoized(
  ({ object }: Desired) => typeof valueAt(object, 'spec', 'ttlSecondsAfterFinished') === 'number',
);
const deletesItself = (desired: Desired): boolean => isKind(desired.resource, JOBS) && hasTtl(desired);

/** If its end was not seen, a Job that is gone is taken to have finished: running it twice is the worse mistake. */
function hasRun({ parent }: SituationWithParent, { member, previous }: Site, desired: Desired): boolean {
  if (!deletesItself(desired)) return false;
  return previous?.hash === desired.hash ? !!previous.finished : entryOf(parent, member.name)?.ran === desired.hash;
}

export function observedEntry({ type }: SituationWithParent, name: string, copy: Copy): ClusterEntry {
  const { health, replicas, readyReplicas, status } = copy;
  const ready = replicas === undefined ? undefined : (readyReplicas ?? 0);
  return {
    name,
    health: health?.state,
    healthMessage: health?.message,
    replicas,
    readyReplicas: ready,
    remoteStatus: type.remoteStatus ? status : undefined,
  };
}

function write(situation: SituationWithParent, site: Site, desired: Desired, why: ApplyAction['why']): Step {
  const { parent, now } = situation;
  const { member, copy, contestedUntil = 0 } = site;
  const { name } = member;
  if (member.suspended || parent.spec.suspend) {
    const message = `${member.suspended ? name : 'this object'} is suspended, so its copy is not ${copy ? 'updated' : 'created'}`;
    return { entry: { name, status: 'Suspended', message } };
  }
  if (why === 'repair' && contestedUntil > now) {
    const rival = (copy ?? site.previous)?.rival;
    const message = `the copy in ${name} keeps being ${copy ? 'changed' : 'deleted'}${rival ? `; its other manager is ${rival}` : ''}`;
    return { entry: { name, status: 'Contested', message }, wakeAt: contestedUntil, mayHold: true };
  }
  const { owner } = claimantAt(situation, site);
  const recorded = hasFinalizer(parent) && ledgerOf(parent).has(name);
  const action: ApplyAction = {
    do: 'apply',
    member: name,
    why,
    desired,
    owner,
    anchored: isAnchored(situation),
    copy,
    recorded,
  };
  const pending = pendingEntry(situation, site);
  const step = attempt(site, action, pending.status ? pending : { name, status: 'Pending' }, now);
  step.mayHold = true;
  return step;
}

function fillGap(situation: SituationWithParent, site: Site, desired: Desired): Step {
  const { name } = site.member;
  const ran = hasRun(situation, site, desired);
  // An obstacle that was reported is probably still there, and a read finds that out without a write.
  if (!site.checked && (ran || entryOf(situation.parent, name)?.status === 'AlreadyExists')) {
    return attempt(site, { do: 'look', member: name }, pendingEntry(situation, site), situation.now);
  }
  if (!ran) return write(situation, site, desired, site.previous?.hash === desired.hash ? 'repair' : 'create');
  const { health, healthMessage } = site.previous
    ? observedEntry(situation, name, site.previous)
    : (entryOf(situation.parent, name) ?? {});
  return {
    entry: { name, ran: desired.hash, ...(health === 'Failed' ? { health, healthMessage } : { health: 'Healthy' }) },
  };
}

function awaitList(situation: SituationWithParent, site: Site): Step {
  const { member, failure } = site;
  const looks = situation.urgent && member.readiness === 'ready' && !member.suspended && !failure;
  const action = looks ? ({ do: 'look', member: member.name } as const) : undefined;
  return { action, entry: pendingEntry(situation, site), provisional: true };
}

/** The entry of a targeted member whose copies cannot be seen. */
export function outOfReach(situation: SituationWithParent, site: Site): Step | undefined {
  const { access, member } = site;
  const { name } = member;
  if (access.state === 'open') return undefined;
  if (access.state === 'starting') return site.copy || site.checked ? undefined : awaitList(situation, site);
  if (member.suspended) return { entry: { name, status: 'Suspended', message: `${name} is suspended` } };
  return {
    entry: { name, status: access.state === 'closed' ? access.status : 'TypeNotServed', message: access.message },
  };
}

/** Where a step leaves `mayHold` unset, the ledger stays as it is. */
export function keepCopy(situation: SituationWithParent, site: Site, desired: Desired | Problem): Step {
  const { copy, member } = site;
  const { name } = member;
  if (desired instanceof Problem) {
    return { entry: { name, status: desired.reason, message: `for ${name}: ${desired.message}` }, stalled: true };
  }
  const unseen = outOfReach(situation, site);
  if (unseen) return unseen;
  if (!copy) return fillGap(situation, site, desired);

  const claimant = claimantAt(situation, site);
  const standing = standingOf(copy, claimant, site.previous);
  const blocked = obstacle(situation, site, copy, standing);
  if (blocked) return blocked;
  if (copy.terminating) {
    const message = `the ${desired.resource.kind} in ${name} is terminating, and will be created again once it is gone`;
    return { entry: { name, status: 'Pending', message }, ...recheck(site, situation.now) };
  }

  const isAnchoredRightly = !!copy.anchored === isAnchored(situation);
  const marked = copy.label === 'true' && copy.owner === claimant.owner && isAnchoredRightly;
  if (marked && hasContent(copy, desired)) {
    const entry = observedEntry(situation, name, copy);
    entry.ran = deletesItself(desired) ? desired.hash : undefined;
    return { entry, mayHold: true };
  }
  const drifted = standing === 'ours' && copy.hash === desired.hash && isAnchoredRightly;
  return write(situation, site, desired, standing === 'foreign' ? 'adopt' : drifted ? 'repair' : 'update');
}
