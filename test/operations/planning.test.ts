import { describe, expect, test } from 'vitest';
import { fieldDiff } from '../../src/cli/planning/field-diff.js';
import { prospectOf } from '../../src/cli/planning/outcomes.js';
import { threeWayPatch } from '../../src/cli/planning/staging.js';
import { planLines } from '../../src/cli/planning/wording.js';
import { hasOpenRelabel } from '../../src/cli/planning/world.js';
import { rendered } from '../../src/cli/display.js';
import { clusterOf, copyFor, federation, memberOf, namespaces, NOW, parentOf, situationOf } from './fixtures.js';

describe('a field diff', () => {
  const diff = (from, to, secret = false) => fieldDiff({ metadata: {}, ...from }, { metadata: {}, ...to }, { secret });
  const [a, b] = [
    { name: 'a', image: 'a:1' },
    { name: 'b', image: 'b:1' },
  ];

  test.each([
    ['a value', { spec: { n: 1 } }, { spec: { n: 2 } }, [{ path: 'spec.n', from: 1, to: 2 }]],
    ['a key with a dot', {}, { data: { 'a.b': '' } }, [{ path: 'data["a.b"]', to: '' }]],
    ['an empty map', { v: {} }, { v: { emptyDir: {} } }, [{ path: 'v.emptyDir', to: {} }]],
    [
      'a key that every object inherits',
      { data: {} },
      { data: { constructor: 'x' } },
      [{ path: 'data.constructor', to: 'x' }],
    ],
    [
      'a named item',
      { c: [a, b] },
      { c: [a, { ...b, image: 'b:2' }] },
      [{ path: 'c[name=b].image', from: 'b:1', to: 'b:2' }],
    ],
    ['an item put first', { c: [b] }, { c: [a, b] }, [{ path: 'c[name=a]', to: a }]],
    ['items that swap', { c: [a, b] }, { c: [b, a] }, [{ path: 'c[*].name', from: ['a', 'b'], to: ['b', 'a'] }]],
    ['an unnamed item', { p: [{ port: 1 }] }, { p: [{ port: 2 }] }, [{ path: 'p[0].port', from: 1, to: 2 }]],
    ['a list of words', { args: ['a'] }, { args: ['a', 'b'] }, [{ path: 'args', from: ['a'], to: ['a', 'b'] }]],
    [
      'no bookkeeping',
      { status: { n: 1 } },
      { metadata: { generation: 2, annotations: { 'fedsync.io/hash': 'x' } } },
      [],
    ],
  ])('shows %s', (_, from, to, changes) => expect(diff(from, to)).toEqual(changes));

  test("hides a Secret's values, also in annotations, and not its keys", () => {
    const from = { data: { old: 'b2xk', same: 'eA==' }, metadata: { annotations: { applied: 'old' } } };
    expect(diff(from, { data: { new: 'bmV3', same: 'eA==' }, type: 'Opaque' }, true)).toEqual([
      { path: 'data.new', to: '(hidden)' },
      { path: 'data.old', from: '(hidden)' },
      { path: 'metadata.annotations.applied', from: '(hidden)' },
      { path: 'type', to: 'Opaque' },
    ]);
  });
});

test('a client-side apply sends all of the file, and removes what the file has dropped', () => {
  const last = { spec: { same: 1, gone: 2, deep: { gone: 3, same: [4] } }, labels: { a: 'b' } };
  expect(threeWayPatch(last, { spec: { same: 1, deep: { same: [4] }, new: 5 }, labels: undefined })).toEqual({
    spec: { same: 1, gone: null, deep: { gone: null, same: [4] }, new: 5 },
    labels: null,
  });
});

describe('the outcome in a member', () => {
  const one = memberOf('one');
  const old = parentOf('web', { template: { spec: { replicas: 1 } } });
  const copy = copyFor(old, one);
  const recorded = { annotations: { 'fedsync.io/clusters': 'one' }, finalizers: ['kubefed.io/sync-controller'] };
  const edited = (spec = {}, metadata = {}) =>
    parentOf('web', { template: { spec: { replicas: 2 } }, ...spec }, { metadata: { ...recorded, ...metadata } });
  const nowhere = { placement: { clusters: [] } };
  const deleted = { deletionTimestamp: new Date(NOW).toISOString() };
  const annotated = (key) => ({ annotations: { ...recorded.annotations, [key]: 'true' } });
  const access = { state: 'closed', status: 'ClusterNotReady', message: 'down' };
  const foreign = { ...copy, label: undefined, owner: undefined };
  const broken = { overrides: [{ clusterName: 'one', clusterOverrides: [{ op: 'remove', path: '/nothing' }] }] };

  test.each([
    ['nothing new', old, { copy }, { action: 'unchanged' }],
    ['no copy', edited(), {}, { action: 'create', replicas: 2 }],
    ['an edit', edited(), { copy }, { action: 'update', replicas: 2 }],
    ['retained replicas', edited({ retainReplicas: true }), { copy: { ...copy, replicas: 7 } }, { replicas: 7 }],
    [
      'drift',
      old,
      { copy: { ...copy, fields: {} } },
      { action: 'update', message: 'undoes a change made in the member' },
    ],
    ["someone else's object", edited(), { copy: foreign }, { action: 'refused' }],
    [
      'adoption',
      edited({}, annotated('fedsync.io/adopt')),
      { copy: foreign },
      { message: 'takes over an existing object' },
    ],
    ['an opt-out', edited(), { copy: { ...copy, label: 'false' } }, { action: 'skipped' }],
    ['a bad override', edited(broken), { copy }, { action: 'refused' }],
    ['a suspended object', edited({ suspend: true }), { copy }, { action: 'skipped' }],
    ['a member that is down', edited(), { access }, { action: 'unknown', message: 'down' }],
    ['deselection', edited(nowhere), { copy }, { action: 'remove' }],
    ['deselection, with the member down', edited(nowhere), { access }, { action: 'remove', waits: 'down' }],
    ['protection', edited(nowhere, annotated('fedsync.io/protect')), { copy }, { action: 'held' }],
    ['deletion', edited({}, deleted), { copy }, { action: 'remove' }],
    ['orphaning', edited({}, { ...deleted, ...annotated('kubefed.io/orphan') }), { copy }, { action: 'release' }],
    ['a pending removal', edited(nowhere, deleted), { access }, { action: 'remove', waits: 'one is out of reach' }],
  ])('with %s', (_, parent, site, outcome) => {
    expect(prospectOf(situationOf(parent, [{ member: one, ...site }])).outcomes).toMatchObject([outcome]);
  });

  test('with a bad selector is a refusal of the whole object', () => {
    const placement = { clusterSelector: { matchExpressions: [{ key: 'a', operator: 'in' }] } };
    const { problem, outcomes } = prospectOf(situationOf(edited({ placement }), [{ member: one, copy }]));
    expect(problem).toEqual({ refused: true, message: expect.stringContaining('the operator "in"') });
    expect(outcomes).toEqual([{ member: 'one', action: 'refused', message: 'the copy in one is left as it is' }]);
  });

  test('of a rollout says who changes now, and who later', () => {
    const members = [one, memberOf('two'), memberOf('three', { last: 'yes' })];
    const stages = [
      {
        name: 'first',
        maxConcurrent: 1,
        clusterSelector: { matchExpressions: [{ key: 'last', operator: 'DoesNotExist' }] },
      },
    ];
    const { outcomes } = prospectOf(
      situationOf(
        edited({ rollout: { stages } }),
        members.map((member) => ({ member, copy })),
      ),
    );
    expect(outcomes.map(({ action, waits }) => [action, waits])).toEqual([
      ['update', undefined],
      ['update', 'in the stage first'],
      ['update', 'in the stage remaining'],
    ]);
  });
});

test('100 members that fare alike share a line, and a file shows only the lines that change', () => {
  const diff = [{ path: 'data.conf', from: 'a\nb\nc', to: 'a\n\x1b[2J\nc' }];
  const members = Array.from({ length: 100 }, (_, i) => ({
    member: `m${i}`,
    action: 'update',
    message: `m${i} is slow`,
    diff,
  }));
  const objects = [{ kind: 'FederatedConfigMap', name: 'web', host: 'update', members }];
  expect(planLines({ objects, summary: { update: 100 }, changed: true, unreadable: [] }).map(rendered)).toEqual([
    'FederatedConfigMap web  (update on the host)',
    '  ~ update    m0, m1, m2, m3, m4, m5, m6, m7 and 92 more  (<member> is slow)',
    '      ~ data.conf: from line 2',
    '        - b',
    '        + \\u001b[2J',
    '',
    'Copies: 100 to update.',
  ]);
});

test.each([
  ['places nothing', { env: 'prod', team: 'b' }, {}, false],
  ['moves a parent', { env: 'typo' }, {}, true],
  ['is held', { env: 'prod', team: 'b' }, { heldRemovals: 30 }, true],
])('whether a relabel that %s has every parent read', (_, labels, status, expected) => {
  const parent = parentOf('shop', { placement: { clusterSelector: { matchLabels: { env: 'prod' } } } });
  const clusters = [clusterOf('one', labels, { settledLabels: { env: 'prod' }, ...status })];
  const parents = new Map([['shop', { type: namespaces, parent }]]);
  expect(hasOpenRelabel({ clusters, parents, preferences: [] }, federation)).toBe(expected);
});
