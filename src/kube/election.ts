/**
 * Leader election on a Lease and, where one exists, on a predecessor's lock too.
 *
 * A term is valid until `renewDeadline` after its last renewal began. Others wait for the longer `leaseDuration`,
 * counted on their own clock from when they saw the claim change, so clocks need not agree.
 */
import type { ObjectName, Resource } from '../api/objects.js';
import { LEASES } from '../api/resources.js';
import type { Client } from './client.js';
import { pause, type Cancel } from './clock.js';
import { hasStatus } from './errors.js';
import { Informer } from './informer.js';
import { readAnnotationLock, readLease, type Claim, type Lease, type LockState } from './locks.js';

const RETRY_AFTER_ERROR = 500;
/** A renewal has what is left of the term. Starting it early lets a busy process finish in time. */
const RENEWALS_PER_TERM = 4;
const RELEASE_TIMEOUT = 2000;
/** Starts every identity, so that a claim on the predecessor's lock can be told from the predecessor's own. */
const OUR_PREFIX = 'fedsync_';

export interface Term {
  /** Ask before every write: a process that was frozen has not yet run its timers. */
  isValid(): boolean;
  /** Undefined if the last leader did not stop in good order. */
  handover?: { note?: string };
}

export interface ElectionOptions {
  client: Client;
  lease: ObjectName;
  identity: string;
  predecessor(): { resource: Resource; name: ObjectName };
  timings(): { leaseDuration: number; renewDeadline: number; retryPeriod: number };
  onElected(term: Term): void;
  onDeposed(): void;
  onWaiting(holder: string): void;
  onError(error: unknown): void;
}

export class Election {
  readonly #identity: string;
  readonly #holders: Informer<string | undefined>;
  readonly #seen = new Map<string, { record: string; at: number }>();
  #term?: { validUntil: number; cancel: Cancel };
  #handover: Term['handover'];
  #nap = new AbortController();
  #stopped = false;
  #running = Promise.resolve();

  constructor(private readonly options: ElectionOptions) {
    this.#identity = OUR_PREFIX + options.identity;
    const { client, lease } = options;
    this.#holders = new Informer({
      client,
      resource: LEASES,
      selection: { namespace: lease.namespace, fieldSelector: `metadata.name=${lease.name}` },
      reduce: (object) => (object as Lease).spec?.holderIdentity ?? '',
      // A standby steps in as soon as the lease is released, and a leader learns at once that it was replaced.
      onChange: (_, holder, previous) => holder !== previous && holder !== this.#identity && this.#nap.abort(),
    });
  }

  start(): void {
    this.#holders.start();
    this.#running = this.#run();
  }

  /** Ends the term without calling `onDeposed`, and lets the next leader start at once. */
  async resign(note?: string): Promise<void> {
    this.#stopped = true;
    this.#holders.stop();
    this.#nap.abort();
    const { client, lease } = this.options;
    const giveUp = client.clock.after(RELEASE_TIMEOUT, () => client.abortAll('the process is stopping'));
    await this.#running;
    giveUp();
    if (!this.#term) return;
    this.#term.cancel();
    this.#term.validUntil = 0;
    try {
      const lock = await readLease(client, lease, RELEASE_TIMEOUT);
      if (lock.claim.holderIdentity === this.#identity) await lock.replace({ ...lock.claim, holderIdentity: '', note });
    } catch (error) {
      this.options.onError(error);
    }
  }

  async #run(): Promise<void> {
    while (!this.#stopped) {
      this.#nap = new AbortController();
      let wait = this.options.timings().retryPeriod;
      try {
        wait = Math.min(wait, await this.#campaign());
      } catch (error) {
        if (!hasStatus(error, 409)) this.options.onError(error);
        wait = Math.min(wait, RETRY_AFTER_ERROR);
      }
      await pause(this.options.client.clock, wait, this.#nap.signal);
    }
  }

  /** Takes or renews the locks. Returns how long until it is worth trying again. */
  async #campaign(): Promise<number> {
    const { client, lease } = this.options;
    const { renewDeadline, retryPeriod } = this.options.timings();
    const began = client.clock.now();
    const timeout = Math.max(renewDeadline - retryPeriod, renewDeadline / 2);

    // A busy process takes a while over each round trip, and a renewal has only so long.
    const { resource, name } = this.options.predecessor();
    const reading = readAnnotationLock(client, resource, name, timeout);
    reading.catch(() => {});
    const own = await readLease(client, lease, timeout);
    if (own.claim.holderIdentity !== this.#identity) {
      this.#depose();
      const left = this.#timeLeft('lease', own.claim);
      if (left > 0) return left;
      this.#handover = own.claim.holderIdentity ? undefined : { note: own.claim.note };
    }
    await this.#claim(own);

    const theirs = await reading;
    if (theirs && !theirs.claim.holderIdentity?.startsWith(OUR_PREFIX)) {
      this.#depose();
      const left = this.#timeLeft('predecessor', theirs.claim);
      if (left > 0) return left;
    }
    if (theirs) await this.#claim(theirs);

    this.#extend(began + renewDeadline);
    return began + Math.min(retryPeriod, renewDeadline / RENEWALS_PER_TERM) - client.clock.now();
  }

  #timeLeft(lock: string, claim: Claim): number {
    if (!claim.holderIdentity) return 0;
    const now = this.options.client.clock.now();
    const record = `${claim.holderIdentity} ${claim.renewTime}`;
    const before = this.#seen.get(lock);
    if (!before?.record.startsWith(`${claim.holderIdentity} `)) this.options.onWaiting(claim.holderIdentity);
    const at = before?.record === record ? before.at : now;
    this.#seen.set(lock, { record, at });
    return at + (claim.leaseDurationSeconds ?? 0) * 1000 - now;
  }

  async #claim(lock: LockState): Promise<void> {
    const { holderIdentity, acquireTime, transitions = 0 } = lock.claim;
    const now = new Date(this.options.client.clock.now()).toISOString().replace('Z', '000Z');
    const renewing = holderIdentity === this.#identity;
    await lock.replace({
      holderIdentity: this.#identity,
      leaseDurationSeconds: Math.ceil(this.options.timings().leaseDuration / 1000),
      acquireTime: renewing ? acquireTime : now,
      renewTime: now,
      transitions: renewing ? transitions : transitions + 1,
    });
  }

  #extend(validUntil: number): void {
    const { clock } = this.options.client;
    if (this.#term && clock.now() >= this.#term.validUntil) this.#depose();
    if (this.#stopped || clock.now() >= validUntil) return;
    const cancel = clock.after(validUntil - clock.now(), () => this.#depose());
    if (this.#term) {
      this.#term.cancel();
      Object.assign(this.#term, { validUntil, cancel });
      return;
    }
    const term = (this.#term = { validUntil, cancel });
    const handover = this.#handover;
    this.#handover = undefined;
    this.options.onElected({ isValid: () => clock.now() < term.validUntil, handover });
  }

  #depose(): void {
    if (!this.#term) return;
    this.#term.cancel();
    this.#term.validUntil = 0;
    this.#term = undefined;
    this.options.onDeposed();
  }
}
