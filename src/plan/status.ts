/** A parent's status: KubeFed's Propagation condition, and beside it the conditions that kstatus reads. */
import { sameJson } from '../api/json.js';
import { timestamp } from '../api/objects.js';
import type { ClusterEntry, ParentStatus } from '../api/parent.js';
import type { Condition } from '../api/schema.js';
import { clipped, MAX_MESSAGE } from './limits.js';
import type { Problem } from './problem.js';
import { withinShare } from './remote-status.js';
import { splitOf } from './schedule.js';
import type { Plan, SituationWithParent } from './situation.js';

/** All messages of one status share this many characters, so that it fits at the largest fleet. */
const MESSAGE_BUDGET = 100_000;

/** Why a parent is not ready. */
export interface Verdict {
  reason: string;
  message: string;
  /** It needs a person. */
  stalled?: boolean;
}

export interface Report extends Pick<ParentStatus, 'chosen' | 'rollout'> {
  clusters: ClusterEntry[];
  /** The entries that count towards Ready. */
  counted?: ClusterEntry[];
  /** Why there is no placement. */
  unplaced?: Problem;
  verdict?: Verdict;
}

export const isReady = ({ status, health = 'Healthy' }: ClusterEntry): boolean => !status && health === 'Healthy';

export function describeEntry({ name, status, message, healthMessage }: ClusterEntry): string {
  return status ? (message ?? `${name}: ${status}`) : `${name}: ${healthMessage}`;
}

/** Keeps the times of a condition that has not changed, so that an unchanged status is not written. */
export function stamped(next: Condition, previous: Condition[] | undefined, now: number, touched = false): Condition {
  const before = previous?.find(({ type }) => type === next.type);
  const message = next.message && clipped(next.message);
  const transitioned = before?.status !== next.status || before.reason !== next.reason;
  const updated = transitioned || touched || before.message !== message;
  return {
    ...next,
    message,
    lastTransitionTime: transitioned ? timestamp(now) : before.lastTransitionTime,
    lastUpdateTime: updated ? timestamp(now) : before.lastUpdateTime,
  };
}

function propagation({ clusters, unplaced }: Report): Condition {
  const type = 'Propagation';
  if (unplaced) return { type, status: 'False', reason: unplaced.reason, message: unplaced.message };
  const failing = clusters.filter(({ status }) => status);
  if (!failing[0]) return { type, status: 'True' };
  const more = failing.length > 1 ? ` (and ${failing.length - 1} more)` : '';
  return { type, status: 'False', reason: 'CheckClusters', message: describeEntry(failing[0]) + more };
}

function readiness(verdict: Verdict | undefined): Condition[] {
  if (!verdict) return [{ type: 'Ready', status: 'True', reason: 'Ready' }];
  const { reason, message, stalled } = verdict;
  return [
    { type: 'Ready', status: 'False', reason, message },
    { type: stalled ? 'Stalled' : 'Reconciling', status: 'True', reason, message },
  ];
}

function withinBudget(entries: ClusterEntry[]): ClusterEntry[] {
  const length = Math.min(MAX_MESSAGE, Math.floor(MESSAGE_BUDGET / entries.length));
  return entries.map((whole) => {
    const entry = withinShare(whole, entries.length);
    const { message, healthMessage } = entry;
    if ((message?.length ?? 0) <= length && (healthMessage?.length ?? 0) <= length) return entry;
    return {
      ...entry,
      message: message && clipped(message, length),
      healthMessage: healthMessage && clipped(healthMessage, length),
    };
  });
}

export function statusOf(situation: SituationWithParent, report: Report): ParentStatus {
  const { parent, now } = situation;
  const { counted, chosen, rollout } = report;
  const before = parent.status;
  const clusters = report.clusters.length > 0 ? withinBudget(report.clusters) : undefined;
  const sum = (field: 'replicas' | 'readyReplicas'): number =>
    (counted ?? []).reduce((total, entry) => total + (entry[field] ?? 0), 0);
  return {
    observedGeneration: parent.metadata.generation ?? 0,
    conditions: [
      stamped(propagation(report), before?.conditions, now, !sameJson(clusters, before?.clusters)),
      ...readiness(report.verdict).map((condition) => stamped(condition, before?.conditions, now)),
    ],
    clusters,
    chosen,
    rollout,
    split: splitOf(situation),
    readyClusters: counted && `${counted.filter(isReady).length}/${counted.length}`,
    readyReplicas: counted?.some(({ replicas }) => replicas !== undefined)
      ? `${sum('readyReplicas')}/${sum('replicas')}`
      : undefined,
  };
}

/**
 * Most plans are outdated before their status is worth a write, so it is worked out when it is first read. It is a
 * class because a getter in an object literal would keep all that the plan was made from until a full collection.
 */
export class LazyPlan implements Plan {
  readonly copies: Plan['copies'];
  readonly host: Plan['host'];
  readonly provisional: Plan['provisional'];
  readonly wakeAt: Plan['wakeAt'];
  readonly #compute: () => ParentStatus;
  #status?: ParentStatus;

  constructor({ copies, host, provisional, wakeAt }: Plan, compute: () => ParentStatus) {
    [this.copies, this.host, this.provisional, this.wakeAt] = [copies, host, provisional, wakeAt];
    this.#compute = compute;
  }

  get status(): ParentStatus {
    return (this.#status ??= this.#compute());
  }
}
