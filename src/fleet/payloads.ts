/** Bounds the bytes of large writes under way. A megabyte sent to a thousand members at once would not fit in memory. */
import { Semaphore } from 'async-mutex';
import type { Clock } from '../kube/clock.js';

/** Smaller writes are bounded well enough by their number. */
const UNIT = 32 * 1024;
const FLEET_UNITS = 1024;
const MEMBER_UNITS = 128;
/** A write that takes this long stops counting against the other members, so that stuck ones cannot hold them up. */
const PATIENCE = 5000;

export class Payloads {
  readonly #fleet = new Semaphore(FLEET_UNITS);
  readonly #members = new WeakMap<object, Semaphore>();

  constructor(private readonly clock: Clock) {}

  /** Runs the write once there is room for it. */
  carry<T>(member: object, bytes: number, write: () => Promise<T>): Promise<T> {
    const units = Math.min(MEMBER_UNITS, Math.floor(bytes / UNIT));
    if (units === 0) return write();
    const own = this.#members.get(member) ?? new Semaphore(MEMBER_UNITS);
    this.#members.set(member, own);
    return own.runExclusive(async () => {
      const [, release] = await this.#fleet.acquire(units);
      const cancel = this.clock.after(PATIENCE, release);
      return write().finally(() => (cancel(), release()));
    }, units);
  }
}
