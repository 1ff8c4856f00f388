/**
 * One HTTP/2 connection for all requests to a cluster. With a connection for each request under way, a burst or a large
 * fleet spends much of its time in TLS handshakes.
 *
 * A request that is given up is reset. Either the server shows that it has read the reset, or the connection is closed,
 * so that an abandoned write cannot wait in a stalled connection and land much later.
 */
import { connect, constants, type ClientHttp2Session, type OutgoingHttpHeaders } from 'node:http2';
import type { TLSSocket } from 'node:tls';
import type { Dial } from './trust.js';

const WINDOW = 4 << 20;
/** What Kubernetes allows on one connection by default. */
const MOST_STREAMS = 100;
const PING_TIMEOUT = 3000;

/** The part of undici's handler interface that a stream drives. */
export interface Receiver {
  readonly aborted: boolean;
  onRequestStart(controller: { abort(reason: Error): void }): void;
  onResponseStart(controller: undefined, status: number, headers: Record<string, string | string[] | undefined>): void;
  onResponseData(controller: undefined, chunk: Buffer): void;
  onResponseEnd(): void;
  onResponseError(controller: undefined, error: unknown): void;
}

class Connection {
  #streams = 0;
  #pinging = false;

  constructor(readonly session: ClientHttp2Session) {}

  get hasRoom(): boolean {
    const { closed, destroyed, remoteSettings } = this.session;
    return (
      !closed &&
      !destroyed &&
      this.#streams < Math.min(MOST_STREAMS, remoteSettings?.maxConcurrentStreams ?? MOST_STREAMS)
    );
  }

  request(headers: OutgoingHttpHeaders, body: string | undefined, receiver: Receiver): void {
    // The length lets the server tell a body that was cut short from a whole one.
    const payload = body === undefined ? undefined : Buffer.from(body);
    const stream = this.session.request({ ...headers, 'content-length': payload?.length }, { endStream: !payload });
    if (payload) stream.end(payload);
    if (this.#streams++ === 0) this.session.ref();
    let [answered, ended] = [false, false];
    stream.on('response', ({ ':status': status = 0, 'retry-after': retryAfter }) => {
      answered = true;
      receiver.onResponseStart(undefined, status, { 'retry-after': retryAfter });
    });
    stream.on('data', (chunk: Buffer) => receiver.onResponseData(undefined, chunk));
    stream.on('end', () => (ended = true));
    stream.on('error', (error) => receiver.onResponseError(undefined, error));
    stream.on('close', () => {
      const isOrderly = answered && ended && stream.rstCode === constants.NGHTTP2_NO_ERROR && !this.session.destroyed;
      if (isOrderly) receiver.onResponseEnd();
      else receiver.onResponseError(undefined, new Error('the connection was closed'));
      if (--this.#streams === 0) this.session.unref();
      // Only a full collection frees a stream. Through these it would keep the whole request until then.
      stream.removeAllListeners();
    });
    receiver.onRequestStart({
      abort: () => {
        stream.destroy();
        this.#doubt();
      },
    });
  }

  /** A request was given up, perhaps because the connection has died without a word. */
  #doubt(): void {
    if (this.#pinging || this.session.destroyed) return;
    this.#pinging = true;
    const timer = setTimeout(() => this.session.destroy(), PING_TIMEOUT).unref();
    this.session.ping(() => {
      clearTimeout(timer);
      this.#pinging = false;
    });
  }
}

export class Multiplexer {
  /** Resolves to undefined if the server does not speak HTTP/2. */
  #connection?: Promise<Connection | undefined>;
  #closed = false;

  constructor(
    private readonly origin: string,
    private readonly dial: Dial,
  ) {}

  /** False if it cannot carry the request, which was then not sent. */
  async send(headers: OutgoingHttpHeaders, body: string | undefined, receiver: Receiver): Promise<boolean> {
    if (this.#closed) return false;
    const connection = await (this.#connection ??= this.#open());
    if (!connection?.hasRoom) return false;
    if (!receiver.aborted) connection.request(headers, body, receiver);
    return true;
  }

  close(): void {
    this.#closed = true;
    this.#connection?.then((connection) => connection?.session.destroy()).catch(() => {});
  }

  async #open(): Promise<Connection | undefined> {
    const socket = (await this.dial().catch((error: unknown) => {
      this.#connection = undefined;
      throw error;
    })) as TLSSocket;
    if (socket.alpnProtocol !== 'h2') return void socket.destroy();
    const session = connect(this.origin, {
      createConnection: () => socket,
      settings: { initialWindowSize: WINDOW },
      maxSessionMemory: 64,
    });
    const opened = this.#connection;
    const retire = (): void => void (this.#connection === opened && (this.#connection = undefined));
    // Its streams report its errors.
    session.on('error', retire).on('goaway', retire).on('close', retire);
    session.once('connect', () => session.destroyed || session.setLocalWindowSize(WINDOW));
    session.unref();
    return new Connection(session);
  }
}
