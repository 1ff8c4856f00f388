/** Clocks, statistics, and a process's use of the machine, which is read from Linux's /proc. */
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { LocalController } from '../../src/sandbox/controller.js';

/** By name, with the unit in the name. */
export type Figures = Record<string, number>;

const TICKS_PER_SECOND = 100;
const BUSY_LOAD = 0.25;

/** In milliseconds. */
export async function timed(action: () => Promise<unknown>) {
  const start = performance.now();
  await action();
  return performance.now() - start;
}

export function median(values: number[]) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[Math.floor((sorted.length - 1) / 2)] + sorted[Math.floor(sorted.length / 2)]) / 2;
}

export function sum(values: number[]) {
  return values.reduce((total, value) => total + value, 0);
}

export function cpuSeconds({ process: { pid } }: { process: { pid?: number } }) {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8')
    .replace(/^.*\) /, '')
    .split(' ');
  const [user, system] = fields.slice(11, 13).map(Number);
  return (user + system) / TICKS_PER_SECOND;
}

/** Resident memory: VmHWM is the peak, and VmRSS the present. */
export function mebibytes({ process: { pid } }: LocalController, field: 'VmHWM' | 'VmRSS' = 'VmHWM') {
  return Number(new RegExp(`${field}:\\s*(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) / 1024;
}

/** The share of a core that the controller uses over the next while. */
export async function load(controller: LocalController, milliseconds: number) {
  const before = cpuSeconds(controller);
  await sleep(milliseconds);
  return ((cpuSeconds(controller) - before) * 1000) / milliseconds;
}

/** The sum of a metric's series, or of those whose labels contain some text. */
export async function metric(controller: LocalController, name: string, labels = '') {
  const series = (await controller.metrics()).matchAll(new RegExp(`^${name}(\\{.*\\})? (\\S+)$`, 'gm'));
  return sum([...series].filter(([, text = '']) => text.includes(labels)).map(([, , value]) => Number(value)));
}

/** A settled controller writes nothing, so only its CPU shows when it has finished. */
export async function lastBusyMoment(controller: LocalController, { window, idleFor }, meanwhile = async () => {}) {
  const start = performance.now();
  let busyAt = start;
  while (performance.now() - busyAt < idleFor) {
    const [share] = await Promise.all([load(controller, window), meanwhile()]);
    if (share > BUSY_LOAD) busyAt = performance.now();
  }
  return busyAt - start;
}
