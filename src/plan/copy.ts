/** The little that is kept in memory of an object in a member, so that memory does not grow with the copies' size. */
import { interned } from '../api/interned.js';
import { isJsonObject, valueAt, withDefined, type JsonObject } from '../api/json.js';
import { ANCHOR_NAME } from '../api/marks.js';
import { CREATED, HASH, MANAGED_LABEL, OWNER } from '../api/names.js';
import type { ManagedFieldsEntry, Resource, Unstructured } from '../api/objects.js';
import { isKind, JOBS } from '../api/resources.js';
import { covers, isOurEntry, needsFolding, unionOf, type FieldSet } from './fields.js';
import { hasFinished, healthOf, numberAt, type Health } from './health.js';
import { memoized } from './memoized.js';
import { withoutNulls } from './remote-status.js';
import type { Desired } from './render.js';

export interface Copy {
  uid: string;
  resourceVersion: string;
  /** The value of the managed label. Without one, the object is not watched. */
  label?: string;
  owner?: string;
  hash?: string;
  /** We created this Namespace. A mark that someone else wrote does not count. */
  created?: boolean;
  anchored?: boolean;
  /** A controller in the member owns it. */
  controlled?: boolean;
  /** Set while it is being deleted: its finalizers. */
  terminating?: string[];
  fields: FieldSet;
  needsFolding?: boolean;
  /** The other manager that wrote to it last. */
  rival?: string;
  replicas?: number;
  readyReplicas?: number;
  health?: Health;
  finished?: boolean;
  status?: JsonObject;
}

// Copies of one parent, and of similar parents, own the same fields and have the same marks. They share them.
const sharedFields = interned((json) => JSON.parse(json) as FieldSet);
const sharedText = interned((text) => text);
const shared = (text: string | undefined): string | undefined => text && sharedText(text);

const ifSo = (condition: unknown): true | undefined => (condition ? true : undefined);

function rivalIn(entries: ManagedFieldsEntry[]): string | undefined {
  const others = entries.filter((entry) => !isOurEntry(entry) && entry.subresource !== 'status');
  return others.sort((a, b) => Date.parse(b.time ?? '9999') - Date.parse(a.time ?? '9999'))[0]?.manager;
}

export function copyOf(target: Resource, object: Unstructured, keepStatus = false): Copy {
  const { uid, resourceVersion, labels, annotations, managedFields = [], ownerReferences = [] } = object.metadata;
  const fields = sharedFields(JSON.stringify(unionOf(managedFields.filter(isOurEntry))));
  const [label, owner, hash] = [labels?.[MANAGED_LABEL], shared(annotations?.[OWNER]), shared(annotations?.[HASH])];
  return withDefined<Copy>(
    { uid, resourceVersion, label, owner, hash, fields },
    {
      created: ifSo(annotations?.[CREATED] && valueAt(fields, 'f:metadata', 'f:annotations', `f:${CREATED}`)),
      anchored: ifSo(ownerReferences.some(({ name }) => name === ANCHOR_NAME)),
      controlled: ifSo(ownerReferences.some(({ controller }) => controller)),
      terminating: object.metadata.deletionTimestamp ? (object.metadata.finalizers ?? []) : undefined,
      needsFolding: ifSo(managedFields.some(needsFolding)),
      rival: shared(rivalIn(managedFields)),
      replicas: numberAt(object, 'spec', 'replicas'),
      readyReplicas: numberAt(object, 'status', 'readyReplicas'),
      health: healthOf(target, object),
      finished: ifSo(isKind(target, JOBS) && hasFinished(object)),
      status: keepStatus && isJsonObject(object.status) ? withoutNulls(object.status) : undefined,
    },
  );
}

const coverage = memoized((fields: FieldSet) => memoized((desired: Desired) => covers(fields, desired.object)));

/** Whether the copy has the wanted content, and nobody has changed a field of it since. */
export function hasContent(copy: Copy, desired: Desired): boolean {
  return copy.hash === desired.hash && coverage(copy.fields)(desired);
}
