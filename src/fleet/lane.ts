/** The requests waiting for one cluster. It narrows when the cluster pushes back, and widens again as it recovers. */
import type { Cancel, Clock } from '../kube/clock.js';
import { hasStatus } from '../kube/errors.js';
import { Backlog, type Urgency } from './backlog.js';

/** It must not reject. */
export type Job = () => Promise<void>;

const DEFAULT_PUSHBACK = 1000;
const LONGEST_PUSHBACK = 60_000;

export class Lane {
  readonly #waiting = new Backlog<Job>();
  #running = 0;
  /** Of those that count as running, the ones that have yet to be admitted and take a job. */
  #entering = 0;
  #closed = false;
  #pausedUntil = 0;
  #cancelWake?: Cancel;
  /** Undefined unless the cluster has pushed back. */
  #narrowed?: number;

  constructor(
    private readonly clock: Clock,
    /** The most requests at once. It is asked again as work goes on. */
    private readonly width: () => number,
    /** Resolves when a job may start. */
    private readonly admit = (): Promise<void> => Promise.resolve(),
  ) {}

  /** Jobs that have not started. */
  get depth(): number {
    return this.#waiting.size;
  }

  /** Those of them that overtake all others. */
  get urgentDepth(): number {
    return this.#waiting.firsts;
  }

  /** The most jobs that run at once, for now. */
  get concurrency(): number {
    return Math.floor(Math.min(this.width(), this.#narrowed ?? Infinity));
  }

  get isIdle(): boolean {
    return this.#running + this.depth === 0;
  }

  /** Newer work replaces work under the same key that has not started. No job starts before this returns. */
  put(key: string, job: Job, urgency: Urgency = 'routine'): void {
    if (this.#closed) return;
    this.#waiting.put(key, job, urgency);
    this.#fill();
  }

  drop(key: string): void {
    this.#waiting.drop(key);
  }

  clear(): void {
    this.#waiting.clear();
  }

  close(): void {
    this.#closed = true;
    this.#cancelWake?.();
    this.clear();
  }

  /** Tell the lane of each failure, so that it can honour a 429. */
  noteFailure(error: unknown): void {
    if (!hasStatus(error, 429) || this.#closed) return;
    const now = this.clock.now();
    if (now >= this.#pausedUntil) this.#narrowed = Math.max(1, this.concurrency / 2);
    this.#pausedUntil = Math.max(
      this.#pausedUntil,
      now + Math.min(error.retryAfter ?? DEFAULT_PUSHBACK, LONGEST_PUSHBACK),
    );
    this.#cancelWake?.();
    this.#cancelWake = this.clock.after(this.#pausedUntil - now, () => {
      this.#pausedUntil = 0;
      this.#fill();
    });
  }

  #fill(): void {
    for (let free = Math.min(this.concurrency - this.#running, this.depth - this.#entering); free > 0; free--)
      void this.#work();
  }

  async #work(): Promise<void> {
    if (this.#pausedUntil > 0) return;
    this.#running++;
    this.#entering++;
    await this.admit();
    this.#entering--;
    const job = this.#pausedUntil === 0 ? this.#waiting.take() : undefined;
    await job?.();
    this.#running--;
    if (job && this.#narrowed && this.#pausedUntil === 0) {
      this.#narrowed = this.#narrowed < this.width() ? this.#narrowed + 1 / this.#narrowed : undefined;
    }
    this.#fill();
  }
}
