/** Bursts and single edits beside the floor, which is measured first, on the same API servers. */
import { setTimeout as sleep } from 'node:timers/promises';
import type { Parent } from '../../../src/api/parent.js';
import type { LocalController } from '../../../src/sandbox/controller.js';
import { until } from '../../../src/sandbox/wait.js';
import { writesDuring } from '../../support/writes.js';
import { cpuSeconds, mebibytes, median, sum, type Figures } from '../measures.js';
import { medianLength, spanOf, stagesOf, type Span } from '../stages.js';
import type { Subject } from '../subject.js';
import type { Testbed } from '../testbed.js';

const DRIFT_SAMPLES = 9;
/** Long enough for a prompt status to land before anything polls for it. */
const STATUS_GRACE = 100;

export async function throughput(testbed: Testbed): Promise<Figures> {
  const { objects, samples } = testbed.options;
  const shares: Figures = {};
  const accounted = async <T>(name: string, action: () => Promise<T>, controller?: LocalController) => {
    const before = cpuByPart(testbed, controller);
    const result = await action();
    for (const [part, seconds] of Object.entries(cpuByPart(testbed, controller)))
      shares[`${name}: CPU per object in ${part}, ms`] = ((seconds - before[part]) * 1000) / objects;
    return result;
  };
  const byHand = async (title: string, bare: Subject) => {
    const afterCalm = async <T>(action: () => Promise<T>) => (await bare.calm(), action());
    return {
      create: await afterCalm(() => accounted(`create, ${title}`, () => bare.burst())),
      update: await afterCalm(() => accounted(`update, ${title}`, () => bare.burst())),
      edit: medianLength(await afterCalm(() => bare.edits(samples))),
      drift: medianLength(await driftRepairs(testbed, bare, { byHand: true })),
      delete: await afterCalm(() => accounted(`delete, ${title}`, () => bare.removeAll())),
    };
  };
  const floor = await byHand('floor', await testbed.floor());
  const bound = testbed.options.bound && (await byHand('bound', await testbed.bound()));

  const controller = await testbed.startFedsync();
  const subject = await testbed.federated();
  await subject.calm();
  const figures: Figures = {};
  const record = (name: keyof typeof floor, time: number) => {
    figures[`${name}: times the floor`] = time / floor[name];
    if (bound) figures[`${name}: the bound, times the floor`] = bound[name] / floor[name];
    figures[`${name}: floor, ms`] = floor[name];
    figures[`${name}: fedsync, ms`] = time;
  };
  const phase = async (name: keyof typeof floor, action: () => Promise<number>) => {
    const writes = await writesDuring(testbed.fleet.clusters, async () => {
      record(name, await accounted(name, action, controller));
      await (name === 'delete' ? subject.calm() : accounted(`${name}, statuses`, () => subject.calm(), controller));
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
  record('edit', medianLength(edits));
  figures['edit: status after copies, ms'] = median(lags);
  const repairs = await driftRepairs(testbed, subject);
  record('drift', medianLength(repairs));
  await subject.calm();
  await phase('delete', () => subject.removeAll());
  const stages = { ...stagesOf('edit', edits, testbed.traceFile), ...stagesOf('drift', repairs, testbed.traceFile) };
  return { ...figures, 'peak memory, MiB': mebibytes(controller), ...shares, ...stages };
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

/** From the request that deletes a copy until it is back. The floor puts it back itself, as soon as it has its answer. */
async function driftRepairs(testbed: Testbed, subject: Subject, { byHand = false } = {}) {
  const { resource, template } = testbed.workload;
  const { copies } = subject.seen;
  const member = testbed.bare(testbed.fleet.members[0], subject.namespace);
  const all = copies.count();
  const spans: Span[] = [];
  for (const name of subject.names.slice(0, DRIFT_SAMPLES)) {
    await subject.calm();
    let went = false;
    const back = copies.when(() => (went ||= copies.count() < all) && copies.count() === all);
    const disturb = async () => {
      await member.delete(resource, name);
      if (byHand) await member.apply(resource, name, template(name, 'repaired'));
    };
    spans.push(await spanOf(name, () => Promise.all([disturb(), back])));
  }
  return spans;
}
