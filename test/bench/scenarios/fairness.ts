/** Edits of one object while the controller works through all the others. */
import { setTimeout as sleep } from 'node:timers/promises';
import type { LocalController } from '../../../src/sandbox/controller.js';
import type { Access } from '../../../src/sandbox/kubeconfig.js';
import { mebibytes, type Figures } from '../measures.js';
import { startSimulatedFleet } from '../simulated-fleet.js';
import { lengthOf, medianLength, stagesOf, type Span } from '../stages.js';
import type { Subject } from '../subject.js';
import type { Testbed } from '../testbed.js';

/** Edits do not wait for each other, so a slow one hides none. Each has an object to itself. */
const URGENT = Array.from({ length: 40 }, (_, index) => `urgent-${index}`);
const PAUSE = 250;
const PROMPT = 250;

export async function fairness(testbed: Testbed): Promise<Figures> {
  const controller = await testbed.startFedsync();
  return editsUnderLoad(testbed, controller, await testbed.federated(), testbed.fleet.members);
}

/** From fifty members on, a backlog waits outside the lanes. */
export async function fairnessAtScale(testbed: Testbed): Promise<Figures> {
  const { controller, members } = await startSimulatedFleet(testbed);
  return editsUnderLoad(testbed, controller, await testbed.federated(members), members);
}

async function editsUnderLoad(testbed: Testbed, controller: LocalController, subject: Subject, members: Access[]) {
  for (const name of URGENT) await subject.edit(name);
  await subject.calm();
  const burst = await editsDuring(subject, subject.send());
  await subject.calm();

  // Suspended members build up a backlog that is all there when the edits begin.
  const suspendAll = (suspend) =>
    Promise.all(members.map((member) => testbed.federation.register(member, { spec: { suspend } })));
  await suspendAll(true);
  const held = await subject.send();
  await subject.calm();
  await suspendAll(false);
  const backlog = await editsDuring(subject, subject.arrival(held));
  await subject.calm();

  const peak = mebibytes(controller);
  await controller.stop();
  const revision = await subject.send();
  await controller.start();
  const coldStart = await editsDuring(subject, subject.arrival(revision));
  return {
    ...summary('while the burst is being sent', burst, testbed),
    ...summary('backlog', backlog, testbed),
    'peak memory, MiB': peak,
    ...summary('cold start', coldStart, testbed),
    'cold start: peak memory, MiB': mebibytes(controller),
  };
}

async function editsDuring(subject: Subject, work: Promise<unknown>) {
  let busy = true;
  const edit = async () => {
    const edits: Promise<Span>[] = [];
    do {
      await edits.at(-URGENT.length);
      edits.push(subject.edit(URGENT[edits.length % URGENT.length]));
      await sleep(PAUSE);
    } while (busy);
    return Promise.all(edits);
  };
  const [spans] = await Promise.all([edit(), work.finally(() => (busy = false))]);
  return spans;
}

function summary(name: string, spans: Span[], { traceFile }: Testbed): Figures {
  const late = spans.filter((span) => lengthOf(span) > PROMPT);
  return {
    [`${name}: first edit, ms`]: lengthOf(spans[0]),
    [`${name}: median edit, ms`]: medianLength(spans),
    [`${name}: slowest edit, ms`]: Math.max(...spans.map(lengthOf)),
    [`${name}: percent within ${PROMPT} ms`]: 100 - (100 * late.length) / spans.length,
    [`${name}: edits timed`]: spans.length,
    ...stagesOf(name, spans, traceFile),
    ...stagesOf(`${name}, the late ones`, late, traceFile),
  };
}
