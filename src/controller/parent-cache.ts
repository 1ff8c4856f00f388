/** What is kept of a parent. */
import { sameJson } from '../api/json.js';
import { LAST_APPLIED, LEDGER } from '../api/names.js';
import type { Unstructured } from '../api/objects.js';
import type { Parent } from '../api/parent.js';
import { withoutManagedFields } from '../kube/informer.js';

/** The API server has checked it against the schema. An unchanged spec or status keeps its identity, and so what was derived from it. */
export function cachedParent(object: Unstructured, previous: Parent | undefined): Parent {
  const parent = withoutManagedFields<Parent>(object);
  const { uid, generation, annotations } = parent.metadata;
  delete annotations?.[LAST_APPLIED];
  const unchanged = previous?.metadata.uid === uid && previous.metadata.generation === generation;
  parent.spec = unchanged ? previous.spec : (parent.spec ?? {});
  if (previous?.status && sameJson(previous.status, parent.status)) parent.status = previous.status;
  return parent;
}

/** Whether a user changed something that planning reads. Our own writes to the ledger and the status do not count. */
export function wasEdited(current: Parent | undefined, previous: Parent | undefined): boolean {
  if (!current || !previous || current.spec !== previous.spec) return true;
  const steering = ({ metadata }: Parent): string =>
    JSON.stringify([{ ...metadata.annotations, [LEDGER]: undefined }, metadata.deletionTimestamp]);
  return steering(current) !== steering(previous);
}
