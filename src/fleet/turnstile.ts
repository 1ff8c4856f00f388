/**
 * Lets only so many requests start in one turn of the event loop, and so keeps the turns short. The answers to two
 * thousand at once would take seconds, in which probes time out and the lease is lost. A request that has passed holds
 * nothing, so a slow member delays no other.
 */
import type { Clock } from '../kube/clock.js';

const PER_TURN = 64;

export class Turnstile {
  readonly #waiting: (() => void)[] = [];
  #passed = 0;

  constructor(private readonly clock: Clock) {}

  readonly pass = (): Promise<void> => {
    if (this.#passed >= PER_TURN) return new Promise((resolve) => this.#waiting.push(resolve));
    if (this.#passed++ === 0) this.clock.after(0, this.#nextTurn);
    return Promise.resolve();
  };

  readonly #nextTurn = (): void => {
    const next = this.#waiting.splice(0, PER_TURN);
    this.#passed = next.length;
    if (next.length > 0) this.clock.after(0, this.#nextTurn);
    for (const resolve of next) resolve();
  };
}
