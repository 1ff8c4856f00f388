/** What planning is told about one parent, and what it answers. */
import type { ParentReference } from '../api/marks.js';
import type { Labels, ObjectName, Resource } from '../api/objects.js';
import type { ClusterEntry, Parent, ParentStatus } from '../api/parent.js';
import type { DeleteOptions, PendingRemoval, PendingRemovalSpec } from '../api/pending-removal.js';
import type { FederatedType } from '../api/type-config.js';
import type { Copy } from './copy.js';
import type { Content, Desired } from './render.js';

export interface Federation {
  id: string;
  systemNamespace: string;
  namespaced: boolean;
  adopt: boolean;
  ownerReferences: boolean;
}

export interface SyncedType extends FederatedType {
  /** The type config's name. */
  name: string;
  anchorsCustomResources: boolean;
  remoteStatus: boolean;
  /** The kind, FederatedServiceStatus, that the copies' status is gathered in. */
  statusKind?: Resource;
}

export interface MemberFacts {
  name: string;
  labels: Labels;
  /** The labels before a relabel that has not been let through. Undefined while the member is newly registered. */
  settledLabels?: Labels;
  /** The relabel was weighed, and is held. */
  relabelHeld: boolean;
  suspended: boolean;
  readiness: 'starting' | 'ready' | 'unready';
  /** When it last became ready or unready. */
  since: number;
}

/** Whether a member's copies of this type can be seen and written. */
export type Access =
  /** Until it has been listed, only what direct answers showed is known. */
  | { state: 'starting' }
  | { state: 'open' }
  | { state: 'closed'; status: string; message: string }
  /** The member does not serve the type. */
  | { state: 'unserved'; message: string };

export interface Failure {
  /** The `signature` of the action. */
  of: string;
  /** Unset for a conflict, which only asks for another try. */
  status?: string;
  message?: string;
  /** Trying again cannot help until someone changes something. */
  permanent?: boolean;
  unanswered?: boolean;
  retryAt: number;
}

/** One member, and what is known of the object there that has the parent's name. */
export interface Site {
  member: MemberFacts;
  access: Access;
  copy?: Copy;
  /** The last state of an object that dropped out of the watch. */
  previous?: Copy;
  /** Set while `copy` is backed by a direct answer, and not only by a watch, which can lag. */
  checked?: { at: number; times: number };
  /** The UID of the copy that this process has released. */
  released?: string;
  /** A request is under way. */
  busy?: boolean;
  failure?: Failure;
  /** Until when a write that got no answer may still land. */
  lateWritesUntil?: number;
  /** Until when not to repair a copy that something keeps changing. */
  contestedUntil?: number;
}

export interface StoredRevision {
  parentUID: string;
  revision: string;
  content: Content;
}

export interface Schedule {
  /** By member. A targeted member that is missing has not been given a count yet, and is left alone. */
  replicas: ReadonlyMap<string, number>;
  /** Which are targeted: all, those that match the parent's selector, or those of a split that is no longer updated. */
  members: 'all' | 'by-selector' | 'kept';
}

export interface Situation {
  federation: Federation;
  type: SyncedType;
  name: ObjectName;
  /** Undefined once it is gone, when only its pending removals are left. */
  parent?: Parent;
  /** The FederatedNamespace of a namespaced target. */
  namespace?: Parent;
  /** Every registered member, by name. */
  sites: Site[];
  /** Of this parent, and of earlier ones of its name. */
  removals: PendingRemoval[];
  revisions: StoredRevision[];
  /** Set where a scheduling preference decides the placement. */
  schedule?: Schedule | 'undecided';
  /** For a terminating parent, from a fresh read: whether it is only going because its CRD is. */
  typeRemoved?: boolean;
  /** It was just edited, so its copies are read one by one in members that are still being listed. */
  urgent?: boolean;
  now: number;
}

export type SituationWithParent = Situation & { parent: Parent };

export interface ApplyAction {
  do: 'apply';
  member: string;
  why: 'create' | 'update' | 'repair' | 'adopt';
  desired: Desired;
  owner: string;
  anchored: boolean;
  /** Undefined to create. */
  copy?: Copy;
  /** False until the ledger names the member. The write must wait for that. */
  recorded: boolean;
}

export interface RemoveAction {
  do: 'delete' | 'release';
  member: string;
  copy: Copy;
  options?: DeleteOptions;
  /** The decision rests on cached host objects that can change back, so they must be read again first. */
  confirm?: boolean;
}

export type CopyAction = ApplyAction | RemoveAction | { do: 'look'; member: string };

export interface MetadataPatch {
  finalizers?: string[];
  annotations?: Record<string, string | null>;
}

export type HostAction =
  | { do: 'record'; metadata: MetadataPatch }
  | { do: 'check-type' }
  | { do: 'owe'; spec: PendingRemovalSpec }
  | { do: 'settle'; removal: PendingRemoval }
  | { do: 'store'; revision: StoredRevision }
  | { do: 'discard'; revision: StoredRevision };

export interface Plan {
  /** At most one for each member. */
  copies: CopyAction[];
  /** To be done in order. */
  host: HostAction[];
  /** Undefined to leave the status alone. */
  status?: ParentStatus;
  /** The status is about to be outdated by work that is under way. */
  provisional?: boolean;
  /** When to plan again, even if nothing happens. */
  wakeAt?: number;
}

/** The decision for one member. */
export interface Step {
  action?: CopyAction;
  entry?: ClusterEntry;
  /** Whether the ledger must name the member. */
  mayHold?: boolean;
  /** The entry only says that work is under way. */
  provisional?: boolean;
  /** The entry's problem needs a person. */
  stalled?: boolean;
  wakeAt?: number;
}

export function referenceOf({ type, parent }: SituationWithParent): ParentReference {
  const { namespace, name, uid } = parent.metadata;
  return { kind: type.parent.kind, namespace, name, uid };
}

export function earliest(times: (number | undefined)[]): number | undefined {
  let first = Infinity;
  for (const time of times) if (time !== undefined && time < first) first = time;
  return first === Infinity ? undefined : first;
}
