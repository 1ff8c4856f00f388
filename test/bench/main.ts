/** `npm run bench`. Figures go to standard output, and progress to standard error. */
import { availableParallelism, cpus } from 'node:os';
import { median, type Figures } from './measures.js';
import { parseOptions } from './options.js';
import { distance } from './scenarios/distance.js';
import { events } from './scenarios/events.js';
import { fairness, fairnessAtScale } from './scenarios/fairness.js';
import { isolation } from './scenarios/isolation.js';
import { limited } from './scenarios/limits.js';
import { restart } from './scenarios/restart.js';
import { scale } from './scenarios/scale.js';
import { throughput } from './scenarios/throughput.js';
import { Testbed } from './testbed.js';

const SCENARIOS = {
  throughput: { measure: throughput, summary: 'creates, updates, edits and deletes, beside a bare client' },
  distance: { measure: distance, summary: 'the same with a delay to every member, beside none' },
  isolation: { measure: isolation, summary: 'the other members while one is slow, answers 429 or is frozen' },
  fairness: { measure: fairness, summary: 'one edit during a backlog and during a cold start' },
  crowd: { measure: fairnessAtScale, summary: 'the same with simulated members', simulated: true },
  restart: { measure: restart, summary: 'a restart with every copy in place, and a handover to a standby' },
  events: { measure: events, summary: 'what it costs when one member joins, is relabelled, goes down and returns' },
  limits: { measure: limited, summary: 'parents at each limit and past it; give it --members 1000', simulated: true },
  scale: { measure: scale, summary: 'CPU and memory with simulated members', simulated: true },
};

const { scenario, options } = parseOptions(SCENARIOS);
const { measure, simulated } = SCENARIOS[scenario];
const { kind, objects, members, size } = options;
const title = `${scenario}: ${objects} ${kind}s of ${size} bytes in ${members} ${simulated ? 'simulated ' : ''}members`;
const machine = `${availableParallelism()} cores of ${cpus()[0]?.model}, Node ${process.versions.node}`;

const runs: Figures[] = [];
while (runs.length < options.runs) {
  console.error(`run ${runs.length + 1} of ${options.runs}`);
  const testbed = await Testbed.start(options, simulated ? 0 : members);
  try {
    runs.push(await measure(testbed));
  } catch (error) {
    for (const { log } of testbed.federation.controllers) console.error(log.split('\n').slice(-20).join('\n'));
    throw error;
  } finally {
    await testbed.stop();
  }
}

const names = [...new Set(runs.flatMap(Object.keys))];
const medians = Object.fromEntries(names.map((name) => [name, median(runs.flatMap((run) => run[name] ?? []))]));
if (options.json) {
  console.log(JSON.stringify({ title, machine, options, medians, runs }, null, 2));
} else {
  const width = Math.max(...names.map((name) => name.length));
  const shown = (value?: number) => String(value === undefined ? '' : Number(value.toPrecision(3))).padStart(9);
  console.log(`${title}\n${machine}\n\n${''.padEnd(width)}   median  |  each run`);
  for (const name of names) {
    console.log(`${name.padEnd(width)}${shown(medians[name])}  |${runs.map((run) => shown(run[name])).join('')}`);
  }
}
