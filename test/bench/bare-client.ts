/** The yardstick's client: one HTTP/2 connection and none of fedsync's code, so that its faults cannot hide in both. */
import { once } from 'node:events';
import { connect, type ClientHttp2Session } from 'node:http2';
import { text } from 'node:stream/consumers';
import { apiVersionOf, type Resource } from '../../src/api/objects.js';
import type { Access } from '../../src/sandbox/kubeconfig.js';

const PAGE_SIZE = 500;

export class BareClient {
  #session?: ClientHttp2Session;

  constructor(
    private readonly access: Access,
    private readonly namespace: string,
  ) {}

  apply(resource: Resource, name: string, content: { metadata?: object }) {
    const metadata = { ...content.metadata, name };
    const body = JSON.stringify({ apiVersion: apiVersionOf(resource), kind: resource.kind, ...content, metadata });
    return this.#send(
      'PATCH',
      `${this.#path(resource)}/${name}?fieldManager=bench&force=true`,
      body,
      'apply-patch+yaml',
    );
  }

  patchMetadata(resource: Resource, name: string, metadata: object) {
    return this.#send('PATCH', `${this.#path(resource)}/${name}`, JSON.stringify({ metadata }), 'merge-patch+json');
  }

  delete(resource: Resource, name: string) {
    return this.#send('DELETE', `${this.#path(resource)}/${name}`);
  }

  /** Reads and parses every object, and keeps none. */
  async list(resource: Resource) {
    let next = '';
    do {
      const query = new URLSearchParams({ limit: String(PAGE_SIZE), continue: next });
      next = JSON.parse(await this.#send('GET', `${this.#path(resource)}?${query}`)).metadata.continue;
    } while (next);
  }

  close() {
    this.#session?.destroy();
  }

  #path(resource: Resource) {
    const scope = resource.namespaced ? `/namespaces/${this.namespace}` : '';
    return `/${resource.group ? 'apis' : 'api'}/${apiVersionOf(resource)}${scope}/${resource.plural}`;
  }

  async #send(method: string, path: string, body?: string, type?: string) {
    const { url, ca, token } = this.access;
    if (!this.#session || this.#session.closed || this.#session.destroyed) {
      // The default of 10 MB refuses streams when large objects are in flight.
      this.#session = connect(url, { ca, maxSessionMemory: 1000 }).on('error', () => {});
    }
    const headers = { ':method': method, ':path': path, authorization: `Bearer ${token}` };
    const stream = this.#session.request(body ? { ...headers, 'content-type': `application/${type}` } : headers);
    const [[{ ':status': status }], answer] = await Promise.all([once(stream.end(body), 'response'), text(stream)]);
    if (status >= 300) throw new Error(`${method} ${path} on ${this.access.name}: ${status} ${answer.slice(0, 300)}`);
    return answer;
  }
}
