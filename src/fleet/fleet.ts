/** The registered members, kept in step with the KubeFedClusters and token Secrets on the host. */
import type { KubeFedCluster } from '../api/cluster.js';
import { keyOf } from '../api/objects.js';
import { KUBEFED_CLUSTERS, SECRETS } from '../api/resources.js';
import type { Client } from '../kube/client.js';
import { Informer, withoutManagedFields, type InformerState } from '../kube/informer.js';
import { CONNECTION_PACE, REQUEST_PACE } from './demand.js';
import { tokenIn } from './endpoint.js';
import { Member, type MemberOptions } from './member.js';
import { Payloads } from './payloads.js';
import { Turnstile } from './turnstile.js';

export interface FleetOptions extends Omit<MemberOptions, 'onProbed' | 'admit' | 'fleetSize' | 'turn'> {
  host: Client;
  namespace: string;
  /** An earlier leader may have left writes under way. */
  inheritsLateWrites: boolean;
  /** A member was added, or its registration or health changed. */
  onChange: (member: Member) => void;
  onRemoved: (member: Member) => void;
  onState: (what: string, state: InformerState) => void;
}

const idOf = ({ description, cluster }: Member): string | undefined => description.id ?? cluster.status?.clusterID;

/** Creation times are in whole seconds. On a tie, the one that has already been ready comes first. */
const seniority = ({ cluster, name }: Member): string =>
  `${cluster.metadata.creationTimestamp} ${cluster.status?.clusterID ? 0 : 1} ${name}`;

export class Fleet {
  readonly clusters: Informer<KubeFedCluster>;
  readonly payloads: Payloads;
  readonly turnstile: Turnstile;
  readonly #tokens: Informer<string>;
  readonly #members = new Map<string, Member>();
  readonly #connections: Turnstile;
  #loaded = false;
  #leftInDoubt = false;

  constructor(private readonly options: FleetOptions) {
    const { host: client, namespace } = options;
    this.turnstile = new Turnstile(options.clock, REQUEST_PACE);
    this.#connections = new Turnstile(options.clock, CONNECTION_PACE);
    this.payloads = new Payloads(options.clock);
    const onState = (what: string) => (state: InformerState) => {
      this.#load();
      options.onState(what, state);
    };
    this.clusters = new Informer<KubeFedCluster>({
      client,
      resource: KUBEFED_CLUSTERS,
      selection: { namespace },
      reduce: withoutManagedFields,
      onChange: (_, cluster, previous) => this.#loaded && this.#register(cluster, previous),
      onState: onState(KUBEFED_CLUSTERS.plural),
    });
    this.#tokens = new Informer({
      client,
      resource: SECRETS,
      selection: { namespace },
      reduce: tokenIn,
      onChange: (key) => {
        for (const { cluster } of this.members()) if (this.#secretKey(cluster) === key) this.#register(cluster);
      },
      onState: onState(SECRETS.plural),
    });
  }

  /** Until then, a member that is missing is unknown, not unregistered. */
  get loaded(): boolean {
    return this.#loaded;
  }

  get(name: string): Member | undefined {
    return this.#members.get(name);
  }

  members(): IterableIterator<Member> {
    return this.#members.values();
  }

  start(): void {
    this.clusters.start();
    this.#tokens.start();
  }

  stop(): void {
    this.clusters.stop();
    this.#tokens.stop();
    for (const member of this.members()) member.stop();
  }

  /** Whether some write may still land. */
  hasLateWrites(): boolean {
    const now = this.options.clock.now();
    if (!this.#loaded) return this.options.inheritsLateWrites;
    return [...this.members()].some(({ lateWrites }) => lateWrites.isAnyPending(now));
  }

  #load(): void {
    if (this.#loaded || !this.clusters.synced || !this.#tokens.synced) return;
    for (const cluster of this.clusters.values()) this.#register(cluster);
    this.#loaded = true;
  }

  #secretKey({ spec }: KubeFedCluster): string {
    return keyOf({ namespace: this.options.namespace, name: spec.secretRef.name });
  }

  #register(cluster: KubeFedCluster | undefined, previous?: KubeFedCluster): void {
    if (previous && previous.metadata.uid !== cluster?.metadata.uid) this.#remove(previous.metadata.name);
    if (!cluster) return;
    let member = this.get(cluster.metadata.name);
    if (!member) {
      const fleetSize = (): number => this.#members.size;
      member = new Member(cluster, {
        ...this.options,
        fleetSize,
        admit: this.turnstile.pass,
        turn: this.#connections.pass,
        onProbed: (probed) => this.#changed(probed),
      });
      if (this.#loaded ? this.#leftInDoubt : this.options.inheritsLateWrites) member.lateWrites.suspect();
      this.#members.set(member.name, member);
    }
    member.configure(cluster, this.#tokens.get(this.#secretKey(cluster)));
    this.options.onChange(member);
  }

  #remove(name: string): void {
    const member = this.get(name);
    if (!member) return;
    this.#leftInDoubt = !member.lane.isIdle || member.lateWrites.isAnyPending(this.options.clock.now());
    member.stop();
    this.#members.delete(name);
    this.options.onRemoved(member);
    this.#findDuplicates(member);
  }

  #changed(member: Member): void {
    this.#findDuplicates(member);
    this.options.onChange(member);
  }

  /** Two names for one cluster would each remove the copies that the other writes, so only the first is ready. */
  #findDuplicates(changed: Member): void {
    const all = [...this.members()];
    const affected = all.filter(
      (member) => member.duplicateOf || member === changed || (idOf(changed) && idOf(member) === idOf(changed)),
    );
    for (const member of affected) {
      const id = idOf(member);
      const [first] = all
        .filter((other) => id && idOf(other) === id)
        .sort((a, b) => (seniority(a) < seniority(b) ? -1 : 1));
      const duplicateOf = first === member ? undefined : first?.name;
      if (duplicateOf === member.duplicateOf) continue;
      member.duplicateOf = duplicateOf;
      this.options.onChange(member);
    }
  }
}
