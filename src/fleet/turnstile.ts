/** Lets only so many pass in one turn, in the order in which they came. One that has passed holds nothing. */
import type { Clock } from '../kube/clock.js';

export interface Pace {
  perTurn: number;
  /** The least length of a turn. With 0, it is one turn of the event loop. */
  milliseconds: number;
}

export class Turnstile {
  readonly #waiting: (() => void)[] = [];
  #passed = 0;

  constructor(
    private readonly clock: Clock,
    private readonly pace: Pace,
  ) {}

  readonly pass = (): Promise<void> => {
    if (this.#passed >= this.pace.perTurn) return new Promise((resolve) => this.#waiting.push(resolve));
    if (this.#passed++ === 0) this.clock.after(this.pace.milliseconds, this.#nextTurn);
    return Promise.resolve();
  };

  readonly #nextTurn = (): void => {
    const next = this.#waiting.splice(0, this.pace.perTurn);
    this.#passed = next.length;
    if (next.length > 0) this.clock.after(this.pace.milliseconds, this.#nextTurn);
    for (const resolve of next) resolve();
  };
}
