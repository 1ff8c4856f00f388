/** Requests to one cluster. Every request has a deadline, and ends in a value, an ApiError or a NoAnswerError. */
import { unicodeEscape } from '../api/escape.js';
import { parseJson, stringifyJson } from '../api/json.js';
import { FIELD_MANAGER } from '../api/names.js';
import type { KubeObject, ObjectName, Resource, Unstructured } from '../api/objects.js';
import { systemClock, type Clock } from './clock.js';
import { ApiError, messageOf, NoAnswerError, unless } from './errors.js';
import type { HttpRequest, Transport } from './transport.js';

export const REQUEST_TIMEOUT = 30_000;
export const PAGE_SIZE = 500;
/** A patient timeout passes in steps, each of which takes a turn of the event loop, however long the turns are. */
const PATIENT_STEPS = 10;
const JSON_TYPE = 'application/json';
const metadataAs = (kind: string): string => `${JSON_TYPE};as=${kind};g=meta.k8s.io;v=v1,${JSON_TYPE}`;

export interface CallOptions {
  /** Ask for the object's metadata alone. */
  metadataOnly?: boolean;
  subresource?: string;
  dryRun?: boolean;
  fieldManager?: string;
  timeout?: number;
  /** Time in which this process was too busy to read an answer does not count towards the timeout. */
  patient?: boolean;
  signal?: AbortSignal;
}

export interface Selection {
  /** Unset, every namespace. */
  namespace?: string;
  labelSelector?: string;
  fieldSelector?: string;
  metadataOnly?: boolean;
}

export interface Paging {
  signal?: AbortSignal;
  pageSize?: number;
  firstPageSize?: number;
  /** Resolves when the next page may be asked for. */
  admit?: () => Promise<void>;
}

export interface Page<T> {
  items: T[];
  metadata: { resourceVersion: string; continue?: string };
}

export interface WatchEvent {
  type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK';
  object: Unstructured;
}

export interface WatchOptions {
  resourceVersion: string;
  /** When the server should end the stream. */
  timeoutSeconds: number;
  /** How long the stream may carry nothing, not even a bookmark. */
  silenceLimit: number;
  signal: AbortSignal;
}

export interface ClientOptions {
  clock?: Clock;
  /** Asked just before each write is sent. */
  mayWrite?: () => boolean;
}

type Query = Record<string, string | number | boolean | undefined>;

function pathOf(
  resource: Resource,
  { namespace, name }: Partial<ObjectName>,
  query: Query,
  subresource?: string,
): string {
  let path = resource.group ? `/apis/${resource.group}/${resource.version}` : `/api/${resource.version}`;
  if (resource.namespaced && namespace) path += `/namespaces/${segment(namespace)}`;
  path += `/${resource.plural}`;
  if (name !== undefined) path += `/${segment(name)}`;
  if (subresource) path += `/${subresource}`;
  let separator = '?';
  for (const [key, value] of Object.entries(query)) {
    if (value === undefined) continue;
    path += `${separator}${key}=${encodeURIComponent(value)}`;
    separator = '&';
  }
  return path;
}

function segment(name: string): string {
  // These would address the collection or another object, even when encoded.
  if (/^\.{0,2}$|\//.test(name)) throw new Error(`${JSON.stringify(name)} is not a valid name`);
  return encodeURIComponent(name);
}

/** An apply body is read as YAML, which changes or refuses these characters unless they are escaped. */
const UNSAFE_IN_YAML = /[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g;

interface Write {
  method: HttpRequest['method'];
  type: string;
  body: string;
  query?: Query;
}

export class Client {
  readonly clock: Clock;
  /** The time of the quickest answer so far, which tells how far away the server is. */
  roundTrip = Infinity;
  readonly #mayWrite: () => boolean;
  readonly #inFlight = new Set<(reason: string) => void>();

  constructor(
    private readonly transport: Transport,
    { clock = systemClock, mayWrite = () => true }: ClientOptions = {},
  ) {
    this.clock = clock;
    this.#mayWrite = mayWrite;
  }

  /** The body of a path that is not a resource, such as /version. */
  text(path: string, options: CallOptions & { accept?: string } = {}): Promise<string> {
    return this.#send({ method: 'GET', path, headers: { accept: options.accept ?? '*/*' } }, options);
  }

  /** Undefined if there is no such object. */
  async get<T extends KubeObject = Unstructured>(
    resource: Resource,
    name: ObjectName,
    options: CallOptions = {},
  ): Promise<T | undefined> {
    const path = pathOf(resource, name, {}, options.subresource);
    const text = await unless([404], this.text(path, { ...options, accept: acceptFor(options) }));
    return text === undefined ? undefined : (parseJson(text) as T);
  }

  /** A consistent list, a page at a time. */
  async *pages<T extends KubeObject = Unstructured>(
    resource: Resource,
    selection: Selection = {},
    { signal, admit, pageSize = PAGE_SIZE, firstPageSize = pageSize }: Paging = {},
  ): AsyncGenerator<Page<T>> {
    const { namespace, labelSelector, fieldSelector, metadataOnly } = selection;
    const accept = metadataOnly ? metadataAs('PartialObjectMetadataList') : JSON_TYPE;
    let next: string | undefined;
    do {
      await admit?.();
      const limit = next ? pageSize : firstPageSize;
      const path = pathOf(resource, { namespace }, { labelSelector, fieldSelector, limit, continue: next });
      const page = parseJson(await this.text(path, { accept, signal })) as Page<T>;
      page.items ??= [];
      yield page;
      next = page.metadata.continue;
    } while (next);
  }

  async list<T extends KubeObject = Unstructured>(resource: Resource, selection: Selection = {}): Promise<T[]> {
    const items: T[] = [];
    for await (const page of this.pages<T>(resource, selection)) items.push(...page.items);
    return items;
  }

  /** Resolves when the server ends the stream in good order. An error event rejects as an ApiError. */
  async watch(
    resource: Resource,
    selection: Selection,
    options: WatchOptions,
    onEvent: (event: WatchEvent) => void,
  ): Promise<void> {
    const { namespace, labelSelector, fieldSelector } = selection;
    const { resourceVersion, timeoutSeconds, silenceLimit, signal } = options;
    const query = {
      watch: true,
      allowWatchBookmarks: true,
      resourceVersion,
      timeoutSeconds,
      labelSelector,
      fieldSelector,
    };
    const onLine = (line: string): void => {
      const event = parseJson(line) as WatchEvent | { type: 'ERROR'; object: { code: number } };
      if (event.type === 'ERROR') throw new ApiError(event.object.code, JSON.stringify(event.object));
      onEvent(event);
    };
    const path = pathOf(resource, { namespace }, query);
    await this.#send(
      { method: 'GET', path, headers: { accept: acceptFor(selection) }, onLine },
      { timeout: silenceLimit, signal },
    );
  }

  create<T extends KubeObject = Unstructured>(
    resource: Resource,
    object: { metadata: Partial<ObjectName> },
    options: CallOptions = {},
  ): Promise<T> {
    const write: Write = { method: 'POST', type: JSON_TYPE, body: stringifyJson(object) };
    return this.#write(resource, { namespace: object.metadata.namespace }, write, options);
  }

  replace<T extends KubeObject = Unstructured>(
    resource: Resource,
    object: { metadata: ObjectName },
    options: CallOptions = {},
  ): Promise<T> {
    return this.#write(
      resource,
      object.metadata,
      { method: 'PUT', type: JSON_TYPE, body: stringifyJson(object) },
      options,
    );
  }

  /** A JSON merge patch. A `metadata.resourceVersion` in it is a precondition; so is a UID, except on a status. */
  patch<T extends KubeObject = Unstructured>(
    resource: Resource,
    name: ObjectName,
    patch: object,
    options: CallOptions = {},
  ): Promise<T> {
    const write: Write = { method: 'PATCH', type: 'application/merge-patch+json', body: stringifyJson(patch) };
    return this.#write(resource, name, write, options);
  }

  /** A forced server-side apply. It refuses unknown fields regardless, and field validation would parse it twice. */
  apply<T extends KubeObject = Unstructured>(
    resource: Resource,
    object: { metadata: ObjectName },
    options: CallOptions = {},
  ): Promise<T> {
    const body = stringifyJson(object).replace(UNSAFE_IN_YAML, unicodeEscape);
    const query = { force: true, fieldValidation: 'Ignore' };
    return this.#write(
      resource,
      object.metadata,
      { method: 'PATCH', type: 'application/apply-patch+yaml', body, query },
      options,
    );
  }

  /** Resolves to the object if it lingers on a finalizer or grace period, and to undefined if it is gone. */
  async delete(
    resource: Resource,
    name: ObjectName,
    deleteOptions: object = {},
    options: CallOptions = {},
  ): Promise<Unstructured | undefined> {
    const body = stringifyJson({ ...deleteOptions, dryRun: options.dryRun ? ['All'] : undefined });
    const request = this.#write<Unstructured>(resource, name, { method: 'DELETE', type: JSON_TYPE, body }, options);
    const answer = await unless([404], request);
    return answer?.metadata?.deletionTimestamp ? answer : undefined;
  }

  /** Ends every request under way, as unanswered. */
  abortAll(reason: string): void {
    for (const abort of [...this.#inFlight]) abort(reason);
  }

  close(): void {
    this.abortAll('the connection was closed');
    this.transport.close();
  }

  async #write<T>(resource: Resource, name: Partial<ObjectName>, write: Write, options: CallOptions): Promise<T> {
    if (!this.#mayWrite()) throw new Error('not sent: this process is not the leader');
    const { method, type, body } = write;
    const fieldManager = method === 'DELETE' ? undefined : (options.fieldManager ?? FIELD_MANAGER);
    const query = { ...write.query, fieldManager, dryRun: options.dryRun ? 'All' : undefined };
    const path = pathOf(resource, name, query, options.subresource);
    const headers = { accept: acceptFor(options), 'content-type': type };
    return parseJson(await this.#send({ method, path, headers, body }, options)) as T;
  }

  /** For a stream, the timeout counts from its last line. */
  #send(request: HttpRequest, { timeout = REQUEST_TIMEOUT, patient, signal }: CallOptions): Promise<string> {
    return new Promise((resolve, reject) => {
      if (signal?.aborted) return reject(new NoAnswerError('cancelled'));
      const finish = (): void => {
        cancelTimer();
        this.#inFlight.delete(abort);
        signal?.removeEventListener('abort', onSignal);
      };
      const fail = (error: Error): void => {
        finish();
        reject(error);
        exchange.abort();
      };
      const abort = (reason: string): void => fail(new NoAnswerError(reason));
      const onSignal = (): void => abort('cancelled');

      let heardAt = this.clock.now();
      let steps = patient ? PATIENT_STEPS : 1;
      const step = timeout / steps;
      const checkDeadline = (): void => {
        const left = --steps > 0 ? step : heardAt + timeout - this.clock.now();
        if (steps > 0 || left > 1) cancelTimer = this.clock.after(left, checkDeadline);
        else abort(`no answer within ${timeout / 1000} s`);
      };
      let cancelTimer = this.clock.after(step, checkDeadline);

      const { onLine } = request;
      const hear = (line: string): void => {
        heardAt = this.clock.now();
        try {
          if (this.#inFlight.has(abort)) onLine?.(line);
        } catch (error) {
          fail(error as Error);
        }
      };
      const exchange = this.transport.send(onLine ? { ...request, onLine: hear } : request);
      this.#inFlight.add(abort);
      signal?.addEventListener('abort', onSignal);
      exchange.response.then(
        ({ status, text, retryAfter }) => {
          finish();
          if (!onLine) this.roundTrip = Math.min(this.roundTrip, this.clock.now() - heardAt);
          if (status >= 200 && status < 300) resolve(text);
          else reject(new ApiError(status, text, Number(retryAfter) * 1000 || undefined));
        },
        (cause: unknown) => {
          finish();
          reject(new NoAnswerError(messageOf(cause), { cause }));
        },
      );
    });
  }
}

function acceptFor({ metadataOnly }: { metadataOnly?: boolean }): string {
  return metadataOnly ? metadataAs('PartialObjectMetadata') : JSON_TYPE;
}
