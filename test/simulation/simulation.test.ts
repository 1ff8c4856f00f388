import { afterEach, describe, expect, test, vi } from 'vitest';
import { LEDGER } from '../../src/api/names.js';
import { hasFinalizer } from '../../src/plan/ledger.js';
import type { Plan, Situation } from '../../src/plan/situation.js';
import { REQUEST_FAULTS } from './network.js';
import { simulate } from './run.js';
import { STEP_NAMES } from './scenario.js';

type Sabotage = (plan: Plan, situation: Situation) => Plan;
const rig = vi.hoisted(() => ({ sabotage: undefined as Sabotage | undefined }));

// Every decision of the controller passes through this one function, so a safeguard can be cut out of its answers.
vi.mock('../../src/plan/plan.js', async (original) => {
  const { plan } = await original<typeof import('../../src/plan/plan.js')>();
  return {
    plan(situation: Situation) {
      const decided = plan(situation);
      return rig.sabotage?.({ ...decided, status: decided.status }, situation) ?? decided;
    },
  };
});
afterEach(() => (rig.sabotage = undefined));

const QUICK_SEEDS = 40;
const seeds = (count: number) => Array.from({ length: count }, (_, index) => index + 1);

test('the first seeds are clean, up to where every step and fault has taken place', async () => {
  const unseen = new Set([...STEP_NAMES, ...REQUEST_FAULTS]);
  for (const seed of seeds(1000)) {
    if (seed > QUICK_SEEDS && unseen.size === 0) break;
    const { failure, events } = await simulate(seed);
    expect(failure, `npm run simulate -- --seed ${seed}`).toBeUndefined();
    for (const event of events) unseen.delete(event);
  }
  expect([...unseen]).toEqual([]);
});

test('a seed replays exactly, with or without its trace', async () => {
  for (const seed of seeds(2)) {
    const [first, second] = [[], []];
    const outcome = await simulate(seed, (line) => first.push(line));
    expect(await simulate(seed)).toEqual(outcome);
    await simulate(seed, (line) => second.push(line));
    expect(first.length).toBeGreaterThan(100);
    expect(second).toEqual(first);
  }
});

const withoutLedger: Sabotage = (plan, { parent }) => ({
  ...plan,
  copies: plan.copies.map((action) => (action.do === 'apply' ? { ...action, recorded: hasFinalizer(parent) } : action)),
  host: plan.host.flatMap((action) => {
    if (action.do !== 'record') return action;
    const { finalizers, annotations: { [LEDGER]: _, ...annotations } = {} } = action.metadata;
    return finalizers || Object.keys(annotations).length > 0
      ? { ...action, metadata: { finalizers, annotations } }
      : [];
  }),
});

const withoutPreconditions: Sabotage = (plan) => {
  const options = { preconditions: { uid: undefined, resourceVersion: undefined } };
  return { ...plan, copies: plan.copies.map((action) => (action.do === 'delete' ? { ...action, options } : action)) };
};

const withoutPendingRemovals: Sabotage = (plan) => ({
  ...plan,
  host: plan.host.filter((action) => action.do !== 'owe'),
});

const withoutConfirmation: Sabotage = (plan) => ({
  ...plan,
  copies: plan.copies.map((action) => ({ ...action, confirm: false })),
});

describe('the simulation catches a controller', () => {
  test.each([
    ['that writes no ledger', withoutLedger, /^a copy has leaked/],
    [
      'whose deletes have no preconditions',
      withoutPreconditions,
      /^deleted a (foreign object|copy that is still wanted)/,
    ],
    ['that trusts its caches when it deletes', withoutConfirmation, /^deleted a copy that is still wanted/],
    ['that writes no PendingRemoval', withoutPendingRemovals, /^a copy has leaked/],
  ])('%s', async (_, sabotage, harm) => {
    rig.sabotage = sabotage;
    let caught;
    for (const seed of seeds(1000)) {
      caught = await simulate(seed);
      if (harm.test(caught.failure ?? '')) break;
    }
    expect(caught.failure).toMatch(harm);

    rig.sabotage = undefined;
    expect((await simulate(caught.seed)).failure).toBeUndefined();
  });
});
