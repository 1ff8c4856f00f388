/** What the parts of one leadership term share. */
import type { Logger } from 'pino';
import type { Settings } from '../api/config.js';
import type { Parent } from '../api/parent.js';
import type { Fleet } from '../fleet/fleet.js';
import type { Lane } from '../fleet/lane.js';
import type { Member } from '../fleet/member.js';
import type { Client } from '../kube/client.js';
import type { Clock } from '../kube/clock.js';
import type { Federation, MemberFacts, Situation, SyncedType } from '../plan/situation.js';
import type { Burst } from './burst.js';
import type { Events } from './events.js';
import type { Metrics } from './metrics.js';
import type { PendingRemovals, Revisions } from './records.js';

/** A member as of its last change that matters to planning. */
export interface Enrolled {
  member: Member;
  facts: MemberFacts;
  /** Undefined unless it is ready. */
  client?: Client;
}

export interface Context {
  host: Client;
  clock: Clock;
  log: Logger;
  metrics: Metrics;
  events: Events;
  settings: Settings;
  federation: Federation;
  fleet: Fleet;
  /** The members, sorted by name. */
  roster(): readonly Enrolled[];
  removals: PendingRemovals;
  revisions: Revisions;
  /** For host writes that copies or a user wait for. */
  hostLane: Lane;
  /** For parents' status, which gives way to copies. */
  statusLane: Lane;
  burst: Burst;
  /** How long news from members is gathered before planning. A plan costs more in a larger fleet, so it is longer. */
  gatherTime(): number;
  /** A member's labels have begun to matter to a placement, so its relabel must be let through or held. */
  weighRelabel(member: string): void;
  /** Logs a failure that will be retried. */
  warn(what: string, error: unknown, fields?: object): void;
}

/** The one namespace that a federation of Namespaced scope may look at. */
export function scopeOf({ federation }: Context): string | undefined {
  return federation.namespaced ? federation.systemNamespace : undefined;
}

/** What the sync of one type needs to know of the others. */
export interface Neighbours {
  /** Undefined until the FederatedNamespaces have been listed. */
  namespaces(): { get(key: string): Parent | undefined; refresh(key: string): Promise<void> } | undefined;
  /** Every configured type, and whether it is being synced. */
  types(): { type: SyncedType; synced: boolean }[];
  refreshConfig(name: string): Promise<void>;
  schedule(type: SyncedType, parent: Parent): Situation['schedule'];
  /** A member's watch of a type started or stopped working. */
  onAccessChange(member: string): void;
  onCopyChange(type: SyncedType, member: string, key: string, appeared: boolean): void;
}
