/** An asynchronous reconcile for each key: never two at once for one key, and retried with back-off until it works. */
import type { Lane } from '../fleet/lane.js';
import { backoff, type Clock } from '../kube/clock.js';
import type { Metrics, ReconcileResult } from './metrics.js';
import { WorkQueue } from './work-queue.js';

export interface ChoreOptions {
  name: string;
  clock: Clock;
  lane: Lane;
  /** If given, the runs are counted as the reconciles of a controller of this name. */
  metrics?: Metrics;
  /** Resolves to when it wants to run again, if it does. */
  run(key: string): Promise<number | void>;
  onError(key: string, error: unknown): void;
}

export class Chores {
  readonly #queue: WorkQueue;
  /** True if it was asked for again while it ran. */
  readonly #running = new Map<string, boolean>();
  readonly #failures = new Map<string, { count: number; retryAt: number }>();
  #stopped = false;

  constructor(readonly options: ChoreOptions) {
    this.#queue = new WorkQueue(options.clock, (key) => {
      const retryAt = this.#failures.get(key)?.retryAt ?? 0;
      if (retryAt > options.clock.now()) this.#queue.addAt(key, retryAt);
      else options.lane.put(`${options.name}/${key}`, () => this.#run(key), 'fresh');
    });
  }

  get active(): number {
    return this.#running.size;
  }

  add(key: string): void {
    this.#queue.add(key);
  }

  stop(): void {
    this.#stopped = true;
    this.#queue.stop();
  }

  async #run(key: string): Promise<void> {
    if (this.#stopped) return;
    if (this.#running.has(key)) return void this.#running.set(key, true);
    const { name, clock, lane, metrics } = this.options;
    const began = clock.now();
    let result: ReconcileResult = 'error';
    this.#running.set(key, false);
    try {
      const again = await this.options.run(key);
      this.#failures.delete(key);
      result = typeof again === 'number' ? 'needs_recheck' : 'success';
      if (typeof again === 'number') this.#queue.addAt(key, again);
    } catch (error) {
      const count = (this.#failures.get(key)?.count ?? 0) + 1;
      this.#failures.set(key, { count, retryAt: clock.now() + backoff(clock, count) });
      lane.noteFailure(error);
      if (!this.#stopped) this.options.onError(key, error);
      this.add(key);
    }
    metrics?.reconciled(name, result, clock.now() - began);
    if (this.#running.get(key)) this.add(key);
    this.#running.delete(key);
  }
}
