/** What watches show of one collection in some clusters: which revision each object has, and when it last changed. */
import { EventEmitter, setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Metadata, Resource } from '../../src/api/objects.js';
import type { LocalCluster } from '../../src/sandbox/cluster.js';
import { REVISION } from './workload.js';

const HOUR = 3_600_000;
const CALM = 1000;
/** A wait fails when nothing at all has changed for this long. */
const STALL = 120_000;

export class Sightings {
  changedAt = performance.now();
  readonly #revisions = new Map<string, string>();
  readonly #counts = new Map<string, number>();
  readonly #events = new EventEmitter().setMaxListeners(0);
  readonly #stop = new AbortController();

  /** The collection must hold no object with a revision yet. */
  static async open(clusters: LocalCluster[], resource: Resource, namespace: string) {
    const sightings = new Sightings();
    setMaxListeners(0, sightings.#stop.signal);
    for (const cluster of clusters) {
      const { value: page } = await cluster.client.pages(resource, { namespace }).next();
      sightings
        .#follow(cluster, resource, namespace, page.metadata.resourceVersion)
        .catch((error) => sightings.#stop.signal.aborted || sightings.#events.emit('error', error));
    }
    return sightings;
  }

  /** How many objects there are, or how many have that revision. */
  count(revision?: string) {
    return revision === undefined ? this.#revisions.size : (this.#counts.get(revision) ?? 0);
  }

  /** Resolves in the turn of the event that makes it true. */
  when(holds: () => boolean) {
    return new Promise<void>((resolve, reject) => {
      const end = (error?: Error) => {
        clearTimeout(stall);
        this.#events.off('change', check).off('error', end);
        if (error) reject(error);
        else resolve();
      };
      const stall = setTimeout(() => end(new Error(`nothing changed for ${STALL / 1000} s`)), STALL);
      const check = () => (holds() ? end() : stall.refresh());
      this.#events.on('change', check).on('error', end);
      check();
    });
  }

  /** Resolves when nothing has changed for that many milliseconds. */
  async calm(time = CALM) {
    while (performance.now() - this.changedAt < time) await sleep(CALM / 10);
  }

  close() {
    this.#stop.abort();
  }

  async #follow({ name, client }: LocalCluster, resource: Resource, namespace: string, resourceVersion: string) {
    // An API server hangs up on a watcher that falls behind.
    for (;;) {
      const options = { resourceVersion, timeoutSeconds: HOUR / 1000, silenceLimit: HOUR, signal: this.#stop.signal };
      await client.watch(resource, { namespace, metadataOnly: true }, options, ({ type, object: { metadata } }) => {
        ({ resourceVersion } = metadata);
        if (type !== 'BOOKMARK') this.#note(`${name}/${metadata.name}`, type === 'DELETED' ? undefined : metadata);
      });
    }
  }

  #note(key: string, metadata?: Metadata) {
    const before = this.#revisions.get(key);
    if (before !== undefined) this.#counts.set(before, this.count(before) - 1);
    if (metadata) {
      const revision = metadata.labels?.[REVISION] ?? '';
      this.#revisions.set(key, revision);
      this.#counts.set(revision, this.count(revision) + 1);
    } else this.#revisions.delete(key);
    this.changedAt = performance.now();
    this.#events.emit('change');
  }
}
