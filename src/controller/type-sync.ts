/**
 * Syncs one federated type: observe, plan, act, report.
 *
 * A reconcile never waits. It hands actions to lanes, and their outcomes ask for another reconcile.
 */
import { sameJson } from '../api/json.js';
import { keyOf, nameOfKey } from '../api/objects.js';
import type { Parent } from '../api/parent.js';
import { isKind, NAMESPACES } from '../api/resources.js';
import { LARGE_FLEET } from '../fleet/demand.js';
import { LONGEST_RETRY, type Cancel } from '../kube/clock.js';
import type { Informer } from '../kube/informer.js';
import type { Copy } from '../plan/copy.js';
import { concernedBy, concerns } from '../plan/concern.js';
import { isMovedByRelabel } from '../plan/holds.js';
import type { PlacementInput } from '../plan/placement.js';
import { plan } from '../plan/plan.js';
import {
  earliest,
  type MemberFacts,
  type Site,
  type Situation,
  type SituationWithParent,
  type SyncedType,
} from '../plan/situation.js';
import type { Context, Enrolled, Neighbours } from './context.js';
import { Dispatch } from './dispatch.js';
import { Edits, FRESH } from './edits.js';
import { HostWriter } from './host-writer.js';
import type { ReconcileResult } from './metrics.js';
import { Outpost, type OutpostListener } from './outpost.js';
import { wasEdited } from './parent-cache.js';
import { ParentWork } from './parent-work.js';
import { WorkQueue } from './work-queue.js';

export interface TypeSyncOptions {
  context: Context;
  neighbours: Neighbours;
  type: SyncedType;
  parents: Informer<Parent>;
  keepsStatus: boolean;
}

export class TypeSync implements OutpostListener {
  readonly queue: WorkQueue;
  readonly dispatch: Dispatch;
  readonly outposts = new Map<string, Outpost>();
  /** The keys of copies that may have no parent. */
  readonly parentless = new Set<string>();
  readonly #work = new Map<string, ParentWork>();
  readonly #edits = new Edits();
  readonly #writer: HostWriter;
  readonly #isNamespaces: boolean;
  /** Members whose readiness or access changed, in a fleet so large that such changes are gathered. */
  readonly #stirred = new Set<string>();
  #cancelStir?: Cancel;
  #byName?: Outpost[];

  constructor(readonly options: TypeSyncOptions) {
    const { context, type } = options;
    this.#isNamespaces = isKind(type.target, NAMESPACES);
    this.queue = new WorkQueue(context.clock, (key) => this.#reconcileSafely(key));
    this.dispatch = new Dispatch({ ...options, outposts: this.outposts, queue: this.queue });
    this.#writer = new HostWriter({ ...options, room: this.dispatch.room, onDone: (key) => this.#again(key) });
    for (const enrolled of context.roster())
      this.outposts.set(enrolled.facts.name, new Outpost(enrolled, { ...options, listener: this }));
    this.replanAll();
  }

  /** Whether no request is under way. */
  get isIdle(): boolean {
    return [...this.#work.values()].every((work) => work.isIdle);
  }

  stop(): void {
    this.#cancelStir?.();
    this.dispatch.stop();
    this.queue.stop();
    this.#writer.stop();
    for (const outpost of this.outposts.values()) outpost.stop();
  }

  /** Something on the host changed that plans for this key rest on. */
  replan(key: string): void {
    const work = this.#work.get(key);
    if (work) work.upheavals++;
    this.#again(key);
  }

  /** Of the edits that were made while nobody watched, the latest go first, as they would have. */
  replanAll(): void {
    const unanswered = [...this.options.parents.values()]
      .filter(({ metadata, status }) => status?.observedGeneration !== metadata.generation)
      .sort((a, b) => Number(a.metadata.resourceVersion) - Number(b.metadata.resourceVersion));
    for (const parent of unanswered.slice(-FRESH.edits))
      this.#workOn(keyOf(parent.metadata)).edited(parent, this.options.context.clock.now());
    for (const key of this.#keys()) this.replan(key);
  }

  replanNamespace(namespace: string): void {
    const prefix = `${namespace}/`;
    for (const key of this.options.parents.keys()) if (key.startsWith(prefix)) this.replan(key);
  }

  parentChanged(key: string, current: Parent | undefined, previous: Parent | undefined): void {
    if (!wasEdited(current, previous)) return this.#again(key);
    if (current) this.#workOn(key).edited(current, this.options.context.clock.now());
    this.replan(key);
  }

  /** `enrolled` is undefined if the member was unregistered. */
  memberChanged(name: string, enrolled: Enrolled | undefined): void {
    const outpost = this.outposts.get(name);
    const before = outpost?.enrolled;
    this.#byName = undefined;
    if (!enrolled) {
      outpost?.stop();
      this.outposts.delete(name);
    } else if (outpost) outpost.update(enrolled);
    else this.outposts.set(name, new Outpost(enrolled, { ...this.options, listener: this }));
    const steering = (facts?: MemberFacts): unknown => facts && { ...facts, readiness: undefined, since: undefined };
    const isSteered = !sameJson(steering(before?.facts), steering(enrolled?.facts));
    if (isSteered) this.#replanWhere(concernedBy([before?.facts, enrolled?.facts]));
    if (!isSteered || before?.client !== enrolled?.client) this.#stir(name);
  }

  namespaceAppeared(member: string, namespace: string): void {
    for (const key of this.outposts.get(member)?.retryIn(namespace) ?? []) this.queue.add(key);
  }

  onAccessChange(outpost: Outpost): void {
    this.#stir(outpost.name);
    this.options.neighbours.onAccessChange(outpost.name);
  }

  onCopyChange(outpost: Outpost, copyKey: string, current: Copy | undefined, previous: Copy | undefined): void {
    const { neighbours, type, context } = this.options;
    const key = this.#isNamespaces ? `${copyKey}/${copyKey}` : copyKey;
    neighbours.onCopyChange(type, outpost.name, copyKey, !!current && current.uid !== previous?.uid);
    if (current && !this.options.parents.get(key)) this.parentless.add(copyKey);
    // The end of the request under way asks for a reconcile anyway.
    if (outpost.isBusy(copyKey)) return;
    const drifted = !current || (previous && (current.fields !== previous.fields || current.hash !== previous.hash));
    if (drifted) this.queue.add(key, 'fresh');
    else this.queue.addAt(key, context.clock.now() + context.gatherTime());
  }

  placementInput(parent: Parent): PlacementInput {
    const { context, neighbours, type } = this.options;
    const { namespace } = parent.metadata;
    return {
      federation: context.federation,
      type,
      parent,
      namespace: type.target.namespaced ? neighbours.namespaces()?.get(`${namespace}/${namespace}`) : undefined,
      schedule: neighbours.schedule(type, parent),
    };
  }

  sites(key: string): Site[] {
    const copyKey = this.#copyKey(key);
    this.#byName ??= this.options.context.roster().flatMap(({ facts }) => this.outposts.get(facts.name) ?? []);
    return this.#byName.map((outpost) => outpost.site(copyKey));
  }

  /** Whether all that planning reads has been listed. Until then, what is missing is unknown, not gone. */
  get isInformed(): boolean {
    return this.options.parents.synced && this.#knowsNamespaces;
  }

  get #knowsNamespaces(): boolean {
    const { neighbours, type } = this.options;
    return !type.target.namespaced || !!neighbours.namespaces();
  }

  /** An edit that is seen while the type is being listed need not wait for the other parents. */
  #mayPlan(key: string): boolean {
    const { parents } = this.options;
    if (parents.state.phase !== 'starting') return this.isInformed;
    const parent = parents.get(key);
    return !!parent && !parent.metadata.deletionTimestamp && this.#knowsNamespaces;
  }

  #keys(): Set<string> {
    const { parents, context, type } = this.options;
    const subjects = [...context.removals.subjects(), ...context.revisions.subjects()];
    return new Set([
      ...parents.keys(),
      ...this.#work.keys(),
      ...subjects.filter((subject) => subject.type === type.name).map(({ key }) => key),
    ]);
  }

  /** Otherwise a thousand members that come up one by one would have each parent planned a thousand times. */
  #stir(member: string): void {
    const { context } = this.options;
    const replan = (): void => {
      const states = [...this.#stirred].flatMap((name) => this.outposts.get(name)?.enrolled.facts ?? []);
      this.#stirred.clear();
      this.#cancelStir = undefined;
      this.#replanWhere((input) => states.some((facts) => concerns(input, facts)));
    };
    this.#stirred.add(member);
    if (this.outposts.size < LARGE_FLEET) replan();
    else this.#cancelStir ??= context.clock.after(context.gatherTime(), replan);
  }

  /** A member's change costs work only for the parents that it concerns. */
  #replanWhere(isConcerned: (input: PlacementInput) => boolean): void {
    const { parents, context, type } = this.options;
    for (const key of this.#keys()) {
      const parent = parents.get(key);
      const owes = context.removals.about({ type: type.name, key }).length > 0;
      const input = parent && this.placementInput(parent);
      if (!input || owes || isConcerned(input)) this.replan(key);
    }
  }

  #workOn(key: string): ParentWork {
    let work = this.#work.get(key);
    if (!work) this.#work.set(key, (work = new ParentWork(this.#edits)));
    return work;
  }

  #again(key: string): void {
    this.queue.add(key, this.#work.get(key)?.urgency(this.options.context.clock.now()));
  }

  #reconcileSafely(key: string): void {
    const { clock, metrics, log } = this.options.context;
    const controller = this.options.type.parent.kind.toLowerCase();
    const began = clock.now();
    let result: ReconcileResult = 'not_synced';
    try {
      if (this.#mayPlan(key)) result = this.#reconcile(key);
    } catch (error) {
      result = 'error';
      log.error({ controller, key, err: error }, 'planning failed');
      this.queue.addAt(key, began + LONGEST_RETRY);
    }
    const took = clock.now() - began;
    metrics.reconciled(controller, result, took);
    metrics.parentReconcileTime.observe(took / 1000);
  }

  #reconcile(key: string): 'success' | 'needs_recheck' {
    const work = this.#workOn(key);
    // The ledger must not be planned on while a write to it is out. That write's end asks for a reconcile.
    if (work.records.busy) return 'needs_recheck';
    const situation = this.#observe(key, work);
    const { parent } = situation;
    const decided = plan(situation);
    const copyKey = this.#copyKey(key);
    if (parent) this.#noticeRelabels({ ...situation, parent });
    if (!parent && situation.sites.some(({ copy }) => copy)) this.parentless.add(copyKey);
    else this.parentless.delete(copyKey);

    this.dispatch.send(key, copyKey, work, decided.copies);
    const recordAt = this.#writer.record(key, work, parent, decided.host);
    const recording = decided.host.length > 0 && recordAt === undefined;
    // Both writes are conditional on the parent's version, so the status waits its turn.
    const reportAt = this.#writer.report(key, work, recording ? undefined : parent, decided);
    const wakeAt = earliest([decided.wakeAt, recordAt, reportAt]);
    // Later writes, to a member that was away, are no measure of how fast this edit spread.
    if (!decided.provisional && !recording) work.edit = undefined;
    if (wakeAt !== undefined) this.queue.addAt(key, wakeAt);

    if (!parent && situation.removals.length === 0 && decided.host.length === 0 && work.isIdle) {
      this.#work.delete(key);
      for (const outpost of this.outposts.values()) outpost.release(copyKey);
    }
    return wakeAt === undefined ? 'success' : 'needs_recheck';
  }

  #noticeRelabels(situation: SituationWithParent): void {
    for (const { member } of situation.sites)
      if (!member.relabelHeld && isMovedByRelabel(situation, member)) this.options.context.weighRelabel(member.name);
  }

  #copyKey(key: string): string {
    const { namespace, name } = nameOfKey(key);
    // A misnamed FederatedNamespace must not share the state of the real one.
    return this.#isNamespaces && namespace === name ? name : key;
  }

  #observe(key: string, work: ParentWork): Situation {
    const { context, parents, type } = this.options;
    const parent = parents.get(key);
    const subject = { type: type.name, key };
    const now = context.clock.now();
    return {
      ...(parent ? this.placementInput(parent) : { federation: context.federation, type }),
      name: nameOfKey(key),
      sites: this.sites(key),
      removals: context.removals.about(subject),
      revisions: context.revisions.about(subject),
      typeRemoved: work.typeCheck?.uid === parent?.metadata.uid ? work.typeCheck?.removed : undefined,
      urgent: work.urgency(now) !== 'routine',
      now,
    };
  }
}
