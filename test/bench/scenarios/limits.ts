/** Parents at each limit and past it, on a real host, with the controller's heap capped. It is meant for 1,000 members. */
import { federatedResource } from '../../../src/api/catalog.js';
import type { Parent } from '../../../src/api/parent.js';
import { CONFIG_MAPS } from '../../../src/api/resources.js';
import * as limits from '../../../src/plan/limits.js';
import { until } from '../../../src/sandbox/wait.js';
import { mebibytes, timed, type Figures } from '../measures.js';
import { startSimulatedFleet } from '../simulated-fleet.js';
import type { Testbed } from '../testbed.js';

const PARENTS = federatedResource(CONFIG_MAPS);
const WAIT = { timeout: 120_000, interval: 50 };
const LONGEST_NAME = limits.MAX_NAME_CHARACTERS / limits.MAX_TARGETED;

const times = <T>(length: number, make: (index: number) => T) => Array.from({ length }, (_, index) => make(index));
const text = (bytes: number) => ({ data: { text: 'x'.repeat(bytes) } });
const add = (key: string, value: string) => ({ op: 'add', path: `/data/${key}`, value });
const forAll = (clusterOverrides: object[]) => ({ clusterSelector: {}, clusterOverrides });
const nested = (levels: number): object => (levels > 1 ? { a: nested(levels - 1) } : {});
const eachItsOwn = [forAll([add('member', '${cluster.name}')])];
const manyOverrides = (entries: number, operations: number) =>
  times(entries, () => forAll(times(operations, (operation) => add(`k${operation}`, 'v'))));

const { MAX_OVERRIDE_ENTRIES: ENTRIES, MAX_OVERRIDE_OPERATIONS: OPERATIONS } = limits;
const RENDERED = Math.floor((limits.MAX_RENDERED_MIB * 2 ** 20) / limits.MAX_TARGETED);

const ACCEPTED = {
  'a template of 1 MB': { template: text(1_000_000) },
  'the most bytes that differ': { template: text(RENDERED - 3000), overrides: eachItsOwn },
  'the most overrides': { template: text(1), overrides: manyOverrides(ENTRIES, OPERATIONS / ENTRIES) },
};
const REFUSED = {
  'too many bytes that differ': { template: text(1_000_000), overrides: eachItsOwn },
  'variables that swell': { template: text(1), overrides: [forAll([add('k', '${cluster.name}'.repeat(60_000))])] },
  'too many overrides': { template: text(1), overrides: manyOverrides(ENTRIES + 1, 1) },
  'too many operations': { template: text(1), overrides: manyOverrides(1, OPERATIONS + 1) },
  'too deep': { template: nested(900) },
};

export async function limited(testbed: Testbed): Promise<Figures> {
  const { fleet, federation } = testbed;
  const nameOf = (index: number) => `${index}`.padStart(LONGEST_NAME, 'simulated-');
  const { controller, spare } = await startSimulatedFleet(testbed, nameOf);
  const { namespace } = await testbed.federated();
  const host = testbed.bare(fleet.host, namespace);
  const figures: Figures = { 'memory with no parents, MiB': mebibytes(controller) };

  const outcome = async (what: string, spec: object, expected: 'Ready' | 'Stalled') => {
    const name = what.replaceAll(' ', '-').toLowerCase();
    await host.apply(PARENTS, name, { spec: { placement: { clusterSelector: {} }, ...spec } });
    const read = () => fleet.host.client.get<Parent>(PARENTS, { namespace, name });
    const holds = async () =>
      (await read()).status.conditions?.some(
        ({ type, status, message }) =>
          type === expected && status === 'True' && (type === 'Ready' || /limit/.test(message)),
      );
    const wait = { ...WAIT, interval: expected === 'Ready' ? 1000 : WAIT.interval, daemon: controller.process };
    figures[`${what}: ${expected} after, ms`] = await timed(() => until(`${what} is ${expected}`, holds, wait));
    figures[`${what}: size with ledger and status, kB`] = JSON.stringify(await read()).length / 1000;
    figures[`${what}: peak memory so far, MiB`] = mebibytes(controller);
  };
  for (const [what, spec] of Object.entries(REFUSED)) await outcome(what, spec, 'Stalled');
  for (const [what, spec] of Object.entries(ACCEPTED)) await outcome(what, spec, 'Ready');
  await federation.register(spare);
  await federation.untilReady(spare.name);
  await outcome('too many members', { template: text(1) }, 'Stalled');
  return figures;
}
