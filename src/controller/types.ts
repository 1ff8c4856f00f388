/** Starts and stops the sync of each type as FederatedTypeConfigs come and go, and connects the types to each other. */
import { sameJson } from '../api/json.js';
import { keyOf, nameOfKey, qualifiedPlural } from '../api/objects.js';
import type { Parent } from '../api/parent.js';
import { TYPE_CONFIGS } from '../api/resources.js';
import type { TypeConfig } from '../api/type-config.js';
import { pageSize } from '../fleet/demand.js';
import { hasStatus } from '../kube/errors.js';
import { Informer, withoutManagedFields, type InformerState } from '../kube/informer.js';
import { NAMESPACE_TYPE, syncedTypeOf, whyNotSynced } from '../plan/facts.js';
import { isSchedulable, scheduleOf } from '../plan/schedule.js';
import type { Situation, SyncedType } from '../plan/situation.js';
import type { Chores } from './chores.js';
import { scopeOf, type Context, type Enrolled, type Neighbours } from './context.js';
import { cachedParent, wasEdited } from './parent-cache.js';
import { Scheduler } from './scheduler.js';
import { ServiceStatuses } from './service-statuses.js';
import { TypeReporter, type Served } from './type-reporter.js';
import { TypeSync } from './type-sync.js';

export interface TypesListener {
  onAccessChange(member: string): void;
  onState(what: string, state: InformerState): void;
}

export class Types implements Neighbours {
  readonly configs: Informer<TypeConfig>;
  readonly #served = new Map<string, Served>();
  /** Stopped syncs whose last requests are still out. */
  #draining: TypeSync[] = [];
  readonly #reporter: TypeReporter;
  readonly #scheduler?: Scheduler;

  constructor(
    private readonly context: Context,
    private readonly listener: TypesListener,
  ) {
    const { host: client, federation } = context;
    this.configs = new Informer<TypeConfig>({
      client,
      resource: TYPE_CONFIGS,
      selection: { namespace: federation.systemNamespace },
      reduce: withoutManagedFields,
      onChange: () => this.configs.synced && this.#arrange(),
      onState: (state) => {
        if (this.configs.synced) this.#arrange();
        listener.onState(TYPE_CONFIGS.plural, state);
      },
    }).start();
    this.#reporter = new TypeReporter({
      context,
      configs: this.configs,
      served: this.#served,
      isDrained: () => this.isIdle,
    });
    if (!context.settings.gates.SchedulerPreferences) return;
    this.#scheduler = new Scheduler({
      context,
      syncOf: (name) => (this.configs.synced ? this.syncOf(name) : 'unknown'),
      onState: (what, state) => listener.onState(what, state),
    });
  }

  /** Those that run beside the syncs. */
  chores(): Chores[] {
    return [this.#reporter, ...this.#followers()].map(({ chores }) => chores);
  }

  syncs(): TypeSync[] {
    return [...this.#served.values()].flatMap(({ sync }) => sync ?? []);
  }

  syncOf(name: string): TypeSync | undefined {
    return this.#served.get(name)?.sync;
  }

  /** Whether every parent is known. A type whose CRD is missing has none. */
  get areListed(): boolean {
    const isKnown = ({ isInformed, options: { parents } }: TypeSync): boolean =>
      isInformed || (parents.state.phase === 'failed' && hasStatus(parents.state.error, 404));
    return this.configs.synced && this.#scheduler?.isListed !== false && this.syncs().every(isKnown);
  }

  get isIdle(): boolean {
    this.#draining = this.#draining.filter((sync) => !sync.isIdle);
    return this.#draining.length === 0;
  }

  stop(): void {
    this.configs.stop();
    this.#reporter.chores.stop();
    this.#scheduler?.stop();
    for (const name of [...this.#served.keys()]) this.#retire(name);
  }

  namespaces(): Informer<Parent> | undefined {
    const parents = this.#served.get(NAMESPACE_TYPE)?.parents;
    return parents?.synced ? parents : undefined;
  }

  types(): { type: SyncedType; synced: boolean }[] {
    return [...this.#served.values()].map(({ type, sync }) => ({ type, synced: !!sync }));
  }

  refreshConfig(name: string): Promise<void> {
    return this.configs.refresh(this.#keyOf(name));
  }

  schedule(type: SyncedType, parent: Parent): Situation['schedule'] {
    if (!isSchedulable(type)) return undefined;
    return this.#scheduler ? this.#scheduler.scheduleOf(type, parent) : scheduleOf(type, parent, undefined);
  }

  /** `enrolled` is undefined if the member was unregistered. */
  memberChanged(name: string, enrolled: Enrolled | undefined): void {
    for (const sync of this.syncs()) sync.memberChanged(name, enrolled);
    this.#reviewAll();
  }

  onAccessChange(member: string): void {
    this.#reviewAll();
    this.listener.onAccessChange(member);
  }

  onCopyChange(type: SyncedType, member: string, key: string, appeared: boolean): void {
    this.#review(type, key);
    if (appeared && type.name === NAMESPACE_TYPE) for (const sync of this.syncs()) sync.namespaceAppeared(member, key);
  }

  /** Those that keep a host object in step with a parent's copies. */
  #followers(): (Scheduler | ServiceStatuses)[] {
    return [this.#scheduler, ...[...this.#served.values()].map(({ statuses }) => statuses)].filter((each) => !!each);
  }

  #review(type: SyncedType, key: string): void {
    if (type.statusKind) this.#served.get(type.name)?.statuses?.review(key);
    else if (isSchedulable(type)) this.#scheduler?.review(key);
  }

  #reviewAll(): void {
    for (const follower of this.#followers()) follower.reviewAll();
  }

  #keyOf(name: string): string {
    return keyOf({ namespace: this.context.federation.systemNamespace, name });
  }

  #arrange(): void {
    const { settings } = this.context;
    const hasNamespaceType = !!this.configs.get(this.#keyOf(NAMESPACE_TYPE));
    for (const name of [...this.#served.keys()]) if (!this.configs.get(this.#keyOf(name))) this.#retire(name);
    for (const config of this.configs.values()) {
      const { name, uid } = config.metadata;
      const wanted = {
        type: syncedTypeOf(config, settings),
        uid,
        idleBecause: whyNotSynced(config, settings, hasNamespaceType),
      };
      const { parents, sync, statuses, ...current } = this.#served.get(name) ?? {};
      if (!sameJson(wanted, current)) {
        this.#retire(name);
        this.#serve(wanted);
      }
      this.#reporter.chores.add(name);
    }
    this.#scheduler?.reviewAll();
  }

  #retire(name: string): void {
    const { parents, sync, statuses } = this.#served.get(name) ?? {};
    parents?.stop();
    sync?.stop();
    statuses?.stop();
    if (sync) this.#draining.push(sync);
    this.#served.delete(name);
  }

  #serve(served: Served): void {
    const { context } = this;
    const { type, idleBecause } = served;
    const governs = type.name === NAMESPACE_TYPE;
    this.#served.set(type.name, served);
    if (idleBecause && !governs) return;
    const contents = (): TypeSync[] =>
      governs ? this.syncs().filter(({ options }) => options.type.target.namespaced) : [];
    const onListing = (what: string, state: InformerState): void => {
      this.#reporter.chores.add(type.name);
      this.listener.onState(what, state);
    };
    const parents: Informer<Parent> = new Informer({
      client: context.host,
      resource: type.parent,
      selection: { namespace: scopeOf(context) },
      reduce: cachedParent,
      eager: true,
      // A parent's status grows with the fleet, and a page is parsed in one go.
      paging: () => ({ pageSize: pageSize(context.roster().length) }),
      onChange: (key, current, previous, listed) => {
        // What the first list finds is no news, and is planned all at once.
        if (!listed || parents.synced) served.sync?.parentChanged(key, current, previous);
        this.#review(type, key);
        if (!governs || !this.namespaces() || !governanceChanged(current, previous)) return;
        const { name } = nameOfKey(key);
        for (const sync of contents()) sync.replanNamespace(name);
        this.#scheduler?.reviewAll(`${name}/`);
      },
      onState: (state) => {
        if (state.phase === 'synced') for (const sync of [served.sync, ...contents()]) sync?.replanAll();
        this.#reviewAll();
        onListing(qualifiedPlural(type.parent), state);
      },
    });
    served.parents = parents.start();
    if (idleBecause) return;
    const { remoteStatus, statusKind } = type;
    served.sync = new TypeSync({ context, neighbours: this, type, parents, keepsStatus: remoteStatus || !!statusKind });
    if (statusKind) served.statuses = new ServiceStatuses(served.sync, statusKind, onListing);
  }
}

/** Contents follow their FederatedNamespace's placement, its holds, and the members that it has chosen. */
function governanceChanged(current: Parent | undefined, previous: Parent | undefined): boolean {
  const outcome = (parent: Parent | undefined): unknown => [
    parent?.metadata.annotations,
    parent?.spec.placement?.maxClusters && [parent.status?.chosen, parent.status?.observedGeneration],
    parent?.status?.clusters
      ?.filter(({ status }) => status === 'RemovalHeld' || status === 'WaitingForRemoval')
      .map(({ name }) => name),
  ];
  return wasEdited(current, previous) || !sameJson(outcome(current), outcome(previous));
}
