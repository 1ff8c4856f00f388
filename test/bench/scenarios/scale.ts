/** A real host with many simulated members. Their speed says nothing, so only the controller's own costs are given. */
import { setTimeout as sleep } from 'node:timers/promises';
import type { LocalController } from '../../../src/sandbox/controller.js';
import { until } from '../../../src/sandbox/wait.js';
import { cpuSeconds, lastBusyMoment, load, mebibytes, median, metric, type Figures } from '../measures.js';
import { startSimulatedFleet } from '../simulated-fleet.js';
import type { Subject } from '../subject.js';
import { COLLECT_GARBAGE, type Testbed } from '../testbed.js';

const LONGEST_BURST = 7_200_000;
/** Two periods of the health check. */
const IDLE_TIME = 20_000;
const CHURN_PARTS = 6;

export async function scale(testbed: Testbed): Promise<Figures> {
  const { options } = testbed;
  const copies = options.objects * options.members;
  const { controller, daemon, tally } = await startSimulatedFleet(testbed);
  const subject = await testbed.federated();

  const cpuPerCopy = async () => {
    const before = cpuSeconds(controller);
    const revision = await subject.send();
    const hasArrived = async () => !controller.process.running || (await tally())[revision] === copies;
    await until('every copy has arrived', hasArrived, { daemon, timeout: LONGEST_BURST, interval: 250 });
    if (!controller.process.running) throw new Error('the controller exited');
    await subject.calm();
    return ((cpuSeconds(controller) - before) * 1000) / copies;
  };
  const figures: Figures = {
    'create: controller CPU per copy, ms': await cpuPerCopy(),
    'update: controller CPU per copy, ms': await cpuPerCopy(),
    'failed requests to members': await metric(controller, 'fedsync_member_errors_total'),
    'times that the lease was lost': controller.log.split('no longer leading').length - 1,
    'peak memory, MiB': mebibytes(controller),
    'idle: percent of a core': 100 * (await load(controller, IDLE_TIME)),
    'live heap, MiB': await liveHeap(controller),
  };
  if (options.churn === 0) return { ...figures, ...(await restart(controller)) };

  const start = performance.now();
  let rounds = 0;
  for (let part = 1; part <= CHURN_PARTS; part++) {
    const heaps: number[] = [];
    do {
      await replaceObjects(subject, ++rounds);
      await cpuPerCopy();
      await cpuPerCopy();
      heaps.push(await liveHeap(controller));
    } while (performance.now() - start < (options.churn * 1000 * part) / CHURN_PARTS);
    figures[`churn: live heap in part ${part} of ${CHURN_PARTS}, MiB`] = median(heaps);
  }
  return { ...figures, 'churn: copies created, updated and deleted': rounds * copies };
}

async function restart(controller: LocalController): Promise<Figures> {
  await controller.restart();
  const settled = await lastBusyMoment(controller, { window: 2000, idleFor: 6000 });
  return {
    'restart: until its CPU is idle, ms': settled,
    'restart: members found unready': controller.process.log.split('a member is unready').length - 1,
    'restart: peak memory, MiB': mebibytes(controller),
  };
}

/** New names each time, so that whatever is kept for a name that has gone adds up. */
async function replaceObjects(subject: Subject, round: number) {
  await subject.removeAll();
  subject.names.forEach((_, index) => (subject.names[index] = `item-${round}-${index}`));
}

async function liveHeap(controller: LocalController) {
  controller.signal(COLLECT_GARBAGE);
  await sleep(500);
  return (await metric(controller, 'nodejs_heap_size_used_bytes')) / 2 ** 20;
}
