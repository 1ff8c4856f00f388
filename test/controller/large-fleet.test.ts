/** On the model, because these need more members than a machine can run, or a process that is short of time. */
import { expect, onTestFinished, test, vi } from 'vitest';
import { NAMESPACES } from '../../src/api/resources.js';
import { WaitingRoom } from '../../src/controller/waiting-room.js';
import { Lane } from '../../src/fleet/lane.js';
import { probe } from '../../src/fleet/probe.js';
import { Client } from '../../src/kube/client.js';
import { pause } from '../../src/kube/clock.js';
import { sum } from '../bench/measures.js';
import { Chance } from '../simulation/chance.js';
import { atVersion, NAMESPACE } from '../simulation/kinds.js';
import { MINUTE, SECOND, VirtualClock } from '../simulation/virtual-clock.js';
import { USER, World } from '../simulation/world.js';

const MEMBERS = 55;
const NAMES = Array.from({ length: 150 }, (_, index) => `team-${index}`);

const versionOf = (member, name) => member.get(NAMESPACES, { name }).metadata.labels.version;

/** A controller that is running, and a FederatedNamespace of each name that has yet to be synced. */
async function largeFleet() {
  const put = vi.spyOn(Lane.prototype, 'put');
  onTestFinished(() => put.mockRestore());
  const world = new World(1);
  const { host, members, clock } = world;
  while (members.length < MEMBERS) world.addMember(`member-${members.length}`);
  const controller = world.startController();
  await clock.advance(5 * SECOND);
  for (const name of NAMES) {
    host.create(NAMESPACES, { metadata: { name } }, USER);
    const spec = { placement: { clusterSelector: {} } };
    host.create(NAMESPACE.parent, { metadata: { namespace: name, name }, spec }, USER);
  }

  const edit = (name, version) =>
    host.patch(
      NAMESPACE.parent,
      { namespace: name, name },
      { spec: { template: atVersion(NAMESPACE, version) } },
      USER,
    );
  const versionsOf = (...names) => new Set(members.flatMap((member) => names.map((name) => versionOf(member, name))));
  const isReady = ({ metadata, status }) =>
    status.observedGeneration === metadata.generation && status.readyClusters === `${MEMBERS}/${MEMBERS}`;
  const areReady = () => host.list(NAMESPACE.parent).every(isReady);
  /** Resolves to the most orders that waited at once, for each member. */
  const settle = async (meanwhile = async () => {}) => {
    let deepest = 0;
    for (let waited = 0; waited < 2 * MINUTE && !areReady(); waited += 100) {
      await clock.advance(100);
      await meanwhile();
      deepest = Math.max(deepest, sum([...new Set(put.mock.contexts)].map(({ depth }) => depth)) / MEMBERS);
    }
    expect(areReady()).toBe(true);
    put.mockClear();
    return deepest;
  };
  return { world, controller, edit, versionsOf, settle };
}

/** For controllers that start from now on. */
function delayAnswers({ network, clock }: World, delayOf) {
  const transport = network.transport.bind(network);
  network.transport = (process, site) => ({
    close() {},
    send(request) {
      const { response, abort } = transport(process, site).send(request);
      const delay = (answer) => pause(clock, delayOf(site, request, answer)).then(() => answer);
      return { abort, response: response.then(delay) };
    },
  });
}

test('a burst in a large fleet keeps the lanes short, shows in their metric, and arrives whole', async () => {
  const { controller, edit, versionsOf, settle } = await largeFleet();
  const { metrics } = controller;
  let reported = 0;
  const scrape = async () => {
    metrics.sample();
    reported = Math.max(reported, ...(await metrics.laneDepth.get()).values.map(({ value }) => value));
  };
  expect(await settle(scrape)).toBeLessThan(80);
  for (const name of NAMES) edit(name, 2);
  expect(await settle(scrape)).toBeLessThan(80);

  expect(reported).toBeGreaterThan(120);
  expect(versionsOf(...NAMES)).toEqual(new Set(['2']));
});

test('a cold start keeps the lanes short though a few members open early, and an edit overtakes its backlog', async () => {
  const { world, edit, versionsOf, settle } = await largeFleet();
  await settle();
  world.stopController(world.processes[0]);
  await world.clock.advance(0);
  for (const name of NAMES) edit(name, 2);
  // The rest open together: while fewer than fifty are open, a parent's orders are too few to be held back.
  let restOpenAt;
  delayAnswers(world, (site, { method, path }, { text }) => {
    if (site === world.host) return 0;
    const isLastPage = /namespaces\?.*limit=/.test(path) && !JSON.parse(text).metadata.continue;
    if (!isLastPage || world.members.indexOf(site) < 5) return method === 'GET' ? 0 : 200;
    restOpenAt ??= world.clock.now() + 2 * SECOND;
    return Math.max(0, restOpenAt - world.clock.now());
  });

  const [edited, ...others] = NAMES;
  const behind = () => others.filter((name) => !versionOf(world.members.at(-1), name)).length;
  let [hasEdited, behindOnArrival] = [false, undefined];
  const editMidway = async () => {
    if (!hasEdited && behind() < others.length) hasEdited = !!edit(edited, 3);
    if ([...versionsOf(edited)].join() === '3') behindOnArrival ??= behind();
  };
  const deepest = await settle(editMidway);
  expect(deepest).toBeLessThan(80);
  expect(behindOnArrival).toBeGreaterThan(others.length / 2);
});

test('a parent waits only while all of its lanes are full, and gets room before a newcomer', async () => {
  const clock = new VirtualClock(new Chance('room'));
  const lanes = Array.from({ length: 50 }, () => ({ depth: 40, urgentDepth: 0 }));
  const admitted = [];
  const ask = (key, asked = lanes) => {
    if (!room.admits(key, { lanes: asked, isUrgent: false })) return;
    admitted.push(key);
    for (const lane of asked) lane.depth++;
  };
  const room = new WaitingRoom(clock, (key) => key === 'broken' || ask(key));
  for (const key of ['broken', 'first', 'second', 'third']) ask(key);
  ask('replacing', []);
  await clock.advance(SECOND);
  expect(admitted).toEqual(['replacing']);

  lanes[7].depth = 30;
  ask('newcomer');
  await clock.advance(SECOND);
  expect(admitted.slice(1)).toEqual(['first', 'second']);
  lanes[9].depth = 0;
  await clock.advance(SECOND);
  expect(admitted.slice(3)).toEqual(['third', 'newcomer']);
});

test('an urgent edit waits only behind its like', async () => {
  const clock = new VirtualClock(new Chance('room'));
  const lane = new Lane(clock, () => 0);
  const call = vi.fn();
  const room = new WaitingRoom(clock, call);
  const wish = { lanes: [lane], isUrgent: true };
  for (const name of NAMES) lane.put(`routine ${name}`, vi.fn());
  expect(room.admits('edit', wish)).toBe(true);

  for (const name of NAMES) lane.put(name, vi.fn(), 'first');
  expect(room.admits('edit', wish)).toBe(false);
  await clock.advance(SECOND);
  expect(call).not.toHaveBeenCalled();
  for (const name of NAMES) lane.drop(name);
  await clock.advance(SECOND);
  expect(call).toHaveBeenCalledWith('edit');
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
