/** Paces the status writes. In a burst they give way to copies, and drain right behind it. */
import { pause, type Clock } from '../kube/clock.js';

const WIDE = 16;
/** A burst is at least this many copies written, with no gap longer than this. */
const BURST = { writes: 20, gap: 100 };
/** Under load that never lets up, status stops giving way after this long. */
const LONGEST_DEFERRAL = 60_000;
/** The time between two status writes in a burst. */
const TRICKLE = 500;

export class Burst {
  #writes = 0;
  #began = 0;
  #latest = 0;

  constructor(private readonly clock: Clock) {}

  get statusWidth(): number {
    return this.#isOn ? 1 : WIDE;
  }

  noteCopyWritten(): void {
    const now = this.clock.now();
    if (now - this.#latest > BURST.gap) [this.#writes, this.#began] = [0, now];
    this.#writes++;
    this.#latest = now;
  }

  /** Resolves when the next status may be written. */
  async giveWay(): Promise<void> {
    for (let waited = 0; waited < TRICKLE && this.#isOn; waited += BURST.gap / 2)
      await pause(this.clock, BURST.gap / 2);
  }

  get #isOn(): boolean {
    const now = this.clock.now();
    return this.#writes >= BURST.writes && now - this.#latest <= BURST.gap && now - this.#began < LONGEST_DEFERRAL;
  }
}
