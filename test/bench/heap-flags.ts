/** Node's flags for a heap limit in MiB. The chart's test holds the chart to them, so the figures apply to what it deploys. */
export const heapFlags = (heap: number) => [
  `--max-old-space-size=${heap}`,
  `--max-semi-space-size=${Math.min(64, Math.floor(heap / 24))}`,
];

export const DEFAULT_HEAP = 768;
