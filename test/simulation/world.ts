/** A host with fedsync installed, its members, and the controllers that run against them. */
import { pino } from 'pino';
import { typeConfigFor } from '../../src/api/catalog.js';
import { valueAt } from '../../src/api/json.js';
import { CONFIG_NAME, DEFAULT_SYSTEM_NAMESPACE as SYSTEM } from '../../src/api/names.js';
import { qualifiedPlural, type Unstructured } from '../../src/api/objects.js';
import { CRDS, KUBEFED_CLUSTERS, KUBEFED_CONFIGS, NAMESPACES, SECRETS, TYPE_CONFIGS } from '../../src/api/resources.js';
import { Controller } from '../../src/controller/controller.js';
import { Chance } from './chance.js';
import { CONTENTS, namespaceSlot, type Kind, type Slot } from './kinds.js';
import { Network } from './network.js';
import { Process } from './process.js';
import { Site } from './site.js';
import { Trace } from './trace.js';
import { SECOND, VirtualClock } from './virtual-clock.js';
import { runWorkloads } from './workloads.js';

const SILENT = pino({ enabled: false });
const LONGEST_RESTART = 10 * SECOND;
export const USER = { manager: 'kubectl' };

export const CANARY = 'canary';
export const RINGS = [CANARY, 'stable'];
const POLICIES = [undefined, undefined, undefined, 'rollout', 'failover'] as const;

export class World {
  readonly chance: Chance;
  readonly clock: VirtualClock;
  readonly network: Network;
  readonly host: Site;
  readonly members: Site[];
  /** Few, so that what happens to them collides. */
  readonly slots: Slot[];
  readonly trace?: Trace;
  readonly #controllers = new Map<Process, Controller>();
  readonly #log: pino.Logger;

  /** Without `print`, no trace is made. */
  constructor(seed: number, print?: (line: string) => void) {
    const chance = (this.chance = new Chance(String(seed)));
    const clock = (this.clock = new VirtualClock(chance));
    this.trace = print && new Trace(clock, print);
    this.#log = this.trace?.logger() ?? SILENT;
    this.network = new Network({ clock, chance, pageSize: chance.pick([2, 500]), trace: this.trace?.call });
    this.host = new Site('host', clock, chance);
    this.members = ['one', 'two', 'three'].slice(0, chance.between(2, 3)).map((name) => new Site(name, clock, chance));
    this.slots = ['red', 'blue'].slice(0, chance.pick([1, 1, 2])).flatMap((namespace) => {
      const contents = ['a', 'b'].slice(0, chance.between(1, 2));
      return [
        namespaceSlot(namespace),
        ...contents.map((name) => ({ kind: chance.pick(CONTENTS), namespace, name, policy: chance.pick(POLICIES) })),
      ];
    });
    this.#install();
    for (const member of this.members) runWorkloads(member, chance);
    for (const site of this.sites) site.listeners.add((change) => this.trace?.change(site, change));
  }

  get sites(): Site[] {
    return [this.host, ...this.members];
  }

  get processes(): Process[] {
    return [...this.#controllers.keys()].filter(({ alive }) => alive);
  }

  parent(slot: Slot): Unstructured | undefined {
    return this.host.get(slot.kind.parent, slot);
  }

  registration({ name }: Site): Unstructured | undefined {
    return this.host.get(KUBEFED_CLUSTERS, { namespace: SYSTEM, name });
  }

  register({ name }: Site): void {
    const metadata = { namespace: SYSTEM, name, labels: { ring: this.chance.pick(RINGS) } };
    const registration = { metadata, spec: { apiEndpoint: `https://${name}.invalid`, secretRef: { name } } };
    this.host.create(KUBEFED_CLUSTERS, registration, USER);
  }

  addMember(name: string): void {
    const member = new Site(name, this.clock, this.chance);
    this.members.push(member);
    this.#join(member);
  }

  isEnabled({ target }: Kind): boolean {
    const config = this.host.get(TYPE_CONFIGS, { namespace: SYSTEM, name: qualifiedPlural(target) });
    return valueAt(config, 'spec', 'propagation') === 'Enabled';
  }

  /** When it dies, another takes its place. */
  startController(): Controller {
    const process = new Process(`controller-${this.#controllers.size + 1}`, this.clock);
    const memberAt = (server: string): Site => this.members.find(({ name }) => server.includes(`//${name}.`))!;
    const controller = new Controller({
      host: this.network.transport(process, this.host),
      hostAside: this.network.transport(process, this.host),
      connect: ({ server }) => this.network.transport(process, memberAt(server)),
      clock: process.clock,
      log: this.trace ? this.#log.child({ process: process.name }) : this.#log,
      systemNamespace: SYSTEM,
      identity: process.name,
    });
    this.trace?.note(`${process.name} starts`);
    this.#controllers.set(process, controller);
    process.onHalt.add(() => {
      if (!process.alive) this.clock.after(this.chance.between(0, LONGEST_RESTART), () => this.startController());
    });
    controller.start();
    return controller;
  }

  /** As on SIGTERM. */
  stopController(process: Process): void {
    process.run(
      () =>
        void this.#controllers
          .get(process)!
          .stop()
          .then(() => process.kill()),
    );
  }

  #install(): void {
    const create = (resource, object): unknown => this.host.create(resource, object, USER);
    create(NAMESPACES, { metadata: { name: SYSTEM } });
    const spec = { scope: 'Cluster', federationId: this.chance.pick(['simulated', undefined]) };
    create(KUBEFED_CONFIGS, { metadata: { namespace: SYSTEM, name: CONFIG_NAME }, spec });
    for (const { target, parent } of new Set(this.slots.map(({ kind }) => kind))) {
      create(CRDS, { metadata: { name: qualifiedPlural(parent) } });
      create(TYPE_CONFIGS, typeConfigFor(target, SYSTEM));
    }
    for (const member of this.members) this.#join(member);
  }

  #join(member: Site): void {
    const { name } = member;
    this.host.create(SECRETS, { metadata: { namespace: SYSTEM, name }, data: { token: btoa(name) } }, USER);
    this.register(member);
  }
}
