/** The writes of the Kubernetes API, with their preconditions, and the controllers that finish a deletion. */
import { isDeepStrictEqual } from 'node:util';
import { DEFAULT_TARGETS, FEDERATED_API, federatedResource } from '../../../src/api/catalog.js';
import { isJsonObject } from '../../../src/api/json.js';
import { SYNC_FINALIZER } from '../../../src/api/names.js';
import {
  apiVersionOf,
  timestamp,
  type ObjectName,
  type Resource,
  type Unstructured,
} from '../../../src/api/objects.js';
import type { DeleteOptions } from '../../../src/api/pending-removal.js';
import * as resources from '../../../src/api/resources.js';
import type { Clock } from '../../../src/kube/clock.js';
import { appliedBy, updatedBy } from './fields.js';
import { conflict, invalid, notFound, Refusal } from './refusal.js';
import { Store, type Change } from './store.js';

const { CONFIG_MAPS, DEPLOYMENTS, NAMESPACES } = resources;
export const SERVED: Resource[] = [
  ...Object.values(resources).filter((value) => typeof value === 'object'),
  ...DEFAULT_TARGETS.map((target) => federatedResource(target)),
];
/** Only copies need their fields' owners, and tracking them is most of the cost of a write. */
const TRACKED = new Set([CONFIG_MAPS, DEPLOYMENTS, NAMESPACES].map(({ plural }) => plural));
const COLLECTOR_DELAY = 300;
const FINALIZER_OF = { Orphan: 'orphan', Foreground: 'foregroundDeletion', Background: undefined };

export interface Writer {
  manager: string;
  subresource?: string;
}

const isCustom = ({ group }: Resource): boolean => /(kubefed|fedsync)\.io$/.test(group);
const isNamespace = (resource: Resource): boolean => resources.isKind(resource, NAMESPACES);
const contentOf = ({ metadata, status, ...content }: Unstructured): object => content;

export function merged(target: unknown, patch: unknown): unknown {
  if (!isJsonObject(patch)) return patch;
  const result: Record<string, unknown> = isJsonObject(target) ? { ...target } : {};
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) delete result[key];
    else if (value !== undefined) result[key] = merged(result[key], value);
  }
  return result;
}

/** With the server's defaults, and without the empty metadata that it does not keep. */
function normalized(resource: Resource, object: Unstructured): Unstructured {
  const isKept = ([, value]: [string, unknown]): boolean =>
    typeof value === 'object' ? Object.keys(value ?? {}).length > 0 : value !== undefined;
  const metadata = Object.fromEntries(Object.entries(object.metadata).filter(isKept));
  const result = { ...object, apiVersion: apiVersionOf(resource), kind: resource.kind, metadata } as Unstructured;
  if (isNamespace(resource)) metadata.labels = { ...metadata.labels, 'kubernetes.io/metadata.name': metadata.name };
  if (resource.kind === DEPLOYMENTS.kind) result.spec = { replicas: 1, ...(object.spec as object) };
  if (resource.group === FEDERATED_API.group) result.status = { observedGeneration: -1, ...(object.status as object) };
  return result;
}

export class Cluster extends Store {
  #uids = 0;
  uidOf = (serial: number): string => `${this.name}-${String(serial).padStart(5, '0')}`;

  constructor(name: string, clock: Clock) {
    super(name, clock);
    this.listeners.add((change) => this.#collect(change));
    this.wipe();
  }

  override wipe(): void {
    super.wipe();
    for (const name of ['kube-system', 'default'])
      this.create(NAMESPACES, { metadata: { name } }, { manager: 'system' });
  }

  create(resource: Resource, sent: { metadata: Partial<ObjectName> }, { manager }: Writer): Unstructured {
    const object = this.#admitted(resource, sent as Unstructured);
    if (this.get(resource, object.metadata))
      throw new Refusal(409, 'AlreadyExists', `${resource.plural} "${object.metadata.name}" already exists`);
    const owned = TRACKED.has(resource.plural) ? updatedBy({ manager }, undefined, object) : object;
    return this.put(resource, normalized(resource, owned));
  }

  replace(resource: Resource, sent: Unstructured, writer: Writer): Unstructured {
    const live = this.#existing(resource, sent.metadata);
    if (sent.metadata.uid && sent.metadata.uid !== live.metadata.uid) throw conflict('Precondition failed: UID');
    return this.#update(resource, live, sent, writer);
  }

  patch(resource: Resource, name: ObjectName, patch: object, writer: Writer): Unstructured {
    const live = this.#existing(resource, name);
    return this.#update(resource, live, merged(live, patch) as Unstructured, writer);
  }

  apply(resource: Resource, sent: Unstructured, { manager }: Writer): Unstructured {
    const { name, namespace, uid } = sent.metadata;
    const live = this.get(resource, sent.metadata);
    if (live) {
      this.#checkPreconditions(live, sent);
      return this.#commit(resource, live, appliedBy(manager, live, sent));
    }
    if (uid) throw conflict(`uid mismatch: the provided object specified UID ${uid}, and no existing object was found`);
    const empty = this.#admitted(resource, { metadata: { name, namespace } } as Unstructured);
    return this.put(resource, normalized(resource, appliedBy(manager, empty, sent)));
  }

  /** Returns the object if it lingers. */
  delete(resource: Resource, name: ObjectName, options: DeleteOptions = {}): Unstructured | undefined {
    const live = this.#existing(resource, name);
    for (const field of ['uid', 'resourceVersion'] as const) {
      const expected = options.preconditions?.[field];
      if (expected && expected !== live.metadata[field]) throw conflict(`Precondition failed: ${field}`);
    }
    if (live.metadata.deletionTimestamp) return live;
    const added = FINALIZER_OF[options.propagationPolicy ?? 'Background'];
    const finalizers = [...(live.metadata.finalizers ?? []), ...(added ? [added] : [])];
    if (finalizers.length === 0 && !isNamespace(resource)) return void this.remove(resource, live);
    const generation = live.metadata.generation && live.metadata.generation + 1;
    const metadata = { ...live.metadata, finalizers, generation, deletionTimestamp: timestamp(this.clock.now()) };
    return this.put(resource, normalized(resource, { ...live, metadata }));
  }

  contentsOf(namespace: string): { resource: Resource; object: Unstructured }[] {
    return SERVED.flatMap((resource) =>
      this.list(resource)
        .filter(({ metadata }) => metadata.namespace === namespace)
        .map((object) => ({ resource, object })),
    );
  }

  #existing(resource: Resource, name: ObjectName): Unstructured {
    const live = this.get(resource, name);
    if (!live) throw notFound(resource.plural, name.name);
    return live;
  }

  /** A new object with its identity, if its namespace takes it. */
  #admitted(resource: Resource, { status, ...sent }: Unstructured): Unstructured {
    const { namespace = '', generateName } = sent.metadata as { namespace?: string; generateName?: string };
    if (resource.namespaced && this.#existing(NAMESPACES, { name: namespace }).metadata.deletionTimestamp) {
      const message = `unable to create new content in namespace ${namespace} because it is being terminated`;
      throw new Refusal(403, 'Forbidden', message, { causes: [{ reason: 'NamespaceTerminating' }] });
    }
    const metadata = {
      ...sent.metadata,
      uid: this.uidOf(++this.#uids),
      name: sent.metadata.name ?? `${generateName}${this.#uids}`,
      creationTimestamp: timestamp(this.clock.now()),
      generation: isCustom(resource) || resource.kind === DEPLOYMENTS.kind ? 1 : undefined,
    };
    return { ...sent, metadata };
  }

  #checkPreconditions(live: Unstructured, { metadata: { uid, resourceVersion } }: Unstructured): void {
    if (resourceVersion && resourceVersion !== live.metadata.resourceVersion)
      throw conflict('the object has been modified; please apply your changes to the latest version and try again');
    if (uid && uid !== live.metadata.uid) throw invalid('metadata.uid', 'field is immutable');
  }

  #update(resource: Resource, live: Unstructured, sent: Unstructured, writer: Writer): Unstructured {
    const { uid, resourceVersion, creationTimestamp, deletionTimestamp, generation, managedFields } = live.metadata;
    // A custom resource's status takes nothing else from the request, so a UID in it is no precondition.
    const ignoresUid = writer.subresource && isCustom(resource);
    this.#checkPreconditions(live, ignoresUid ? { metadata: { ...sent.metadata, uid } } : sent);
    const fixed = { uid, resourceVersion, creationTimestamp, deletionTimestamp, generation };
    const next: Unstructured = writer.subresource
      ? { ...live, status: sent.status }
      : { ...sent, metadata: { managedFields, ...sent.metadata, ...fixed }, status: live.status };
    if (next.status === undefined) delete next.status;
    if (deletionTimestamp && next.metadata.finalizers?.some((name) => !live.metadata.finalizers?.includes(name)))
      throw invalid('metadata.finalizers', 'no new finalizers can be added if the object is being deleted');
    return this.#commit(resource, live, TRACKED.has(resource.plural) ? updatedBy(writer, live, next) : next);
  }

  #commit(resource: Resource, live: Unstructured, changed: Unstructured): Unstructured {
    const next = normalized(resource, changed);
    if (isDeepStrictEqual(live, next)) return live;
    if (next.metadata.deletionTimestamp && !next.metadata.finalizers && !isNamespace(resource)) {
      this.remove(resource, live);
      return next;
    }
    const counted = (object: Unstructured): unknown[] => [
      contentOf(object),
      resource.kind === DEPLOYMENTS.kind && object.metadata.annotations,
    ];
    if (next.metadata.generation && !isDeepStrictEqual(counted(live), counted(next))) next.metadata.generation++;
    return this.put(resource, next);
  }

  /** The namespace controller and the garbage collector. */
  #collect({ resource, before, after }: Change): void {
    const { name, namespace, finalizers } = (after ?? before)!.metadata;
    if (after?.metadata.deletionTimestamp) {
      if (isNamespace(resource)) this.clock.after(COLLECTOR_DELAY, () => this.#empty(name));
      else if (finalizers) this.clock.after(COLLECTOR_DELAY, () => this.#dropCollectorFinalizers(resource, after));
    } else if (!after && namespace && this.get(NAMESPACES, { name: namespace })?.metadata.deletionTimestamp) {
      this.clock.after(COLLECTOR_DELAY, () => this.#empty(namespace));
    }
  }

  #empty(name: string): void {
    const namespace = this.get(NAMESPACES, { name });
    if (!namespace?.metadata.deletionTimestamp) return;
    const lingering = this.contentsOf(name).filter(({ resource, object }) => this.delete(resource, object.metadata));
    if (lingering.length === 0 && !namespace.metadata.finalizers) this.remove(NAMESPACES, namespace);
  }

  #dropCollectorFinalizers(resource: Resource, object: Unstructured): void {
    if (this.get(resource, object.metadata) !== object) return;
    const { finalizers = [] } = object.metadata;
    // The admission policy that fedsync installs keeps `orphan` on for as long as its own finalizer is there.
    const stays = (name: string): boolean =>
      name === FINALIZER_OF.Orphan ? finalizers.includes(SYNC_FINALIZER) : name !== FINALIZER_OF.Foreground;
    this.patch(
      resource,
      object.metadata,
      { metadata: { finalizers: finalizers.filter(stays) } },
      { manager: 'system' },
    );
  }
}
