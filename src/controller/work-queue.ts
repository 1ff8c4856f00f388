/** Runs a synchronous reconcile for each key that asks for one, in slices, so that I/O and the lease are never starved. */
import { Backlog, type Urgency } from '../fleet/backlog.js';
import type { Cancel, Clock } from '../kube/clock.js';

const SLICE = 5;

export class WorkQueue {
  readonly #waiting = new Backlog<string>();
  readonly #timers = new Map<string, { at: number; cancel: Cancel }>();
  #cancelSlice?: Cancel;
  #stopped = false;

  constructor(
    private readonly clock: Clock,
    /** It must not throw. */
    private readonly reconcile: (key: string) => void,
  ) {}

  get size(): number {
    return this.#waiting.size;
  }

  add(key: string, urgency: Urgency = 'routine'): void {
    if (this.#stopped) return;
    this.#waiting.put(key, key, urgency);
    this.#cancelSlice ??= this.clock.after(0, this.#runSlice);
  }

  /** The earliest time wins. A reconcile cancels it, and must ask again if it still needs one. */
  addAt(key: string, at: number): void {
    const timer = this.#timers.get(key);
    if (this.#stopped || (timer && timer.at <= at)) return;
    timer?.cancel();
    this.#timers.set(key, { at, cancel: this.clock.after(Math.ceil(at - this.clock.now()) + 1, () => this.add(key)) });
  }

  stop(): void {
    this.#stopped = true;
    this.#cancelSlice?.();
    this.#waiting.clear();
    for (const { cancel } of this.#timers.values()) cancel();
  }

  readonly #runSlice = (): void => {
    const end = this.clock.now() + SLICE;
    for (let left = this.#waiting.size; left > 0 && this.clock.now() < end; left--) {
      const key = this.#waiting.take();
      if (key === undefined) break;
      this.#timers.get(key)?.cancel();
      this.#timers.delete(key);
      this.reconcile(key);
    }
    this.#cancelSlice = this.#waiting.size > 0 ? this.clock.after(0, this.#runSlice) : undefined;
  };
}
