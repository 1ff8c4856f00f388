/** Kubernetes events, for warnings and adoption. They are a courtesy: repeats and floods are dropped. */
import { LRUCache } from 'lru-cache';
import { digest } from '../api/digest.js';
import { apiVersionOf, timestamp, type KubeObject, type Resource } from '../api/objects.js';
import type { Parent, ParentStatus } from '../api/parent.js';
import { EVENTS } from '../api/resources.js';
import { Lane } from '../fleet/lane.js';
import type { Client } from '../kube/client.js';
import { entryOf } from '../plan/ledger.js';

const REPEAT_AFTER = 10 * 60_000;
const MOST_WAITING = 100;

export interface Occurrence {
  type: 'Normal' | 'Warning';
  reason: string;
  message: string;
}

export class Events {
  readonly #lane: Lane;
  readonly #sentAt = new LRUCache<string, number>({ maxSize: 5000, sizeCalculation: () => 1 });

  constructor(
    private readonly host: Client,
    private readonly onError: (error: unknown) => void,
  ) {
    this.#lane = new Lane(host.clock, () => 1);
  }

  emit(
    resource: Resource,
    { metadata: { namespace, name, uid } }: KubeObject,
    { type, reason, message }: Occurrence,
  ): void {
    const now = this.host.clock.now();
    const key = digest(uid, reason, message);
    if (now - (this.#sentAt.get(key) ?? -Infinity) < REPEAT_AFTER || this.#lane.depth >= MOST_WAITING) return;
    this.#sentAt.set(key, now);
    const event = {
      apiVersion: 'v1',
      kind: 'Event',
      metadata: { namespace: namespace ?? 'default', name: `${resource.kind.toLowerCase()}.${digest(key, now)}` },
      involvedObject: { apiVersion: apiVersionOf(resource), kind: resource.kind, namespace, name, uid },
      source: { component: `${resource.kind.toLowerCase()}-controller` },
      ...{ type, reason, message, count: 1, firstTimestamp: timestamp(now), lastTimestamp: timestamp(now) },
    };
    this.#lane.put(key, () => this.host.create(EVENTS, event).then(() => {}, this.onError));
  }

  stop(): void {
    this.#lane.close();
  }
}

/** The status cannot say this: there may be no room for it. */
export const TOO_LARGE: Occurrence = {
  type: 'Warning',
  reason: 'TooLarge',
  message: "the host has no room for this object's ledger or status; make it smaller, or apply it with --server-side",
};

/** KubeFed's event reasons, where they differ from its statuses. */
const REASONS: Record<string, string> = {
  CreationFailed: 'CreateInClusterFailed',
  UpdateFailed: 'UpdateInClusterFailed',
  DeletionFailed: 'DeleteInClusterFailed',
  LabelRemovalFailed: 'RemoveManagedLabelFromInClusterFailed',
};
const UNREMARKABLE = [
  'Pending',
  'WaitingForRemoval',
  'WaitingForRollout',
  'Suspended',
  'NamespaceNotFederated',
  'ComputePlacementFailed',
];

/** What a new status reports that the old one did not. Going by the status keeps a restart silent. */
export function warningsIn(next: ParentStatus, parent: Parent): Occurrence[] {
  const warnings: Occurrence[] = [];
  for (const { name, status, message = name } of next.clusters ?? []) {
    if (!status || UNREMARKABLE.includes(status) || entryOf(parent, name)?.status === status) continue;
    warnings.push({
      type: 'Warning',
      reason: REASONS[status] ?? (status.endsWith('TimedOut') ? 'OperationTimeoutError' : status),
      message,
    });
  }
  const [stalled, before] = [next, parent.status].map((status) =>
    status?.conditions?.find(({ type }) => type === 'Stalled'),
  );
  if (warnings.length === 0 && stalled?.reason && stalled.reason !== before?.reason) {
    warnings.push({ type: 'Warning', reason: stalled.reason, message: stalled.message ?? '' });
  }
  return warnings;
}
