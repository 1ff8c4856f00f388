import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { approvalToken } from '../../src/plan/holds.js';
import { plan } from '../../src/plan/plan.js';
import {
  actionsOf,
  ago,
  CHECKED,
  copyFrom,
  DOWN,
  entriesOf,
  FINALIZER,
  labelled,
  NOW,
  only,
  OWNER,
  parentOf,
  siteOf,
  situationOf,
} from './world.js';

fc.configureGlobal({ seed: 20270102, numRuns: 500 });

const planFor = (parent, site, rest = {}) =>
  plan(situationOf({ parent: parentOf(parent), sites: [siteOf('a', site)], ...rest }));
const ours = (changes = {}) => copyFrom(undefined, changes);
const FOREIGN = { label: undefined, owner: undefined, hash: undefined };
const KUBEFEDS = { owner: undefined, hash: undefined };
const NOWHERE = { placement: only() };

describe('the ledger', () => {
  test('is written with the finalizer, and a write waits for it', () => {
    const { host, copies } = planFor({ finalizers: ['other'] }, {});
    expect(host).toEqual([
      { do: 'record', metadata: { finalizers: ['other', FINALIZER], annotations: { 'fedsync.io/clusters': 'a' } } },
    ]);
    expect(copies).toMatchObject([{ why: 'create', recorded: false }]);
  });

  test.each([
    ['a watch that shows nothing', {}, ['look a']],
    ['an answer', CHECKED, ['record']],
    ['an answer while a write is out', { ...CHECKED, busy: true }, []],
    ['an answer while a write may still land', { ...CHECKED, lateWritesUntil: NOW + 1 }, []],
    [
      'an answer from before the last write could land',
      { checked: { at: NOW - 2, times: 1 }, lateWritesUntil: NOW - 1 },
      ['look a'],
    ],
    ['silence', { access: DOWN }, []],
  ])('a deselected member, after %s', (_, site, actions) => {
    expect(actionsOf(planFor({ ledger: 'a', spec: NOWHERE }, site))).toEqual(actions);
  });

  test('keeps a member that is not registered', () => {
    expect(actionsOf(planFor({ ledger: 'a,gone' }, { copy: ours() }))).toEqual([]);
  });
});

describe('an object in a targeted member', () => {
  const otherFederation = { owner: OWNER.replace('blue', 'green') };
  test.each([
    ['ours and in sync', ours(), {}, [], 'ok'],
    ['ours and outdated', ours({ hash: 'old' }), {}, ['update a'], 'Pending'],
    ['ours and changed', ours({ fields: { 'f:metadata': {} } }), {}, ['repair a'], 'Pending'],
    ['ours and terminating', ours({ hash: 'old', terminating: [] }), {}, [], 'Pending'],
    ["an earlier parent's", ours({ owner: OWNER.replace('parent-1', 'parent-0') }), {}, ['update a'], 'Pending'],
    ["KubeFed's", ours(KUBEFEDS), {}, ['update a'], 'Pending'],
    [
      "a controller's that inherited the label",
      ours({ ...KUBEFEDS, controlled: true }),
      {},
      ['record'],
      'AlreadyExists',
    ],
    ['foreign', ours(FOREIGN), {}, ['record'], 'AlreadyExists'],
    ['foreign, with adoption', ours(FOREIGN), { 'fedsync.io/adopt': 'true' }, ['adopt a'], 'Pending'],
    ['foreign, adopted by UID', ours(FOREIGN), { 'fedsync.io/adopt': 'x,copy-1' }, ['adopt a'], 'Pending'],
    ['foreign, when another UID is adopted', ours(FOREIGN), { 'fedsync.io/adopt': 'x' }, ['record'], 'AlreadyExists'],
    [
      "another federation's, with adoption",
      ours(otherFederation),
      { 'fedsync.io/adopt': 'true' },
      ['record'],
      'AlreadyExists',
    ],
    ['opted out', ours({ label: 'false', hash: 'old' }), {}, [], 'ManagedLabelFalse'],
  ])('%s', (_, copy, annotations, actions, entry) => {
    const decided = planFor({ ledger: 'a', annotations }, { copy, ...CHECKED });
    expect([actionsOf(decided), entriesOf(decided).a]).toEqual([actions, entry]);
  });
});

describe('a terminating parent, and a member that is', () => {
  const deleted = (seconds, parent = {}) => ({ deletionTimestamp: ago(seconds), ledger: 'a', ...parent });
  const kubefedStatus = { clusters: [{ name: 'a', status: 'ClusterNotReady' }] };
  test.each([
    ['not in the ledger and down', deleted(0, { ledger: '' }), { access: DOWN }, ['finish']],
    ['ready', deleted(0), { copy: ours() }, ['delete a']],
    [
      'ready, with orphaning',
      deleted(0, { annotations: { 'kubefed.io/orphan': 'true' } }),
      { copy: ours() },
      ['release a'],
    ],
    [
      'ready, under protection',
      deleted(0, { annotations: { 'fedsync.io/protect': 'true' } }),
      { copy: ours() },
      ['release a'],
    ],
    [
      'ready, with --cascade=orphan',
      deleted(0, { finalizers: [FINALIZER, 'orphan'] }),
      { copy: ours() },
      ['release a'],
    ],
    ['released, long after --cascade=orphan', deleted(60, { finalizers: [FINALIZER, 'orphan'] }), CHECKED, ['finish']],
    ['released, just after --cascade=orphan', deleted(0, { finalizers: [FINALIZER, 'orphan'] }), CHECKED, ['record']],
    ['holding a replacement', deleted(0), { copy: ours(FOREIGN), ...CHECKED }, ['finish']],
    ['down and not targeted', deleted(0, { spec: NOWHERE }), { access: DOWN }, ['owe a', 'finish']],
    ['down and targeted', deleted(299), { access: DOWN }, []],
    ['down and targeted, for five minutes', deleted(300), { access: DOWN }, ['owe a', 'finish']],
    [
      'down, with no timeout',
      deleted(9999, { annotations: { 'fedsync.io/deletion-timeout': 'never' } }),
      { access: DOWN },
      [],
    ],
    [
      "down, and only in KubeFed's status",
      deleted(300, { ledger: '', status: kubefedStatus }),
      { access: DOWN },
      ['owe a', 'finish'],
    ],
    [
      'stuck on a finalizer for five minutes',
      deleted(300),
      { copy: ours({ terminating: ['f'] }) },
      ['owe a', 'finish'],
    ],
    ['empty, with a write that may land', deleted(0), { ...CHECKED, lateWritesUntil: NOW + 1 }, ['owe a', 'finish']],
    ['suspended', deleted(0), { copy: ours(), member: { suspended: true } }, ['owe a', 'finish']],
    ['not registered', deleted(0, { ledger: 'gone' }), {}, ['finish']],
  ])('%s', (_, parent, site, actions) => expect(actionsOf(planFor(parent, site))).toEqual(actions));

  test.each([
    [undefined, ['check-type']],
    [true, ['finish']],
  ])('deletes nothing while its CRD is going (%s)', (typeRemoved, actions) => {
    expect(actionsOf(planFor(deleted(0), { copy: ours() }, { typeRemoved }))).toEqual(actions);
  });
});

describe('a pending removal', () => {
  const removal = {
    spec: {
      cluster: 'a',
      action: 'Delete',
      parent: { kind: 'FederatedConfigMap', namespace: 'shop', name: 'app', uid: 'parent-0' },
    },
  };
  test("runs before a new parent's write, and spares that parent's copy", () => {
    const old = ours({ owner: OWNER.replace('parent-1', 'parent-0') });
    expect(actionsOf(planFor({ ledger: 'a' }, { copy: old }, { removals: [removal] }))).toEqual(['delete a']);
    expect(actionsOf(planFor({ ledger: 'a' }, { copy: ours(), ...CHECKED }, { removals: [removal] }))).toEqual([
      'settle',
    ]);
  });

  test('is the only thing that touches a copy with no parent', () => {
    expect(actionsOf(plan(situationOf({ sites: [siteOf('a', { copy: ours() })] })))).toEqual([]);
  });
});

describe('a removal', () => {
  const claims = {
    group: '',
    version: 'v1',
    kind: 'PersistentVolumeClaim',
    plural: 'persistentvolumeclaims',
    namespaced: true,
  };
  const claim = { copy: ours({ owner: OWNER.replace('ConfigMap', claims.kind) }) };
  const EU = { placement: labelled({ region: 'eu' }) };
  const relabelled = (relabelHeld) => ({ copy: ours(), member: { settledLabels: { region: 'eu' }, relabelHeld } });
  test.each([
    ['by selector', EU, { copy: ours() }, {}, 'delete'],
    ['of data by selector', EU, claim, { target: claims }, 'RemovalHeld'],
    ['of data by dropping the placement', { placement: undefined }, claim, { target: claims }, 'RemovalHeld'],
    ['of data by list', NOWHERE, claim, { target: claims }, 'delete'],
    ['by a relabel that is not weighed yet', EU, relabelled(false), {}, 'WaitingForRemoval'],
    ['by a relabel that is held', EU, relabelled(true), {}, 'RemovalHeld'],
    ['by list, while a relabel is held', NOWHERE, relabelled(true), {}, 'delete'],
    ['from a held namespace', {}, { copy: ours() }, { namespace: parentOf({ spec: EU, ledger: 'a' }) }, 'RemovalHeld'],
    [
      'from a namespace that lists others',
      {},
      { copy: ours() },
      { namespace: parentOf({ spec: NOWHERE, ledger: 'a' }) },
      'delete',
    ],
    ['without a FederatedNamespace', NOWHERE, { copy: ours() }, { namespace: undefined }, 'NamespaceNotFederated'],
  ])('%s', (_, spec, site, rest, outcome) => {
    const decided = planFor({ ledger: 'a', spec }, site, rest);
    expect(decided.copies[0]?.do ?? entriesOf(decided).a).toBe(outcome);
  });

  test('from a cluster that was registered under a new name is held', () => {
    expect(entriesOf(planFor({ ledger: 'old-name', spec: { placement: only('old-name') } }, { copy: ours() }))).toEqual(
      { a: 'RemovalHeld' },
    );
  });

  test('is approved for one generation only', () => {
    const annotations = { 'fedsync.io/approved-removals': approvalToken(parentOf(), siteOf('a').member) };
    const actions = (generation) =>
      actionsOf(planFor({ ledger: 'a', spec: EU, annotations, generation }, claim, { target: claims }));
    expect([actions(1), actions(2)]).toEqual([['delete a'], ['record']]);
  });
});

describe('in any situation', () => {
  const copy = fc.constantFrom(
    undefined,
    ours(),
    ours({ hash: 'old' }),
    ours(FOREIGN),
    ours({ label: 'false' }),
    ours({ owner: 'green/K/n/a/u' }),
  );
  const access = fc.constantFrom({ state: 'open' }, { state: 'open' }, { state: 'starting' }, DOWN);
  const site = fc.record({
    copy,
    access,
    labels: fc.constantFrom({}, { region: 'eu' }),
    checked: fc.constant(CHECKED.checked),
  });
  const world = fc.record({
    sites: fc.tuple(site, site, site).map((sites) => sites.map((each, i) => siteOf('abc'[i], each))),
    parent: fc
      .record({
        ledger: fc.subarray([...'abc']).map((names) => names.join(',')),
        spec: fc.record({
          placement: fc.constantFrom(
            only('a'),
            only('b', 'c'),
            labelled({}),
            labelled({ region: 'eu' }),
            labelled({ 'not a key': '' }),
          ),
        }),
        annotations: fc.constantFrom({}, { 'kubefed.io/orphan': 'true' }, { 'fedsync.io/protect': 'true' }),
        deletionTimestamp: fc.constantFrom(undefined, undefined, ago(0), ago(999)),
      })
      .map(parentOf),
  });
  const always = (check) => fc.assert(fc.property(world, (parts) => void check(parts, plan(situationOf(parts)))));

  test('only what is ours is written, and only what is unwanted and unprotected is deleted', () => {
    always(({ parent, sites }, { copies }) => {
      const { clusters, clusterSelector } = parent.spec.placement;
      for (const action of copies.filter((each) => each.copy)) {
        expect(action.copy).toMatchObject({ label: 'true', owner: OWNER });
        if (action.do !== 'delete') continue;
        const { labels } = sites.find(({ member }) => member.name === action.member).member;
        const deselected = clusters
          ? !clusters.some(({ name }) => name === action.member)
          : !!clusterSelector.matchLabels.region && !labels.region;
        expect(parent.metadata.deletionTimestamp ? !parent.metadata.annotations['kubefed.io/orphan'] : deselected).toBe(
          true,
        );
        expect(parent.metadata.annotations['fedsync.io/protect']).toBeUndefined();
      }
    });
  });

  test('the finalizer comes off only when each member that may hold a copy is owed its removal', () => {
    always(({ parent, sites }, decided) => {
      const actions = actionsOf(decided);
      if (!actions.includes('finish')) return;
      for (const { member, access, copy } of sites) {
        const unknown =
          access.state !== 'open' && parent.metadata.annotations['fedsync.io/clusters']?.includes(member.name);
        if (unknown || (copy?.label === 'true' && copy.owner === OWNER))
          expect(actions.slice(0, actions.indexOf('finish'))).toContain(`owe ${member.name}`);
      }
    });
  });

  test('a status that has been written is not written again', () => {
    always((parts, { status }) => {
      if (!status || parts.parent.metadata.deletionTimestamp) return;
      expect(plan(situationOf({ ...parts, parent: { ...parts.parent, status }, now: NOW + 1 })).status).toEqual(status);
    });
  });
});
