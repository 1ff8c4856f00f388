/** Everything that runs while this process leads, under one set of settings. It starts from empty caches. */
import type { Logger } from 'pino';
import type { Settings } from '../api/config.js';
import { sameJson } from '../api/json.js';
import { Fleet } from '../fleet/fleet.js';
import { Lane } from '../fleet/lane.js';
import { laneWidth } from '../fleet/demand.js';
import type { Member } from '../fleet/member.js';
import type { Client } from '../kube/client.js';
import { pause, type Clock } from '../kube/clock.js';
import { messageOf } from '../kube/errors.js';
import type { InformerState } from '../kube/informer.js';
import type { Connect } from '../kube/transport.js';
import { federationOf, memberFactsOf } from '../plan/facts.js';
import type { Federation } from '../plan/situation.js';
import { Burst } from './burst.js';
import { Chores } from './chores.js';
import { ClusterReporter } from './cluster-reporter.js';
import type { Context, Enrolled } from './context.js';
import { Events } from './events.js';
import { sampleGauges } from './gauges.js';
import type { Metrics } from './metrics.js';
import { PendingRemovals, Revisions, type RecordsOptions, type Subject } from './records.js';
import { Types } from './types.js';

const GATHER = { least: 20, perMember: 5 };
const DRAIN = { poll: 20, limit: 1000 };

export interface SessionOptions {
  /** Its writes are fenced by the term. */
  host: Client;
  connect: Connect;
  mayWrite: () => boolean;
  log: Logger;
  metrics: Metrics;
  systemNamespace: string;
  federationId: string;
  settings: Settings;
  /** The probes' timings change without a new session. */
  health: () => Settings['health'];
  inheritsLateWrites: boolean;
}

export class Session implements Context {
  readonly host: Client;
  readonly clock: Clock;
  readonly log: Logger;
  readonly metrics: Metrics;
  readonly settings: Settings;
  readonly federation: Federation;
  readonly events: Events;
  readonly fleet: Fleet;
  readonly removals: PendingRemovals;
  readonly revisions: Revisions;
  readonly hostLane: Lane;
  readonly statusLane: Lane;
  readonly burst: Burst;
  readonly #enrolled = new Map<string, Enrolled>();
  readonly #reporter: ClusterReporter;
  readonly #sweeper: Chores;
  #roster?: Enrolled[];
  #types?: Types;
  #stopped = false;

  constructor(options: SessionOptions) {
    const { host, log, metrics, settings, systemNamespace: namespace } = options;
    const { clock } = host;
    [this.host, this.clock, this.log, this.metrics, this.settings] = [host, clock, log, metrics, settings];
    this.federation = federationOf(options.federationId, namespace, settings);
    this.events = new Events(host, (error) => log.debug({ cause: messageOf(error) }, 'could not write an event'));
    this.hostLane = new Lane(clock, () => laneWidth(host.roundTrip));
    this.burst = new Burst(clock);
    this.statusLane = new Lane(clock, () => this.burst.statusWidth);
    this.#reporter = new ClusterReporter(this, () => this.#types);
    const onError = (_: string, error: unknown): void => this.warn('could not drop a pending removal', error);
    this.#sweeper = new Chores({
      name: 'sweep',
      clock,
      lane: this.hostLane,
      run: () => this.#dropUnpayable(),
      onError,
    });

    const onState = (what: string, state: InformerState): void => this.#listed(what, state);
    const records: RecordsOptions = {
      host,
      namespace,
      onState,
      onChange: (subject) => this.#recordChanged(subject),
    };
    this.removals = new PendingRemovals(records);
    this.revisions = new Revisions(records);
    this.fleet = new Fleet({
      ...options,
      clock,
      namespace,
      onState,
      onChange: (member) => this.#enrol(member),
      onRemoved: ({ name }) => this.#publish(name, undefined),
      onTimed: (what, seconds) => metrics[what].observe(seconds),
    });
    metrics.sample = () => sampleGauges(this, this.#types);
    this.fleet.start();
    this.removals.informer.start();
    this.revisions.informer.start();
  }

  roster(): readonly Enrolled[] {
    return (this.#roster ??= [...this.#enrolled.values()].sort((a, b) => (a.facts.name < b.facts.name ? -1 : 1)));
  }

  gatherTime(): number {
    return GATHER.least + GATHER.perMember * this.#enrolled.size;
  }

  weighRelabel(member: string): void {
    this.#reporter.chores.add(member);
  }

  warn(what: string, error: unknown, fields?: object): void {
    if (!this.#stopped) this.log.warn({ ...fields, cause: messageOf(error) }, what);
  }

  /** Gives requests under way a moment to end. Resolves to whether any write may still land. */
  async drain(): Promise<boolean> {
    this.#halt();
    const deadline = this.clock.now() + DRAIN.limit;
    while (this.#types?.isIdle === false && this.clock.now() < deadline) await pause(this.clock, DRAIN.poll);
    const inDoubt = this.#types?.isIdle === false || this.fleet.hasLateWrites();
    this.stop();
    return inDoubt;
  }

  stop(): void {
    this.#halt();
    this.fleet.stop();
    this.host.abortAll('this process no longer leads');
  }

  #halt(): void {
    if (this.#stopped) return;
    this.#stopped = true;
    this.metrics.sample = undefined;
    const { removals, revisions } = this;
    for (const part of [
      this.#types,
      this.#reporter.chores,
      this.#sweeper,
      this.events,
      removals.informer,
      revisions.informer,
    ])
      part?.stop();
    for (const lane of [this.hostLane, this.statusLane]) lane.close();
  }

  /** Types start once the members and pending removals are known, since a missing one would mean something. */
  #listed(what: string, state: InformerState): void {
    if (state.phase === 'failed') this.warn('could not list on the host', state.error, { resource: what });
    const informed = this.fleet.loaded && this.removals.informer.synced && this.revisions.informer.synced;
    if (!informed || this.#stopped || !this.settings.gates.PushReconciler) return;
    this.#types ??= new Types(this, {
      onAccessChange: (member) => this.#reporter.chores.add(member),
      onState: (resource, next) => this.#listed(resource, next),
    });
    this.#sweeper.add('');
    if (this.#types.areListed) for (const name of this.#enrolled.keys()) this.#reporter.chores.add(name);
  }

  #recordChanged(subject: Subject): void {
    if (!this.#types) return;
    this.#types.syncOf(subject.type)?.replan(subject.key);
    if (this.removals.about(subject).some(({ spec }) => !this.fleet.get(spec.cluster))) this.#sweeper.add('');
  }

  #enrol(member: Member): void {
    const { name, cluster, finding, client } = member;
    const before = this.#enrolled.get(name);
    const readiness = client ? 'ready' : finding ? 'unready' : 'starting';
    const turned = readiness !== before?.facts.readiness;
    const facts = memberFactsOf(cluster, readiness, this.clock.now());
    // The status lags behind, so it only tells since when a member has been as it was first found.
    if (before && before.facts.readiness !== 'starting') facts.since = turned ? this.clock.now() : before.facts.since;
    this.#reporter.chores.add(name);
    if (before?.client === client && sameJson(facts, before?.facts)) return;
    if (turned && finding) this.log.info({ cluster: name, ...finding }, `a member is ${readiness}`);
    this.#publish(name, { member, facts, client });
    if (before?.client && !client) member.interrupt();
  }

  #publish(name: string, enrolled: Enrolled | undefined): void {
    if (enrolled) this.#enrolled.set(name, enrolled);
    else this.#enrolled.delete(name);
    this.#roster = undefined;
    this.#types?.memberChanged(name, enrolled);
    if (!enrolled) this.#sweeper.add('');
  }

  /** Nothing is owed to a member that is no longer registered: its copies stay. */
  async #dropUnpayable(): Promise<void> {
    for (const removal of [...this.removals.informer.values()]) {
      if (!this.fleet.get(removal.spec.cluster)) await this.removals.settle(removal);
    }
  }
}
