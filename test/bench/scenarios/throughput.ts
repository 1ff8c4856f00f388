/** Bursts and single edits beside the floor, which is measured first, on the same API servers. */
import { setTimeout as sleep } from 'node:timers/promises';
import type { Parent } from '../../../src/api/parent.js';
import type { LocalController } from '../../../src/sandbox/controller.js';
import { until } from '../../../src/sandbox/wait.js';
import { writesDuring } from '../../support/writes.js';
import { cpuSeconds, mebibytes, median, sum, timed, type Figures } from '../measures.js';
import type { Subject } from '../subject.js';
import type { Testbed } from '../testbed.js';

const DRIFT_SAMPLES = 5;
/** Long enough for a prompt status to land before anything polls for it. */
const STATUS_GRACE = 100;

export async function throughput(testbed: Testbed): Promise<Figures> {
  const { objects, samples } = testbed.options;
  const bare = await testbed.floor();
  const afterCalm = async <T>(action: () => Promise<T>) => (await bare.calm(), action());
  const shares: Figures = {};
  const accounted = async (name: string, action: () => Promise<number>, controller?: LocalController) => {
    const before = cpuByPart(testbed, controller);
    const time = await action();
    for (const [part, seconds] of Object.entries(cpuByPart(testbed, controller)))
      shares[`${name}: CPU per object in ${part}, ms`] = ((seconds - before[part]) * 1000) / objects;
    return time;
  };
  const floor = {
    create: await accounted('create, floor', () => bare.burst()),
    update: await afterCalm(() => accounted('update, floor', () => bare.burst())),
    edit: median(await afterCalm(() => bare.edits(samples))),
    delete: await afterCalm(() => accounted('delete, floor', () => bare.removeAll())),
  };

  const controller = await testbed.startFedsync();
  const subject = await testbed.federated();
  await subject.calm();
  const figures: Figures = {};
  const record = (name: keyof typeof floor, time: number) => {
    figures[`${name}: times the floor`] = time / floor[name];
    figures[`${name}: floor, ms`] = floor[name];
    figures[`${name}: fedsync, ms`] = time;
  };
  const phase = async (name: keyof typeof floor, action: () => Promise<number>) => {
    const writes = await writesDuring(testbed.fleet.clusters, async () => {
      record(name, await accounted(name, action, controller));
      await subject.calm();
      await untilStatusIsCurrent(testbed, subject);
    });
    if (name !== 'delete') figures[`${name}: last status after last copy, ms`] = statusLag(subject);
    figures[`${name}: writes per object, the user's included`] = sum(Object.values(writes)) / objects;
  };

  await phase('create', () => subject.burst());
  await phase('update', () => subject.burst());
  const lags: number[] = [];
  const edits = await subject.edits(samples, async (name) => {
    await untilStatusIsCurrent(testbed, subject, name);
    lags.push(statusLag(subject));
  });
  record('edit', median(edits));
  figures['edit: status after copies, ms'] = median(lags);
  figures['drift: a deleted copy is back, ms'] = median(await driftRepairs(testbed, subject));
  await subject.calm();
  await phase('delete', () => subject.removeAll());
  return { ...figures, 'peak memory, MiB': mebibytes(controller), ...shares };
}

/** Seconds so far. The clients are the controller and this process, which is the floor's client and the users. */
function cpuByPart({ fleet }: Testbed, controller?: LocalController) {
  const [host, ...members] = fleet.clusters.map(({ apiServer }) => cpuSeconds({ process: apiServer }));
  const { user, system } = process.cpuUsage();
  const clients = (user + system) / 1e6 + (controller ? cpuSeconds(controller) : 0);
  return { 'the host': host, 'the members': sum(members), 'the clients': clients };
}

function statusLag({ seen }: Subject) {
  return Math.max(0, seen.originals.changedAt - seen.copies.changedAt);
}

/** Of one parent, or of all. */
async function untilStatusIsCurrent({ fleet, parentResource }: Testbed, { namespace }: Subject, name?: string) {
  await sleep(STATUS_GRACE);
  const isCurrent = async () => {
    const fieldSelector = name && `metadata.name=${name}`;
    const parents = await fleet.host.client.list<Parent>(parentResource, { namespace, fieldSelector });
    return parents.every(({ metadata, status }) => status.observedGeneration === metadata.generation);
  };
  await until('the status is current', isCurrent, { interval: 1000 });
}

/** From the request that deletes the copy. */
async function driftRepairs(testbed: Testbed, subject: Subject) {
  const { copies } = subject.seen;
  const member = testbed.bare(testbed.fleet.members[0], subject.namespace);
  const all = copies.count();
  const times: number[] = [];
  for (const name of subject.names.slice(0, DRIFT_SAMPLES)) {
    await subject.calm();
    let went = false;
    const back = copies.when(() => (went ||= copies.count() < all) && copies.count() === all);
    times.push(await timed(() => Promise.all([member.delete(testbed.workload.resource, name), back])));
  }
  return times;
}
