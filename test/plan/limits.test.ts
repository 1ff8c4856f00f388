import { expect, test } from 'vitest';
import { digest } from '../../src/api/digest.js';
import { plan } from '../../src/plan/plan.js';
import { copyFrom, NOW, parentOf, rendered, siteOf, situationOf } from './world.js';

const sitesOf = (count, nameLength, site = () => ({})) =>
  Array.from({ length: count }, (_, i) => siteOf(String(i).padStart(nameLength, 'cluster-'), site()));
const planFor = (spec, sites) => plan(situationOf({ parent: parentOf({ spec }), sites }));
const textOf = (bytes) => ({ data: { text: 'x'.repeat(bytes) } });
const forAll = (...clusterOverrides) => [{ clusterSelector: {}, clusterOverrides }];
const add = (key, value) => ({ op: 'add', path: `/data/${key}`, value });

test('the ledger and status of the largest fleet, with the longest names and messages, fit in one object', () => {
  const failure = {
    of: `apply ${copyFrom().hash}`,
    status: 'UpdateFailed',
    message: 'x'.repeat(5000),
    retryAt: NOW + 1,
  };
  const failing = () => ({ copy: copyFrom(undefined, { hash: 'old', uid: crypto.randomUUID() }), failure });
  const { host, status } = planFor({}, sitesOf(1000, 100, failing));
  expect(status.clusters.filter((entry) => entry.status === 'UpdateFailed')).toHaveLength(1000);
  expect(JSON.stringify(host).length).toBeLessThan(102_000);
  expect(JSON.stringify(status).length).toBeLessThan(300_000);
});

test.each([
  ['members', {}, sitesOf(1001, 10), '1001 members, and the limit is 1000'],
  ['names', {}, sitesOf(500, 201), '100500 characters, and the limit is 100000'],
  [
    'copies that differ',
    { template: textOf(2 ** 20), overrides: forAll(add('member', '${cluster.name}')) },
    sitesOf(128, 10),
    'the limit of 128 MiB',
  ],
  [
    'variables',
    { overrides: forAll(add('k', '${cluster.name}'.repeat(50_000))) },
    sitesOf(30, 100),
    'the limit of 128 MiB',
  ],
])('a parent past the limit on %s is refused, and nothing is written', (_, spec, sites, cause) => {
  const { copies, status } = planFor(spec, sites);
  expect(copies).toEqual([]);
  expect(status.conditions.find(({ type }) => type === 'Stalled').message).toContain(cause);
});

test('with maxClusters, the limit on names counts the chosen members', () => {
  const sites = [...sitesOf(400, 253), ...sitesOf(400, 10)];
  const { copies } = planFor({ placement: { clusterSelector: {}, maxClusters: 400 } }, sites);
  expect(copies).toHaveLength(400);
});

test('copies that are alike count once', () => {
  const { copies } = planFor({ template: textOf(2 ** 20), overrides: forAll(add('k', 'v')) }, sitesOf(1000, 10));
  expect(copies).toHaveLength(1000);
  expect(new Set(copies.map(({ desired }) => desired.object)).size).toBe(1);
});

test('copies that differ are not all kept, and each is built again as it was hashed', () => {
  const spec = { template: textOf(2 ** 20), overrides: forAll(add('member', '${cluster.name}')) };
  const [first, ...rest] = planFor(spec, sitesOf(20, 10)).copies.map(({ desired }) => desired);
  const { object } = first;
  for (const desired of rest) expect(digest(desired.object)).toBe(desired.hash);
  expect(first.object === object).toBe(false);
  expect(digest(first.object)).toBe(first.hash);
});

test('many operations on one map leave the template alone', () => {
  const keys = Array.from({ length: 10_000 }, (_, i) => `key-${i}`);
  const template = { data: Object.freeze(Object.fromEntries(keys.map((key) => [key, 'old']))) };
  const desired = rendered({ template, overrides: forAll(...keys.map((key) => add(key, '${cluster.name}'))) });
  expect(new Set(Object.values(desired.object.data))).toEqual(new Set(['a']));
});
