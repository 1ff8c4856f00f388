/** One type in one member: the index of its copies there, and the way to the work on them. */
import { CopyIndex } from '../fleet/copy-index.js';
import { pageSize } from '../fleet/demand.js';
import type { Client } from '../kube/client.js';
import { copyOf, type Copy } from '../plan/copy.js';
import { needsOnlyMetadata } from '../plan/kinds.js';
import type { Access, CopyAction, Site } from '../plan/situation.js';
import { accessAfter, unreadyAccess } from './access.js';
import { scopeOf, type Enrolled } from './context.js';
import { Courier, laneKeyOf, type CourierOptions, type Errand } from './courier.js';

export interface OutpostListener {
  onCopyChange(outpost: Outpost, key: string, current: Copy | undefined, previous: Copy | undefined): void;
  onAccessChange(outpost: Outpost): void;
}

export interface OutpostOptions extends CourierOptions {
  keepsStatus: boolean;
  listener: OutpostListener;
}

export class Outpost {
  access: Access = { state: 'starting' };
  index?: CopyIndex<Copy>;
  readonly #courier: Courier;

  constructor(
    public enrolled: Enrolled,
    private readonly options: OutpostOptions,
  ) {
    this.#courier = new Courier(this, options);
    this.update(enrolled);
  }

  get name(): string {
    return this.enrolled.facts.name;
  }

  /** A member that was away is listed afresh: it may have been rebuilt. */
  update(enrolled: Enrolled): void {
    this.enrolled = enrolled;
    const { client, facts } = enrolled;
    if (client && client === this.index?.options.client) return;
    this.stop();
    this.access = facts.readiness === 'unready' ? unreadyAccess(facts.name) : { state: 'starting' };
    if (client) this.index = this.#watch(client);
  }

  stop(): void {
    this.index?.watched.stop();
    this.index = undefined;
    this.#courier.failures.clear();
  }

  site(key: string): Site {
    const { facts, member } = this.enrolled;
    const sighting = this.index?.sighting(key);
    return {
      member: facts,
      access: this.access,
      copy: sighting?.copy,
      previous: sighting?.previous,
      checked: sighting?.checked,
      released: this.#courier.released.get(key),
      busy: this.#courier.busy.has(key),
      failure: this.#courier.failures.get(key),
      lateWritesUntil: member.lateWrites.until(laneKeyOf(this.options.type, key)),
      contestedUntil: this.#courier.repairs.get(key)?.until,
    };
  }

  isBusy(key: string): boolean {
    return this.#courier.busy.has(key);
  }

  /** False if the member cannot take it. */
  submit(errand: Errand, action: CopyAction): boolean {
    const { index } = this;
    const isRepair = action.do === 'apply' && action.why === 'repair';
    const urgency = isRepair && errand.urgency === 'routine' ? 'fresh' : errand.urgency;
    if (index)
      this.enrolled.member.lane.put(errand.laneKey, () => this.#courier.carryOut(errand, action, index), urgency);
    return !!index;
  }

  cancel({ laneKey }: Errand): void {
    this.enrolled.member.lane.drop(laneKey);
  }

  /** Ends the back-off of failures in a namespace, and returns their keys. */
  retryIn(namespace: string): string[] {
    const keys = [...this.#courier.failures.keys()].filter((key) => key.startsWith(`${namespace}/`));
    for (const key of keys) this.#courier.failures.delete(key);
    return keys;
  }

  release(key: string): void {
    this.index?.release(key);
    this.#courier.forget(key);
  }

  #watch(client: Client): CopyIndex<Copy> {
    const { context, type, keepsStatus, listener } = this.options;
    const index: CopyIndex<Copy> = new CopyIndex({
      client,
      resource: type.target,
      namespace: scopeOf(context),
      paging: () => ({ pageSize: pageSize(context.roster().length), admit: context.fleet.turnstile.pass }),
      metadataOnly: needsOnlyMetadata(type.target) && !keepsStatus,
      reduce: (object) => copyOf(type.target, object, keepsStatus),
      onChange: (key, current, previous) => listener.onCopyChange(this, key, current, previous),
      onState: (state) => {
        void accessAfter(state, client, type.target, this.name).then((access) => {
          if (
            this.index !== index ||
            index.watched.state !== state ||
            JSON.stringify(access) === JSON.stringify(this.access)
          )
            return;
          this.access = access;
          listener.onAccessChange(this);
        });
      },
    });
    return index;
  }
}
