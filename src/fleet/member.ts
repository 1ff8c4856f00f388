/** One member: its connection, its lane and its health. Whatever goes wrong here stays here. */
import type { KubeFedCluster } from '../api/cluster.js';
import type { Settings } from '../api/config.js';
import { stringifyJson } from '../api/json.js';
import { Client } from '../kube/client.js';
import { pause, type Clock } from '../kube/clock.js';
import { messageOf } from '../kube/errors.js';
import type { Connect } from '../kube/transport.js';
import { endpointOf, tokenFault } from './endpoint.js';
import { Lane } from './lane.js';
import { laneWidth } from './demand.js';
import { LateWrites } from './late-writes.js';
import { advance, probe, type Description, type Finding, type Streak } from './probe.js';

/** The version and identity are read again after this many probes, and after any failure. */
const PROBES_PER_DESCRIPTION = 6;

export interface MemberOptions {
  clock: Clock;
  connect: Connect;
  mayWrite: () => boolean;
  health: () => Settings['health'];
  fleetSize: () => number;
  /** Resolves when it may start a request. Probes do not ask. */
  admit: () => Promise<void>;
  /** Resolves when it may open its first connection. */
  turn: () => Promise<void>;
  /** Its finding or description changed. */
  onProbed: (member: Member) => void;
  onTimed: (what: 'probe' | 'connect', seconds: number) => void;
}

export class Member {
  readonly lane: Lane;
  readonly lateWrites = new LateWrites();
  description: Description = {};
  /** The name under which this cluster was registered first, if that is not this one. */
  duplicateOf?: string;
  #client?: Client;
  #streak: Streak = { dissent: 0 };
  #token?: string;
  #connection?: string;
  #nap = new AbortController();

  constructor(
    public cluster: KubeFedCluster,
    private readonly options: MemberOptions,
  ) {
    this.lane = new Lane(
      options.clock,
      () => laneWidth(this.#client?.roundTrip ?? 0, options.fleetSize()),
      options.admit,
    );
  }

  get name(): string {
    return this.cluster.metadata.name;
  }

  /** Undefined until the first probe has ended. */
  get finding(): Finding | undefined {
    if (!this.duplicateOf) return this.#streak.reported;
    return { reason: 'DuplicateCluster', message: `this cluster is already registered as ${this.duplicateOf}` };
  }

  /** Undefined unless the member is ready. */
  get client(): Client | undefined {
    return this.finding?.reason === 'ClusterReady' ? this.#client : undefined;
  }

  /** A new token is used on the open connections. Only a change of address or trust starts afresh. */
  configure(cluster: KubeFedCluster, token: string | undefined): void {
    const { secretRef, suspend, ...reach } = cluster.spec;
    const fault = tokenFault(cluster.spec, token);
    const connection = fault ?? stringifyJson(reach);
    const rotated = token !== this.#token;
    [this.cluster, this.#token] = [cluster, token];
    if (connection === this.#connection) return rotated ? this.probeSoon() : undefined;

    this.#disconnect();
    [this.#connection, this.#streak, this.description] = [connection, { dissent: 0 }, {}];
    const failure = fault ?? this.#connect();
    if (failure) this.#streak.reported = { reason: 'ClusterConfigMalformed', message: failure };
    this.options.onProbed(this);
  }

  probeSoon(): void {
    this.#nap.abort();
  }

  /** Ends what is under way, so that nothing waits out its timeout on a member that is not ready. */
  interrupt(): void {
    this.lane.clear();
    this.#client?.abortAll(`${this.name} is not ready`);
  }

  stop(): void {
    this.lane.close();
    this.#disconnect();
  }

  #connect(): string | undefined {
    const { clock, connect, mayWrite, onTimed } = this.options;
    const began = clock.now();
    try {
      this.#client = new Client(connect(endpointOf(this.cluster.spec, () => this.#token)), { clock, mayWrite });
    } catch (error) {
      return `its address, proxy or CA bundle cannot be used: ${messageOf(error)}`;
    }
    onTimed('connect', (clock.now() - began) / 1000);
    void this.#keepProbing(this.#client);
    return undefined;
  }

  #disconnect(): void {
    this.#client?.close();
    this.#client = undefined;
    this.#nap.abort();
  }

  async #keepProbing(client: Client): Promise<void> {
    const { clock, health, onProbed, onTimed } = this.options;
    await this.options.turn();
    for (let successes = 0; this.#client === client;) {
      const nap = (this.#nap = new AbortController());
      const began = clock.now();
      const { description, ...finding } = await probe(
        client,
        health().timeout,
        successes % PROBES_PER_DESCRIPTION === 0,
      );
      if (this.#client !== client) return;
      const reached = finding.reason === 'ClusterReady';
      successes = reached ? successes + 1 : 0;
      onTimed('probe', (clock.now() - began) / 1000);
      this.lateWrites.probed(reached, clock.now());

      const before = stringifyJson([this.#streak.reported, this.description]);
      this.#streak = advance(this.#streak, finding, health());
      this.description = description ?? this.description;
      if (before !== stringifyJson([this.#streak.reported, this.description])) onProbed(this);
      await pause(clock, began + health().period * (1 - clock.random() / 10) - clock.now(), nap.signal);
    }
  }
}
