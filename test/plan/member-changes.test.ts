import { describe, expect, test } from 'vitest';
import { concernedBy } from '../../src/plan/concern.js';
import { awaitsWeighing } from '../../src/plan/holds.js';
import { plan } from '../../src/plan/plan.js';
import { actionsOf, CHECKED, copyFrom, labelled, only, parentOf, siteOf, situationOf } from './world.js';

const EU = { region: 'eu' };
const inputOf = (spec, ledger?) => situationOf({ parent: parentOf({ spec, ledger }) });
const memberOf = (labels, member = {}) => siteOf('a', { labels, member }).member;

test.each([
  ['that stays selected', { placement: labelled(EU) }, 'a', false],
  ['that is placed elsewhere', { placement: only('b') }, 'b', false],
  ['that it brings in', { placement: labelled({ tier: 'web' }) }, undefined, true],
  ['whose overrides may read it', { overrides: [] }, 'a', true],
  ['whose stages may read it', { rollout: { stages: [] } }, 'a', true],
])('a new label and a parent %s', (_, spec, ledger, isPlannedAgain) => {
  const change = [memberOf(EU), memberOf({ ...EU, tier: 'web' }, { settledLabels: EU })];
  expect(concernedBy(change)(inputOf(spec, ledger))).toBe(isPlannedAgain);
});

test('any other change concerns each parent that is placed on the member', () => {
  expect(concernedBy([memberOf(EU), memberOf(EU, { suspended: true })])(inputOf({}, 'a'))).toBe(true);
});

test('a relabel is weighed only once a placement turns on it, but a new member at once', () => {
  const member = memberOf({ ...EU, tier: 'web' }, { settledLabels: { ...EU, ring: 'old' } });
  const awaits = (labels) => awaitsWeighing([inputOf({ placement: labelled(labels) })], member);
  expect([EU, { tier: 'db' }, { tier: 'web' }, { ring: 'old' }].map(awaits)).toEqual([false, false, true, true]);
  expect(awaitsWeighing([], memberOf(EU, { settledLabels: undefined }))).toBe(true);
});

describe('in a member that is still being listed', () => {
  const actions = (site, { urgent = true, spec = {} } = {}) => {
    const sites = [siteOf('a', { access: { state: 'starting' }, ...site })];
    return actionsOf(plan(situationOf({ parent: parentOf({ ledger: 'a', spec }), sites, urgent })));
  };

  test('only a fresh edit reads its copy, and not again after a failure', () => {
    expect(actions({})).toEqual(['look a']);
    expect(actions({}, { urgent: false })).toEqual([]);
    expect(actions({ failure: { of: 'look', retryAt: 0 } })).toEqual([]);
  });

  test('a direct answer is enough for a write, and never for a removal', () => {
    expect(actions(CHECKED)).toEqual(['create a']);
    expect(actions({ copy: copyFrom(undefined, { hash: 'old' }) })).toEqual(['update a']);
    const elsewhere = { spec: { placement: only() } };
    expect(actions({ copy: copyFrom() }, elsewhere)).toEqual([]);
    expect(actions(CHECKED, elsewhere)).toEqual([]);
  });
});
