/** Left alone, V8 lets the heap grow to four times what is in use before it collects. */
import { getHeapStatistics, setFlagsFromString } from 'node:v8';

const GROWTH_PERCENT = 50;
/** With less room than this, a small heap is collected so often that it takes a tenth of the CPU. */
const LEAST_GROWTH = 40 * 2 ** 20;
const REVIEW_PERIOD = 1000;

export function restrainHeapGrowth(): void {
  const review = (): void => {
    const percent = Math.max(GROWTH_PERCENT, (100 * LEAST_GROWTH) / getHeapStatistics().used_heap_size);
    setFlagsFromString(`--heap-growing-percent=${Math.round(percent)}`);
  };
  review();
  setInterval(review, REVIEW_PERIOD).unref();
}
