/**
 * A member from the simulation's model that costs little time and memory. A thousand of them get the same writes, so an
 * apply is worked out for the first, and the others share its result.
 */
import { randomUUID } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { HASH, OWNER } from '../../src/api/names.js';
import type { Resource, Unstructured } from '../../src/api/objects.js';
import { NAMESPACES } from '../../src/api/resources.js';
import { systemClock } from '../../src/kube/clock.js';
import { Cluster, type Writer } from '../simulation/model/cluster.js';

const KEPT_CHANGES = 50;

const results = new LRUCache<string, Unstructured>({ max: 5000 });
const marksOf = (object?: Unstructured) => [HASH, OWNER].map((key) => object?.metadata.annotations?.[key]).join();

export class LightMember extends Cluster {
  /** As long as real ones, since the controller keeps one for each copy. */
  override uidOf = () => randomUUID();
  readonly #lists = new Map<Resource, { revision: number; objects: Unstructured[] }>();

  constructor(name: string) {
    super(name, systemClock);
    this.listeners.add(() => {
      if (this.history.length > 2 * KEPT_CHANGES) this.compacted = this.history.splice(0, KEPT_CHANGES).at(-1).revision;
    });
  }

  override apply(resource: Resource, sent: Unstructured, writer: Writer) {
    const { namespace, uid, resourceVersion } = sent.metadata;
    const live = this.get(resource, sent.metadata);
    const succeeds = live
      ? live.metadata.uid === uid && live.metadata.resourceVersion === resourceVersion
      : !uid && namespace && this.get(NAMESPACES, { name: namespace });
    const change = `${marksOf(live)} ${marksOf(sent)}`;
    const known = succeeds && results.get(change);
    if (known) return this.put(resource, { ...known, metadata: { ...known.metadata, uid: uid ?? this.uidOf() } });
    const result = super.apply(resource, sent, writer);
    if (succeeds) results.set(change, result);
    return result;
  }

  /** Each page of a list asks for the whole of it. */
  override list(resource: Resource, revision = this.revision) {
    if (this.#lists.get(resource)?.revision !== revision)
      this.#lists.set(resource, { revision, objects: super.list(resource, revision) });
    return this.#lists.get(resource).objects;
  }
}
