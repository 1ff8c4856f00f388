/** On the model, because these need more members than a machine can run, or a process that is short of time. */
import { expect, test, vi } from 'vitest';
import { NAMESPACES } from '../../src/api/resources.js';
import { WaitingRoom } from '../../src/controller/waiting-room.js';
import { Lane } from '../../src/fleet/lane.js';
import { probe } from '../../src/fleet/probe.js';
import { Client } from '../../src/kube/client.js';
import { median } from '../bench/measures.js';
import { Chance } from '../simulation/chance.js';
import { atVersion, NAMESPACE } from '../simulation/kinds.js';
import { MINUTE, SECOND, VirtualClock } from '../simulation/virtual-clock.js';
import { USER, World } from '../simulation/world.js';

test('a burst in a large fleet keeps the lanes short, shows in their metric, and arrives whole', async ({
  onTestFinished,
}) => {
  const put = vi.spyOn(Lane.prototype, 'put');
  onTestFinished(() => put.mockRestore());
  const world = new World(1);
  const { host, members, clock } = world;
  while (members.length < 50) world.addMember(`member-${members.length}`);
  const { metrics } = world.startController();
  await clock.advance(5 * SECOND);

  const names = Array.from({ length: 150 }, (_, index) => `team-${index}`);
  for (const name of names) {
    host.create(NAMESPACES, { metadata: { name } }, USER);
    const spec = { placement: { clusterSelector: {} } };
    host.create(NAMESPACE.parent, { metadata: { namespace: name, name }, spec }, USER);
  }
  const isReady = ({ metadata, status }) =>
    status.observedGeneration === metadata.generation && status.readyClusters === '50/50';
  const areReady = () => host.list(NAMESPACE.parent).every(isReady);
  let [deepest, reported] = [0, 0];
  const settle = async () => {
    for (let waited = 0; waited < MINUTE && !areReady(); waited += 100) {
      await clock.advance(100);
      metrics.sample();
      reported = Math.max(reported, ...(await metrics.laneDepth.get()).values.map(({ value }) => value));
      const lanes = new Set(put.mock.contexts);
      deepest = Math.max(deepest, median([...lanes].map(({ depth }) => depth)));
    }
    expect(areReady()).toBe(true);
  };
  await settle();
  const template = atVersion(NAMESPACE, 2);
  for (const name of names) host.patch(NAMESPACE.parent, { namespace: name, name }, { spec: { template } }, USER);
  await settle();

  expect(reported).toBeGreaterThan(120);
  expect(deepest).toBeLessThan(80);
  const versions = members.flatMap((member) =>
    names.map((name) => member.get(NAMESPACES, { name }).metadata.labels.version),
  );
  expect(new Set(versions)).toEqual(new Set(['2']));
});

test('a parent waits only while all of its lanes are full, and gets room before a newcomer', async () => {
  const clock = new VirtualClock(new Chance('room'));
  const lanes = Array.from({ length: 50 }, () => ({ depth: 40 }));
  const admitted = [];
  const ask = (key, asked = lanes) => {
    if (!room.admits(key, asked, key === 'urgent')) return;
    admitted.push(key);
    for (const lane of asked) lane.depth++;
  };
  const room = new WaitingRoom(clock, (key) => key === 'broken' || ask(key));
  for (const key of ['broken', 'first', 'second', 'third', 'urgent']) ask(key);
  ask('narrow', lanes.slice(0, 5));
  await clock.advance(SECOND);
  expect(admitted).toEqual(['urgent', 'narrow']);

  lanes[7].depth = 30;
  ask('newcomer');
  await clock.advance(SECOND);
  expect(admitted.slice(2)).toEqual(['first', 'second']);
  lanes[9].depth = 0;
  await clock.advance(SECOND);
  expect(admitted.slice(4)).toEqual(['third', 'newcomer']);
});

test.each([
  [0, 'ClusterNotReachable'],
  [2 * SECOND, 'ClusterReady'],
])('with turns that are %i ms late, an answer that is read after 5 s gives %s', async (lateness, reason) => {
  const clock = new VirtualClock(new Chance('probe'));
  const late = { now: () => clock.now(), random: () => 0, after: (delay, task) => clock.after(delay + lateness, task) };
  const response = new Promise((resolve) => clock.after(5 * SECOND, () => resolve({ status: 200, text: 'ok' })));
  const client = new Client({ send: () => ({ response, abort() {} }), close() {} }, { clock: late });
  const finding = probe(client, 3 * SECOND, false);
  await clock.advance(MINUTE);
  expect((await finding).reason).toBe(reason);
});
