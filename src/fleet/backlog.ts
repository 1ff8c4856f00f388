/**
 * Waiting work, at most one item a key. Turns alternate between the most urgent item and the oldest item of all, so
 * a fresh edit overtakes any backlog and nothing starves.
 */

/** Of equally urgent items, the newest goes first. */
export type Urgency = 'first' | 'fresh' | 'routine';

const MOST_URGENT = 4096;

export class Backlog<T> {
  readonly #items = new Map<string, T>();
  readonly #firsts = new Set<string>();
  // These may name keys that have been taken or dropped; those are skipped.
  #arrivals: string[] = [];
  #urgent: Record<'first' | 'fresh', string[]> = { first: [], fresh: [] };
  #next = 0;
  #urgentTurn = false;

  get size(): number {
    return this.#items.size;
  }

  /** How many items were put as `first`. */
  get firsts(): number {
    return this.#firsts.size;
  }

  /** Replaces what waits under that key. Returns whether the key is new. */
  put(key: string, item: T, urgency: Urgency): boolean {
    const isNew = !this.#items.has(key);
    this.#items.set(key, item);
    if (isNew) this.#arrivals.push(key);
    if (urgency === 'first') this.#firsts.add(key);
    if (urgency !== 'routine' && this.#urgent[urgency].push(key) > MOST_URGENT)
      this.#urgent[urgency].splice(0, MOST_URGENT / 2);
    return isNew;
  }

  drop(key: string): void {
    this.#firsts.delete(key);
    if (this.#items.delete(key) && this.#items.size === 0) this.clear();
  }

  clear(): void {
    this.#items.clear();
    this.#firsts.clear();
    [this.#arrivals, this.#urgent, this.#next] = [[], { first: [], fresh: [] }, 0];
  }

  take(): T | undefined {
    this.#urgentTurn = !this.#urgentTurn;
    while (this.#items.size > 0) {
      const { first, fresh } = this.#urgent;
      const key = (this.#urgentTurn ? (first.pop() ?? fresh.pop()) : undefined) ?? this.#oldest();
      const item = this.#items.get(key);
      if (item === undefined) continue;
      this.drop(key);
      return item;
    }
    return undefined;
  }

  #oldest(): string {
    if (this.#next > MOST_URGENT && this.#next > this.#arrivals.length / 2) {
      [this.#arrivals, this.#next] = [this.#arrivals.slice(this.#next), 0];
    }
    return this.#arrivals[this.#next++] ?? '';
  }
}
