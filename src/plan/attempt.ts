/** Holds an action back while its last failure's back-off lasts, and says so in the member's entry. */
import type { ClusterEntry } from '../api/parent.js';
import type { CopyAction, Site, Step } from './situation.js';

const FIRST_RECHECK = 500;
const LONGEST_RECHECK = 15_000;

/** A failure only counts against the same action, so a corrected template is tried at once. */
export function signature(action: CopyAction): string {
  return action.do === 'apply' ? `apply ${action.desired.hash}` : action.do;
}

export function attempt(site: Site, action: CopyAction, underWay: ClusterEntry, now: number): Step {
  const failure = site.failure && site.failure.of === signature(action) ? site.failure : undefined;
  if (!failure) return { action, entry: underWay, provisional: true };
  const step: Step = failure.retryAt > now ? { wakeAt: failure.retryAt } : { action };
  if (!failure.status) return { ...step, entry: underWay, provisional: true };
  return {
    ...step,
    entry: { name: underWay.name, status: failure.status, message: failure.message },
    stalled: failure.permanent,
  };
}

/** An object without our label is not watched, so it is read again from time to time. */
export function recheck(site: Site, now: number): Pick<Step, 'action' | 'wakeAt'> {
  const { copy, checked, failure, member } = site;
  if (copy?.label !== undefined) return {};
  const regular = checked ? checked.at + Math.min(LONGEST_RECHECK, FIRST_RECHECK * 2 ** (checked.times - 1)) : now;
  const due = failure?.of === 'look' ? failure.retryAt : regular;
  return due <= now ? { action: { do: 'look', member: member.name } } : { wakeAt: due };
}
