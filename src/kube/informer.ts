/**
 * A cache of one collection, kept current by list-and-watch.
 *
 * It lists again after anything but an orderly end of the watch, because a server that went away may come back with
 * other data. What a caller learns from its own requests can be fed in, and is never undone by an older event.
 */
import { interned } from '../api/interned.js';
import { keyOf, nameOfKey, type KubeObject, type Resource, type Unstructured } from '../api/objects.js';
import type { Client, Paging, Selection, WatchEvent } from './client.js';
import { backoff, pause } from './clock.js';
import { ApiError, hasStatus } from './errors.js';

/** Servers send a bookmark about once a minute. */
const SILENCE_LIMIT = 90_000;
const WATCH_SECONDS = 600;
/** A cache that was once complete stays in use through an outage this long. */
const OUTAGE_GRACE = 45_000;
const HEALTHY_WATCH = 5000;

export type InformerState = { phase: 'starting' } | { phase: 'synced' } | { phase: 'failed'; error: unknown };

export interface InformerOptions<T> {
  client: Client;
  resource: Resource;
  selection?: Selection;
  /** Asked at each list. */
  paging?: () => Pick<Paging, 'pageSize' | 'admit'>;
  /** What to keep of an object. */
  reduce(object: Unstructured, previous: T | undefined): T;
  /** Take in changes already while the first list is being read. */
  eager?: boolean;
  /** On a deletion, `previous` is the object's last state. `listed` is set if the change was found by a list. */
  onChange?(key: string, current: T | undefined, previous: T | undefined, listed?: true): void;
  onState?(state: InformerState): void;
}

interface Entry<T> {
  value: T;
  version: number;
}

/** A thousand members hold copies under the same keys. */
const sharedKey = interned((key) => key);

const versionOf = (object: KubeObject): number => Number(object.metadata.resourceVersion);

/** A `reduce` that keeps an object whole, but for its bulky field ownership. */
export function withoutManagedFields<T extends KubeObject>(object: Unstructured): T {
  delete object.metadata.managedFields;
  return object as KubeObject as T;
}

export class Informer<T> {
  state: InformerState = { phase: 'starting' };
  #entries = new Map<string, Entry<T>>();
  /** The watch has reported everything up to this version. */
  #watched = '0';
  /** The keys fed in since the current list began. */
  #fedWhileListing?: Set<string>;
  /** The last versions of objects that an answer showed to be gone, until the watch says so too. */
  readonly #forgotten = new Map<string, number>();
  #watching?: AbortController;
  readonly #stopping = new AbortController();

  constructor(private readonly options: InformerOptions<T>) {}

  get synced(): boolean {
    return this.state.phase === 'synced';
  }

  get size(): number {
    return this.#entries.size;
  }

  get(key: string): T | undefined {
    return this.#entries.get(key)?.value;
  }

  keys(): IterableIterator<string> {
    return this.#entries.keys();
  }

  *values(): IterableIterator<T> {
    for (const { value } of this.#entries.values()) yield value;
  }

  start(): this {
    void this.#run();
    return this;
  }

  stop(): void {
    this.#stopping.abort();
    this.#watching?.abort();
  }

  /** Feeds in an object from an answer. It must match the informer's selection. */
  observe(object: KubeObject): void {
    if (this.#stopping.signal.aborted || versionOf(object) <= Number(this.#watched)) return;
    this.#fedWhileListing?.add(keyOf(object.metadata));
    this.#store(object as Unstructured);
  }

  /** Drops an object that an answer showed to be gone, unless the cache has changed since `known` was taken from it. */
  forget(key: string, known: T | undefined): void {
    const entry = this.#entries.get(key);
    if (!entry || entry.value !== known || this.#stopping.signal.aborted) return;
    this.#forgotten.set(key, entry.version);
    this.#entries.delete(key);
    this.options.onChange?.(key, undefined, known);
  }

  /** Reads one object from the server into the cache. */
  async refresh(key: string): Promise<void> {
    const known = this.get(key);
    const object = await this.read(key);
    if (object) this.observe(object);
    else this.forget(key, known);
  }

  /**
   * Reads one object from the server. If the cache should have had that version and does not, the server has been
   * rebuilt or restored behind a watch that stayed open. Then the read fails, and the cache is listed again.
   */
  async read(key: string, isSelected: (object: KubeObject) => boolean = () => true): Promise<Unstructured | undefined> {
    const { client, resource, selection } = this.options;
    const cached = this.#entries.get(key)?.version ?? 0;
    const covered = Math.max(cached, this.#forgotten.get(key) ?? 0, Number(this.#watched));
    const object = await client.get(resource, nameOfKey(key), { metadataOnly: selection?.metadataOnly });
    if (!object || !isSelected(object) || versionOf(object) === cached || versionOf(object) > covered) return object;
    this.#watching?.abort();
    throw new Error('the cluster has gone back to an earlier state, and is being listed again');
  }

  async #run(): Promise<void> {
    const { clock } = this.options.client;
    const { signal } = this.#stopping;
    let failures = 0;
    let failingSince: number | undefined;
    while (!signal.aborted) {
      let listedAt: number | undefined;
      try {
        const ahead = this.options.eager && this.state.phase === 'starting' ? new AbortController() : undefined;
        await this.#list(ahead?.signal).finally(() => ahead?.abort());
        [listedAt, failingSince] = [clock.now(), undefined];
        this.#enter({ phase: 'synced' });
        while (!signal.aborted) await this.#watch();
      } catch (error) {
        if (listedAt !== undefined && clock.now() - listedAt > HEALTHY_WATCH) failures = 0;
        if (listedAt === undefined) {
          failingSince ??= clock.now();
          const lasting = hasStatus(error, 403, 404) || clock.now() - failingSince > OUTAGE_GRACE;
          if (lasting || !this.synced) this.#enter({ phase: 'failed', error });
        }
        const asked = error instanceof ApiError ? (error.retryAfter ?? 0) : 0;
        await pause(clock, Math.max(asked, backoff(clock, ++failures)), signal);
      }
    }
  }

  #enter(state: InformerState): void {
    if (this.#stopping.signal.aborted || (state.phase === 'synced' && this.synced)) return;
    this.state = state;
    this.options.onState?.(state);
  }

  /** With `ahead`, changes are watched for until that signal. */
  async #list(ahead?: AbortSignal): Promise<void> {
    const { client, resource, selection } = this.options;
    const fed = (this.#fedWhileListing = new Set());
    const listed = new Map<string, Entry<T>>();
    const forgottenBefore = new Map(this.#forgotten);
    let version = '0';
    // A page of one tells soonest where to watch from.
    const paging = { ...this.options.paging?.(), signal: this.#stopping.signal, firstPageSize: ahead && 1 };
    for await (const page of client.pages(resource, selection, paging)) {
      const isFirstOfMany = version === '0' && !!page.metadata.continue;
      version = page.metadata.resourceVersion;
      if (ahead && isFirstOfMany) this.#watchAhead(version, ahead);
      for (const object of page.items) {
        const key = sharedKey(keyOf(object.metadata));
        const known = this.#entries.get(key);
        const unchanged = known?.version === versionOf(object) && Number(version) >= Number(this.#watched);
        listed.set(key, unchanged ? known : this.#entryOf(object, known));
      }
    }
    for (const key of fed) {
      const entry = this.#entries.get(key);
      if (entry && entry.version > Number(version)) listed.set(key, entry);
    }
    for (const [key, last] of this.#forgotten) {
      const entry = forgottenBefore.get(key) === last ? undefined : listed.get(key);
      if (!entry || entry.version > last) this.#forgotten.delete(key);
      else listed.delete(key);
    }
    const before = this.#entries;
    [this.#entries, this.#watched, this.#fedWhileListing] = [listed, version, undefined];
    if (this.#stopping.signal.aborted) return;
    for (const [key, { value }] of before) if (!listed.has(key)) this.options.onChange?.(key, undefined, value, true);
    for (const [key, entry] of listed) {
      if (before.get(key) !== entry) this.options.onChange?.(key, entry.value, before.get(key)?.value, true);
    }
  }

  /** Nothing depends on it: the watch that follows the list reports the same changes, and the deletions too. */
  #watchAhead(resourceVersion: string, signal: AbortSignal): void {
    const { client, resource, selection = {} } = this.options;
    const options = { resourceVersion, timeoutSeconds: WATCH_SECONDS, silenceLimit: SILENCE_LIMIT, signal };
    const onEvent = ({ type, object }: WatchEvent): void => {
      if (type === 'ADDED' || type === 'MODIFIED') this.observe(object);
    };
    client.watch(resource, selection, options, onEvent).catch(() => {});
  }

  async #watch(): Promise<void> {
    const { client, resource, selection = {} } = this.options;
    const { signal } = (this.#watching = new AbortController());
    const resourceVersion = this.#watched;
    const timeoutSeconds = Math.round(WATCH_SECONDS * (1 + client.clock.random()));
    const options = { resourceVersion, timeoutSeconds, silenceLimit: SILENCE_LIMIT, signal };
    await client.watch(resource, selection, options, (event) => this.#handle(event));
    // A server that ends each watch at once must not make this a busy loop.
    if (this.#watched === resourceVersion) await pause(client.clock, 250, signal);
  }

  #handle({ type, object }: WatchEvent): void {
    this.#watched = object.metadata.resourceVersion;
    if (type === 'BOOKMARK') return;
    if (type !== 'DELETED') return this.#store(object);
    const key = keyOf(object.metadata);
    if (!this.#isForgotten(key, object)) this.#forgotten.delete(key);
    const known = this.#entries.get(key);
    if (!known || known.version > versionOf(object)) return;
    this.#entries.delete(key);
    this.options.onChange?.(key, undefined, this.options.reduce(object, known.value));
  }

  #store(object: Unstructured): void {
    const key = keyOf(object.metadata);
    const known = this.#entries.get(key);
    if ((known && known.version >= versionOf(object)) || this.#isForgotten(key, object)) return;
    this.#forgotten.delete(key);
    const entry = this.#entryOf(object, known);
    this.#entries.set(known ? key : sharedKey(key), entry);
    this.options.onChange?.(key, entry.value, known?.value);
  }

  /** A lagging watch or a slow answer must not bring back what is known to be gone. */
  #isForgotten(key: string, object: KubeObject): boolean {
    return versionOf(object) <= (this.#forgotten.get(key) ?? 0);
  }

  #entryOf(object: Unstructured, known: Entry<T> | undefined): Entry<T> {
    return { version: versionOf(object), value: this.options.reduce(object, known?.value) };
  }
}
