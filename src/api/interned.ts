import { LRUCache } from 'lru-cache';

/** Remembers a pure function's results for the texts that it saw last, so that equal texts share one result. */
export function interned<T extends NonNullable<unknown>>(compute: (text: string) => T): (text: string) => T {
  const results = new LRUCache<string, T>({ maxSize: 2_000_000, sizeCalculation: (_, text) => text.length + 100 });
  return (text) => {
    let result = results.get(text);
    if (result === undefined) results.set(text, (result = compute(text)));
    return result;
  };
}
