/**
 * Where a parent waits while every member that it has work for is far behind. Its orders would only wait in their
 * lanes, and a thousand parents in a thousand lanes take hundreds of megabytes. One member with room lets it through,
 * so slow members delay no others.
 */
import type { Cancel, Clock } from '../kube/clock.js';

/** The depth at which a lane has no room. An urgent edit gets it first, and then those that have waited. */
const FULL = { urgent: 64, waiting: 32, newcomer: 24 };
const REVIEW_PERIOD = 250;

export interface Wish {
  /** Those that would get an order more. */
  lanes: readonly { depth: number; urgentDepth: number }[];
  /** It overtakes the other orders, so only its like can keep it out. */
  isUrgent: boolean;
}

const hasRoom = ({ lanes, isUrgent }: Wish, full: number): boolean =>
  lanes.some(({ depth, urgentDepth }) => (isUrgent ? urgentDepth : depth) < full);

export class WaitingRoom {
  readonly #waiting = new Map<string, Wish>();
  #cancelReview?: Cancel;

  constructor(
    private readonly clock: Clock,
    /** Asks for the key to be planned again. */
    private readonly call: (key: string) => void,
  ) {}

  /** Whether its orders may go now. If not, the key is called when they may. */
  admits(key: string, wish: Wish): boolean {
    const full = FULL[wish.isUrgent ? 'urgent' : this.#waiting.has(key) ? 'waiting' : 'newcomer'];
    const isAdmitted = wish.lanes.length === 0 || hasRoom(wish, full);
    if (!isAdmitted) this.#waiting.set(key, wish);
    else if (this.#waiting.delete(key)) this.#reviewIn(0);
    if (!isAdmitted && !this.#cancelReview) this.#reviewIn(REVIEW_PERIOD);
    return isAdmitted;
  }

  holds(key: string): boolean {
    return this.#waiting.has(key);
  }

  /** How many orders wait here, by lane. */
  depths(): Map<object, number> {
    const depths = new Map<object, number>();
    for (const { lanes } of this.#waiting.values())
      for (const lane of lanes) depths.set(lane, (depths.get(lane) ?? 0) + 1);
    return depths;
  }

  stop(): void {
    this.#cancelReview?.();
  }

  #reviewIn(milliseconds: number): void {
    this.#cancelReview?.();
    this.#cancelReview = this.#waiting.size > 0 ? this.clock.after(milliseconds, () => this.#review()) : undefined;
  }

  /** One at a time, since each takes up room. */
  #review(): void {
    this.#reviewIn(REVIEW_PERIOD);
    for (const [key, wish] of this.#waiting) {
      if (!hasRoom(wish, FULL.waiting)) continue;
      // To the back, so that a key that cannot be planned blocks no other.
      this.#waiting.delete(key);
      this.#waiting.set(key, wish);
      return this.call(key);
    }
  }
}
