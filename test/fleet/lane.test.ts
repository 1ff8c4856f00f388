import { setImmediate } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { Backlog } from '../../src/fleet/backlog.js';
import { Lane } from '../../src/fleet/lane.js';
import { laneWidth } from '../../src/fleet/demand.js';
import { LateWrites } from '../../src/fleet/late-writes.js';
import { Payloads } from '../../src/fleet/payloads.js';
import { CONNECTION_PACE, REQUEST_PACE } from '../../src/fleet/demand.js';
import { Turnstile } from '../../src/fleet/turnstile.js';
import { ApiError } from '../../src/kube/errors.js';
import { SharedReads } from '../../src/kube/shared-read.js';
import { Chance } from '../simulation/chance.js';
import { VirtualClock } from '../simulation/virtual-clock.js';

test('a backlog serves the newest urgent item and the oldest item in turn', () => {
  const backlog = new Backlog();
  for (const key of ['old1', 'old2', 'old3', 'dropped']) backlog.put(key, key, 'routine');
  for (const key of ['new1', 'new2', 'old3']) backlog.put(key, `urgent ${key}`, 'fresh');
  backlog.drop('dropped');
  const order = Array.from({ length: 6 }, () => backlog.take());
  expect(order).toEqual(['urgent old3', 'old1', 'urgent new2', 'old2', 'urgent new1', undefined]);
});

test('what stands out is not buried under newer fresh items', () => {
  const backlog = new Backlog();
  for (const [key, urgency] of Object.entries({ old: 'routine', single: 'first', burst: 'fresh' }))
    backlog.put(key, key, urgency);
  expect([backlog.take(), backlog.take(), backlog.take()]).toEqual(['single', 'old', 'burst']);
});

test('a lane is wider to a distant server, and narrower in a large fleet', () => {
  expect([laneWidth(1, 5), laneWidth(40, 5), laneWidth(300, 5)]).toEqual([12, 22, 32]);
  expect([laneWidth(80, 99), laneWidth(80, 1000)]).toEqual([4, 2]);
});

test('a lane waits out Retry-After, and is narrower afterwards', async ({ onTestFinished }) => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const after = (milliseconds, task) => {
    const timer = setTimeout(task, milliseconds);
    return () => clearTimeout(timer);
  };
  const lane = new Lane({ now: Date.now, after, random: () => 0 }, () => 8);
  lane.noteFailure(new ApiError(429, 'slow down', 3000));
  let started = 0;
  for (let i = 0; i < 20; i++) lane.put(String(i), () => new Promise(() => started++));
  await vi.advanceTimersByTimeAsync(2999);
  expect(started).toBe(0);
  await vi.advanceTimersByTimeAsync(1);
  expect(started).toBe(4);
});

test('large writes wait for room, which one stuck member cannot fill and many cannot keep', async () => {
  const clock = new VirtualClock(new Chance('payloads'));
  const payloads = new Payloads(clock);
  const started = [];
  const send = (member, bytes = 2 ** 20) =>
    void payloads.carry(member, bytes, () => new Promise(() => started.push(member.name)));
  const stuck = { name: 'stuck' };
  for (let i = 0; i < 50; i++) send(stuck);
  await clock.advance(1);
  expect(started).toHaveLength(4);
  for (let i = 0; i < 30; i++) send({ name: `member${i}` });
  send({ name: 'small' }, 1000);
  await clock.advance(4000);
  expect([started.length, started.includes('small')]).toEqual([33, true]);
  await clock.advance(1000);
  expect(started).toHaveLength(35);
});

test('lanes start only so many jobs in a turn, and jobs that hang keep none from starting', async () => {
  const turns = [];
  const clock = { now: () => 0, random: () => 0, after: (_, task) => (turns.push(task), () => {}) };
  const { pass } = new Turnstile(clock, REQUEST_PACE);
  let started = 0;
  for (let i = 0; i < 150; i++) new Lane(clock, () => 2, pass).put('key', () => new Promise(() => started++));
  const counts = [];
  for (; turns.length > 0; turns.shift()()) counts.push((await setImmediate(), started));
  expect(counts).toEqual([64, 128, 150]);
});

test('members connect ten at a time, however late the turns come', async () => {
  const turns = [];
  const clock = { now: () => 0, random: () => 0, after: (delay, task) => (turns.push({ delay, task }), () => {}) };
  const { pass } = new Turnstile(clock, CONNECTION_PACE);
  let connected = 0;
  for (let i = 0; i < 25; i++) void pass().then(() => connected++);
  const counts = [];
  for (; turns.length > 0; turns.shift().task()) counts.push([(await setImmediate(), connected), turns[0].delay]);
  expect(counts).toEqual([10, 20, 25].map((count) => [count, 100]));
});

test('the wait for a late write only counts while the member is reachable', () => {
  const late = new LateWrites();
  late.suspect('key');
  late.probed(true, 1000);
  expect([late.until('key'), late.until('other')]).toEqual([31_000, 0]);
  late.probed(false, 2000);
  late.probed(true, 100_000);
  expect(late.until('key')).toBe(130_000);
});

test('a shared read is never older than the call, and serves all who waited', async () => {
  let reads = 0;
  const shared = new SharedReads(async () => ++reads);
  expect(await Promise.all([shared.fresh(), shared.fresh(), shared.fresh()])).toEqual([1, 2, 2]);
  expect(await shared.fresh()).toBe(3);
});
