/** Tells a single edit from a burst, among the parents of one type. */
import { LRUCache } from 'lru-cache';
import type { Parent } from '../api/parent.js';

/** An edit overtakes backlogs while it is this recent, or one of its type's latest few. More in that time are a burst. */
export const FRESH = { milliseconds: 500, edits: 16 };

export interface Edit {
  at: number;
  /** Counts the type's edits. */
  number: number;
  /** Few others came with it. */
  isLone: boolean;
  /** Few like it came with it: any burst is in another namespace, or creates where this changes. */
  standsOut: boolean;
}

export class Edits {
  count = 0;
  /** Leaky buckets. */
  readonly #levels = new LRUCache<string, { level: number; at: number }>({ max: 200 });

  note({ metadata }: Parent, at: number): Edit {
    const sort = metadata.deletionTimestamp ? 'delete' : metadata.generation === 1 ? 'create' : 'change';
    return {
      at,
      number: ++this.count,
      isLone: this.#isRare('all', at),
      standsOut: this.#isRare(`${sort} ${metadata.namespace}`, at),
    };
  }

  #isRare(bucket: string, now: number): boolean {
    const { level, at } = this.#levels.get(bucket) ?? { level: 0, at: now };
    const left = Math.max(0, level - ((now - at) * FRESH.edits) / FRESH.milliseconds);
    this.#levels.set(bucket, { level: Math.min(left + 1, 2 * FRESH.edits), at: now });
    return left < FRESH.edits;
  }
}
