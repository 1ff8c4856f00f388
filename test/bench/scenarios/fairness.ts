/** Edits of one object while the controller works through all the others. */
import { setTimeout as sleep } from 'node:timers/promises';
import { median, type Figures } from '../measures.js';
import type { Subject } from '../subject.js';
import type { Testbed } from '../testbed.js';

/** Edits do not wait for each other, so a slow one hides none. Each has an object to itself. */
const URGENT = Array.from({ length: 40 }, (_, index) => `urgent-${index}`);
const PAUSE = 250;
const PROMPT = 250;

export async function fairness(testbed: Testbed): Promise<Figures> {
  const controller = await testbed.startFedsync();
  const subject = await testbed.federated();
  for (const name of URGENT) await subject.edit(name);
  await subject.calm();
  const burst = await editsDuring('while the burst is being sent', subject, subject.burst());
  await subject.calm();

  // Suspended members build up a backlog that is all there when the edits begin.
  const { federation, fleet } = testbed;
  const suspendAll = (suspend) =>
    Promise.all(fleet.members.map((member) => federation.register(member, { spec: { suspend } })));
  await suspendAll(true);
  const held = await subject.send();
  await subject.calm();
  await suspendAll(false);
  const backlog = await editsDuring('backlog', subject, subject.arrival(held));
  await subject.calm();

  await controller.stop();
  const revision = await subject.send();
  await controller.start();
  return { ...burst, ...backlog, ...(await editsDuring('cold start', subject, subject.arrival(revision))) };
}

async function editsDuring(name: string, subject: Subject, work: Promise<unknown>): Promise<Figures> {
  let busy = true;
  const edit = async () => {
    const edits: Promise<number>[] = [];
    do {
      await edits.at(-URGENT.length);
      edits.push(subject.edit(URGENT[edits.length % URGENT.length]));
      await sleep(PAUSE);
    } while (busy);
    return Promise.all(edits);
  };
  const [times] = await Promise.all([edit(), work.finally(() => (busy = false))]);
  return {
    [`${name}: first edit, ms`]: times[0],
    [`${name}: median edit, ms`]: median(times),
    [`${name}: slowest edit, ms`]: Math.max(...times),
    [`${name}: percent within ${PROMPT} ms`]: (100 * times.filter((time) => time <= PROMPT).length) / times.length,
    [`${name}: edits timed`]: times.length,
  };
}
