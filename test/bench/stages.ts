/** Splits the time of single changes into stages, from the controller's trace. */
import { existsSync, readFileSync } from 'node:fs';
import { median, sum, type Figures } from './measures.js';

/** One change to an object, from the user's request until the members show its result. */
export interface Span {
  name: string;
  began: number;
  ended: number;
}

/** In milliseconds, on a clock that all processes share. */
const instant = () => Number(process.hrtime.bigint()) / 1e6;

export async function spanOf(name: string, action: () => Promise<unknown>): Promise<Span> {
  const began = instant();
  await action();
  return { name, began, ended: instant() };
}

export const lengthOf = ({ began, ended }: Span) => ended - began;

export const medianLength = (spans: Span[]) => median(spans.map(lengthOf));

/** Means, since those add up. Empty if there is no trace. */
export function stagesOf(title: string, spans: Span[], traceFile: string): Figures {
  if (spans.length === 0 || !existsSync(traceFile)) return {};
  const notes = readFileSync(traceFile, 'utf8')
    .split('\n')
    .map((line) => line.split(' '));
  const splits = spans.map(({ name, began, ended }) => {
    const timesOf = (what: string) =>
      notes
        .filter((note) => note[0] === what && note[1] === name)
        .map((note) => Number(note[2]))
        .filter((at) => began < at && at < ended);
    const sent = timesOf('sent').at(-1);
    // A change that only a list shows is planned as soon as the list ends.
    const heard = timesOf('heard').at(0) ?? sent;
    return [heard - began, sent - heard, ended - sent];
  });
  const stages = ['until the controller hears', 'until it has sent the last copy', 'until the members show it'];
  const mean = (index: number) => sum(splits.map((split) => split[index])) / splits.length;
  return Object.fromEntries(stages.map((stage, index) => [`${title}: ${stage}, ms`, mean(index)]));
}
