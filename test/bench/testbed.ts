/** One run's clusters, and the ways to put an object in every member: directly, and through fedsync. */
import { join } from 'node:path';
import { federatedResource } from '../../src/api/catalog.js';
import { SYNC_FINALIZER } from '../../src/api/names.js';
import type { Resource } from '../../src/api/objects.js';
import { NAMESPACES } from '../../src/api/resources.js';
import { findBinaries } from '../../src/sandbox/binaries.js';
import type { LocalCluster } from '../../src/sandbox/cluster.js';
import { LocalFederation } from '../../src/sandbox/federation.js';
import { LocalFleet } from '../../src/sandbox/fleet.js';
import { until } from '../../src/sandbox/wait.js';
import { BareClient } from './bare-client.js';
import { heapFlags } from './heap-flags.js';
import type { Options } from './options.js';
import { Sightings } from './sightings.js';
import { Subject, type Writer } from './subject.js';
import { workloadOf, type Workload } from './workload.js';

export const COLLECT_GARBAGE = 'SIGUSR2';
const COLLECTOR = ['--expose-gc', `--import=data:text/javascript,process.on('${COLLECT_GARBAGE}',()=>gc())`];
const TRACER = `--import=${new URL('tracer.mjs', import.meta.url)}`;
const placement = { clusterSelector: {} };

export class Testbed {
  readonly federation: LocalFederation;
  readonly workload: Workload;
  readonly parentResource: Resource;
  readonly traceFile: string;
  readonly #open: { close(): unknown }[] = [];

  private constructor(
    readonly fleet: LocalFleet,
    readonly options: Options,
  ) {
    this.federation = new LocalFederation(fleet);
    this.workload = workloadOf(options);
    this.parentResource = federatedResource(this.workload.resource);
    this.traceFile = join(fleet.directory, 'trace');
  }

  static async start(options: Options, members: number) {
    return new Testbed(await LocalFleet.start(await findBinaries(), { members }), options);
  }

  /** Closes it with the testbed. */
  own<T extends { close(): unknown }>(thing: T) {
    this.#open.push(thing);
    return thing;
  }

  bare(cluster: LocalCluster, namespace: string) {
    return this.own(new BareClient(cluster, namespace));
  }

  /** Installs fedsync with its default settings. `endpoints` sends some members' traffic another way. */
  async startFedsync(endpoints: Record<string, string> = {}) {
    const { federation, fleet } = this;
    await federation.install();
    for (const member of fleet.members) {
      await federation.register(member, { spec: { apiEndpoint: endpoints[member.name] ?? member.url } });
    }
    const controller = await this.addController();
    await controller.start();
    for (const { name } of fleet.members) await federation.untilReady(name);
    return controller;
  }

  addController() {
    const { profile, heap, trace } = this.options;
    const profiler = profile ? ['--cpu-prof', `--cpu-prof-dir=${profile}`] : [];
    const nodeArgs = [...heapFlags(heap), ...COLLECTOR, ...profiler, ...(trace ? [TRACER] : [])];
    return this.federation.addController({ nodeArgs, env: { BENCH_TRACE: this.traceFile } });
  }

  /** The least that any controller could do: the user's write to the host, then one write to each member. */
  async floor() {
    const namespace = 'floor';
    const { resource, template } = this.workload;
    const { host, inMembers } = await this.#bareClients(namespace);
    const hostThenMembers = async (write: (client: BareClient) => Promise<unknown>) => {
      await write(host);
      await inMembers(write);
    };
    return this.#subject(namespace, resource, this.fleet.members, {
      put: (name, revision) => hostThenMembers((client) => client.apply(resource, name, template(name, revision))),
      remove: (name) => hostThenMembers((client) => client.delete(resource, name)),
    });
  }

  /**
   * The least that a controller of this API could do: the floor, but with a federated object and its finalizer on the
   * host. Nothing is watched or planned, and no status is written. No controller may be running.
   */
  async bound() {
    const namespace = 'bound';
    const { parentResource, workload } = this;
    const { resource, template } = workload;
    await this.federation.install();
    const { host, inMembers } = await this.#bareClients(namespace);
    const recorded = new Set<string>();
    return this.#subject(namespace, parentResource, this.fleet.members, {
      put: async (name, revision) => {
        await host.apply(parentResource, name, this.#parent(name, revision));
        if (!recorded.has(name)) await host.patchMetadata(parentResource, name, { finalizers: [SYNC_FINALIZER] });
        recorded.add(name);
        await inMembers((client) => client.apply(resource, name, template(name, revision)));
      },
      remove: async (name) => {
        await host.delete(parentResource, name);
        await inMembers((client) => client.delete(resource, name));
        await host.patchMetadata(parentResource, name, { finalizers: [] });
      },
    });
  }

  /** Places every object on every registered member, and follows the copies in the `watched` ones. */
  async federated(watched = this.fleet.members) {
    const namespace = 'federated';
    const { parentResource } = this;
    const host = this.bare(this.fleet.host, namespace);
    await host.apply(NAMESPACES, namespace, {});
    await host.apply(federatedResource(NAMESPACES), namespace, { spec: { placement } });
    await until('every member has the namespace', async () => {
      const { status } = await this.fleet.host.client.get(federatedResource(NAMESPACES), {
        namespace,
        name: namespace,
      });
      return status.conditions?.some(({ type, status }) => type === 'Ready' && status === 'True');
    });
    return this.#subject(namespace, parentResource, watched, {
      put: (name, revision) => host.apply(parentResource, name, this.#parent(name, revision)),
      remove: (name) => host.delete(parentResource, name),
    });
  }

  async stop() {
    // A profile is written only at a clean exit.
    await Promise.allSettled(this.federation.controllers.map(async (controller) => controller.stop()));
    for (const thing of this.#open.toReversed()) await thing.close();
    await this.fleet.stop();
  }

  #parent(name: string, revision: string) {
    const { overrides, template } = this.workload;
    return { spec: { placement, overrides, template: template(name, revision) } };
  }

  /** Creates the namespace in every cluster. */
  async #bareClients(namespace: string) {
    const clients = this.fleet.clusters.map((cluster) => this.bare(cluster, namespace));
    await Promise.all(clients.map((client) => client.apply(NAMESPACES, namespace, {})));
    const [host, ...members] = clients;
    return { host, inMembers: (write: (client: BareClient) => Promise<unknown>) => Promise.all(members.map(write)) };
  }

  async #subject(namespace: string, original: Resource, members: LocalCluster[], writer: Writer) {
    return new Subject(namespace, this.workload.names, writer, {
      originals: this.own(await Sightings.open([this.fleet.host], original, namespace)),
      copies: this.own(await Sightings.open(members, this.workload.resource, namespace)),
      members: members.length,
    });
  }
}
