/** What is known of one type's objects in one member: from a watch by label, and from direct answers. */
import { MANAGED_LABEL } from '../api/names.js';
import { keyOf, type KubeObject, type Resource, type Unstructured } from '../api/objects.js';
import type { Client } from '../kube/client.js';
import { Informer, type InformerOptions, type InformerState } from '../kube/informer.js';

export interface Sighting<T> {
  copy?: T;
  /** The last state of an object that dropped out of the watch. */
  previous?: T;
  /** Set while `copy` is backed by a direct answer. */
  checked?: { at: number; times: number };
}

export interface CopyIndexOptions<T> {
  client: Client;
  resource: Resource;
  namespace?: string;
  metadataOnly: boolean;
  paging: InformerOptions<T>['paging'];
  reduce(object: Unstructured): T;
  onChange(key: string, current: T | undefined, previous: T | undefined): void;
  onState(state: InformerState): void;
}

const isWatched = ({ metadata }: KubeObject): boolean => metadata.labels?.[MANAGED_LABEL] !== undefined;

export class CopyIndex<T> {
  readonly watched: Informer<T>;
  /** Only for keys where something was read, or left the watch. Here `copy` is an object without the label. */
  readonly #notes = new Map<string, Sighting<T>>();

  constructor(readonly options: CopyIndexOptions<T>) {
    const { client, resource, namespace, metadataOnly, paging } = options;
    this.watched = new Informer({
      client,
      resource,
      paging,
      // Any value of the label, so that an opt-out is watched too.
      selection: { namespace, labelSelector: MANAGED_LABEL, metadataOnly },
      reduce: (object) => options.reduce(object),
      onChange: (key, current, previous) => {
        if (current) this.#notes.delete(key);
        else this.#notes.set(key, { previous });
        options.onChange(key, current, previous);
      },
      onState: (state) => options.onState(state),
    }).start();
  }

  sighting(key: string): Sighting<T> {
    const note = this.#notes.get(key);
    return { copy: this.watched.get(key) ?? note?.copy, previous: note?.previous, checked: note?.checked };
  }

  /** Reads an object, whatever its labels. */
  async look(key: string): Promise<void> {
    const [at, known] = [this.options.client.clock.now(), this.watched.get(key)];
    const object = await this.watched.read(key, isWatched);
    if (object) this.saw(object, known);
    else this.sawGone(key, known);
    const note = this.#notes.get(key);
    this.#notes.set(key, { ...note, checked: { at, times: (note?.checked?.times ?? 0) + 1 } });
  }

  /** Takes in an answer. `known` is what the index had when the request was sent. */
  saw(object: Unstructured, known: T | undefined): void {
    const key = keyOf(object.metadata);
    if (!isWatched(object)) return this.#answered(key, known, this.options.reduce(object));
    const note = this.#notes.get(key);
    if (note?.copy) this.#notes.set(key, { ...note, copy: undefined });
    this.watched.observe(object);
  }

  sawGone(key: string, known: T | undefined): void {
    this.#answered(key, known, undefined);
  }

  /** Call before a write: whatever becomes of it, earlier answers no longer prove anything. */
  distrust(key: string): void {
    const note = this.#notes.get(key);
    if (note) note.checked = undefined;
  }

  /** Drops the notes on a key that nothing refers to any more. */
  release(key: string): void {
    this.#notes.delete(key);
  }

  #answered(key: string, known: T | undefined, copy: T | undefined): void {
    this.watched.forget(key, known);
    const note = this.#notes.get(key);
    this.#notes.set(key, {
      copy,
      previous: note?.previous,
      checked: { at: this.options.client.clock.now(), times: note?.checked?.times ?? 0 },
    });
  }
}
