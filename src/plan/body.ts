/** The object that an apply action sends. */
import { valueAt, type JsonObject } from '../api/json.js';
import { ANCHOR_NAME } from '../api/marks.js';
import { CREATED, HASH, OWNER } from '../api/names.js';
import type { ObjectName } from '../api/objects.js';
import { isKind, NAMESPACES } from '../api/resources.js';
import type { ApplyAction } from './situation.js';

export type Body = JsonObject & { metadata: JsonObject & ObjectName };

/** No stored object has this version, so an apply that names it can only create. */
const ONLY_CREATE = '1';

export function bodyOf({ desired, owner, copy }: ApplyAction, anchorUID?: string): Body {
  const { object, resource, hash, retained } = desired;
  const created = isKind(resource, NAMESPACES) && (!copy || copy.created);
  const metadata = {
    ...object.metadata,
    annotations: {
      ...object.metadata.annotations,
      [OWNER]: owner,
      [HASH]: hash,
      [CREATED]: created ? 'true' : undefined,
    },
    ownerReferences: anchorUID
      ? [{ apiVersion: 'v1', kind: 'ConfigMap', name: ANCHOR_NAME, uid: anchorUID }]
      : undefined,
    uid: copy?.uid,
    resourceVersion: copy?.resourceVersion ?? ONLY_CREATE,
  };
  if (!retained) return { ...object, metadata };
  // A field that we stop sending is reset, so the member's own count is sent back to it.
  const spec = { ...(valueAt(object, 'spec') as JsonObject), replicas: copy?.replicas ?? retained.initialReplicas };
  return { ...object, metadata, spec };
}
