import { describe, expect, test } from 'vitest';
import { federatedResource } from '../../src/api/catalog.js';
import { qualifiedPlural } from '../../src/api/objects.js';
import {
  CONFIG_MAPS,
  CRDS,
  DEPLOYMENTS,
  KUBEFED_CLUSTERS,
  NAMESPACES,
  SECRETS,
  SERVICE_ACCOUNTS,
  SERVICES,
  TYPE_CONFIGS,
} from '../../src/api/resources.js';
import {
  consistently,
  eventually,
  needsControllerManager,
  outputOf,
  untilNoWrites,
  useFederation,
  writesDuring,
} from '../support/index.js';
import {
  clusterStatus,
  DATA,
  createNamespace,
  federatedNamespace,
  managedLabel,
  on,
  pendingRemovals,
  relabel,
  workload,
} from './federated.js';

const setup = await useFederation({ members: 2, controllerManager: ['host', 'member1'] });
const { host, members, controller, federation, fleet, namespace: system } = setup;
const [one, two] = members;
const shop = await federatedNamespace(host, 'shop');
await shop.propagated();

const ORPHAN = { 'kubefed.io/orphan': 'true' };
const kubectl = (line, stdin?) => outputOf(host.kubectl(line.split(' '), { stdin: stdin && JSON.stringify(stdin) }));

async function settled(name, spec = {}, annotations?, namespace = shop) {
  const parent = await namespace.object(CONFIG_MAPS, name).apply({ ...DATA, ...spec }, annotations);
  await parent.propagated();
  return parent;
}

async function isReleased(parent, member) {
  await eventually(async () => expect(managedLabel(await parent.copyIn(member))).toBeUndefined());
  const { annotations, deletionTimestamp } = (await parent.copyIn(member)).metadata;
  expect([annotations, deletionTimestamp]).toEqual([undefined, undefined]);
}

describe('with a member down', () => {
  test('only a targeted member is waited for, and each ends up as if it had been reachable', async () => {
    const elsewhere = await settled('elsewhere', { placement: on(one) });
    const deselected = await settled('deselected');
    const moved = await settled('moved');
    const awaited = await settled('awaited', {}, { 'fedsync.io/deletion-timeout': 'never' });
    const impatient = await settled('impatient', {}, { 'fedsync.io/deletion-timeout': '1s' });
    const orphaned = await settled('orphaned', {}, { ...ORPHAN, 'fedsync.io/deletion-timeout': '0s' });
    const reborn = await settled('reborn', {}, { 'fedsync.io/deletion-timeout': '0s' });
    const firstLife = (await reborn.copyIn(two)).metadata.uid;
    await two.stop();
    await federation.untilReady(two.name, false);

    const neverWritten = await shop.object(CONFIG_MAPS, 'never-written').apply(DATA);
    await neverWritten.entry(two, { status: 'ClusterNotReady' });
    for (const parent of [deselected, moved])
      await (await parent.apply({ ...DATA, placement: on(one) })).entry(two, { status: 'WaitingForRemoval' });
    for (const parent of [elsewhere, neverWritten, deselected, awaited, impatient, orphaned, reborn])
      await parent.delete();
    for (const parent of [elsewhere, neverWritten, deselected, impatient, orphaned, reborn]) await parent.gone();
    for (const parent of [elsewhere, neverWritten, deselected, awaited, impatient, reborn]) await parent.leaves(one);
    await isReleased(orphaned, one);
    await awaited.entry(two, { status: 'ClusterNotReady' });
    await awaited.condition('Ready', { reason: 'Deleting', message: 'Waiting with no timeout for member2' });
    await reborn.apply(DATA);

    const table = await kubectl(`get pendingremovals -n ${system} --no-headers`);
    expect(table).toMatch(/member2 +Delete +FederatedConfigMap +shop +deselected +\d+s/);
    expect(table).toMatch(/member2 +Release +FederatedConfigMap +shop +orphaned/);

    await controller.restart();
    await two.start();
    await awaited.gone();
    for (const parent of [deselected, moved, awaited, impatient]) await parent.leaves(two);
    await isReleased(orphaned, two);
    await reborn.propagated();
    expect((await reborn.copyIn(two)).metadata.uid).not.toBe(firstLife);
    await eventually(async () => expect(await pendingRemovals(host)).toEqual([]), { timeout: 60_000 });
  });

  test('a frozen member blocks nothing, and one that is unregistered is owed nothing', async () => {
    const [elsewhere, owed, waiting] = [
      await settled('beside-frozen', { placement: on(one) }),
      await settled('owed'),
      await settled('waiting'),
    ];
    await two.freeze();
    await elsewhere.delete();
    await elsewhere.gone();
    await owed.apply({ ...DATA, placement: on(one) });
    for (const parent of [owed, waiting]) await parent.delete();
    await owed.gone();
    expect(await pendingRemovals(host)).toMatchObject([{ cluster: 'member2', parent: { name: 'owed' } }]);

    await host.client.delete(KUBEFED_CLUSTERS, { namespace: system, name: two.name });
    await waiting.gone();
    await eventually(async () => expect(await pendingRemovals(host)).toEqual([]));
    two.thaw();
    await federation.register(two);
    await shop.propagated();
  });
});

describe('with members ready', () => {
  test('a copy stuck on a finalizer is named, and holds the parent only until the timeout', async () => {
    const parent = await settled('stuck', { placement: on(one) });
    await parent.editCopy(one, { metadata: { finalizers: ['example.com/slow'] } });
    await parent.delete();
    await parent.entry(one, { status: 'WaitingForRemoval', message: expect.stringContaining('example.com/slow') });
    await parent.patch({ metadata: { annotations: { 'fedsync.io/deletion-timeout': '0s' } } });
    await parent.gone();
    expect(await pendingRemovals(host)).toHaveLength(1);
    await parent.editCopy(one, { metadata: { finalizers: [] } });
    await eventually(async () => expect(await pendingRemovals(host)).toEqual([]));
  });

  test('deleteoption is passed on, and a broken one is reported and deletes nothing', async () => {
    const parent = await settled(
      'options',
      { placement: on(two) },
      { 'kubefed.io/deleteoption': '{propagationPolicy' },
    );
    await parent.delete();
    await parent.condition('Stalled', { reason: 'Deleting', message: expect.stringContaining('not valid JSON') });
    expect((await parent.copyIn(two)).metadata.deletionTimestamp).toBeUndefined();
    await parent.patch({
      metadata: { annotations: { 'kubefed.io/deleteoption': '{"propagationPolicy":"Foreground"}' } },
    });
    // This member has no garbage collector to take the finalizer off.
    await parent.arrives(two, { metadata: { finalizers: ['foregroundDeletion'] } });
    await parent.editCopy(two, { metadata: { finalizers: [] } });
    await parent.gone();
  });

  test('GitOps tools can apply, replace and delete in the foreground', async (context) => {
    await needsControllerManager(context);
    const parent = shop.object(CONFIG_MAPS, 'gitops');
    for (const k of ['1', '2']) {
      await kubectl('apply --server-side -f -', parent.manifest({ template: { data: { k } } }));
      await parent.propagated();
    }
    await controller.stop();
    await kubectl('replace -f -', parent.manifest({ ...DATA, placement: on(one) }));
    expect(await parent.ledger()).toBeUndefined();
    await controller.start();
    await parent.leaves(two);
    await parent.propagated();
    await kubectl('delete fcm gitops -n shop --cascade=foreground');
    expect(await parent.copyIn(one)).toBeUndefined();
  });
});

describe('what never deletes a copy', () => {
  test('--cascade=orphan, also while the controller is down', async (context) => {
    await needsControllerManager(context);
    const [up, down] = [await settled('cascade-up'), await settled('cascade-down')];
    await kubectl('delete fcm cascade-up -n shop --cascade=orphan');
    await controller.stop();
    await down.delete({ propagationPolicy: 'Orphan' });
    await consistently(async () => expect((await down.get()).metadata.finalizers).toContain('orphan'));
    await controller.start();
    await down.gone();
    for (const member of members) for (const parent of [up, down]) await isReleased(parent, member);
  });

  test('deleting the federated CRD', async () => {
    const parents = await Promise.all(
      Array.from({ length: 20 }, (_, i) => shop.object(SERVICE_ACCOUNTS, `account-${i}`).apply({})),
    );
    for (const parent of parents) await parent.propagated();
    const name = qualifiedPlural(federatedResource(SERVICE_ACCOUNTS));
    await host.client.delete(CRDS, { name });
    await eventually(async () => expect(await host.client.get(CRDS, { name })).toBeUndefined());
    for (const parent of parents) expect(managedLabel(await parent.copyIn(two))).toBe('true');
    await eventually(async () => expect(await controller.metrics()).toContain('fedsync_stray_copies'));
  });

  test('disabling a type or deleting its config, which strand no finalizer', async () => {
    const config = { namespace: system, name: 'services' };
    const template = { spec: { ports: [{ port: 80 }] } };
    const [dropped, kept] = [
      await shop.object(SERVICES, 'dropped').apply({ template }),
      await shop.object(SERVICES, 'kept').apply({ template }),
    ];
    for (const parent of [dropped, kept]) await parent.propagated();
    await host.client.patch(TYPE_CONFIGS, config, { spec: { propagation: 'Disabled' } });
    await dropped.delete();
    await dropped.gone();
    await eventually(async () => expect((await kept.get()).metadata.finalizers).toBeUndefined());

    await host.client.patch(TYPE_CONFIGS, config, { spec: { propagation: 'Enabled' } });
    await eventually(async () => expect((await kept.get()).metadata.finalizers).toHaveLength(1));
    await host.client.delete(TYPE_CONFIGS, config);
    await eventually(async () => expect(await host.client.get(TYPE_CONFIGS, config)).toBeUndefined());
    expect((await kept.get()).metadata.finalizers).toBeUndefined();
    for (const parent of [dropped, kept]) expect(managedLabel(await parent.copyIn(one))).toBe('true');
  });

  test('an orphaned FederatedNamespace, for its contents', async () => {
    const namespace = await federatedNamespace(host, 'left');
    const parent = await settled('inside', {}, {}, namespace);
    await namespace.patch({ metadata: { annotations: ORPHAN } });
    await namespace.delete();
    await namespace.gone();
    await parent.condition('Propagation', { reason: 'NamespaceNotFederated' });
    for (const member of members)
      expect([await parent.copyIn(member), await namespace.copyIn(member)]).not.toContain(undefined);
  });

  test('deselecting a protected parent', async () => {
    const protect = { 'fedsync.io/protect': 'true' };
    const parent = await settled('protected', {}, protect);
    await parent.apply({ ...DATA, placement: on(one) }, protect);
    await parent.entry(two, { status: 'RemovalHeld', message: expect.stringContaining('fedsync.io/protect') });
    await parent.apply({ ...DATA, placement: on(one) });
    await parent.leaves(two);
  });
});

describe('a Namespace', () => {
  const isDeleted = async (namespace, member) => {
    const copy = await namespace.copyIn(member);
    return !copy || !!copy.metadata.deletionTimestamp;
  };

  test('is deleted with its host namespace, but only where we created it', async (context) => {
    await needsControllerManager(context);
    await createNamespace(two, 'doomed');
    const namespace = await federatedNamespace(host, 'doomed');
    const parent = await settled('inside', {}, {}, namespace);
    await host.client.delete(NAMESPACES, { name: 'doomed' });
    await eventually(async () => expect(await host.client.get(NAMESPACES, { name: 'doomed' })).toBeUndefined(), {
      timeout: 90_000,
    });
    expect(await namespace.copyIn(one)).toBeUndefined();
    expect(await parent.copyIn(two)).toBeUndefined();
    await isReleased(namespace, two);
  });

  test.each([
    [
      'released',
      (parent) =>
        parent
          .patch({ metadata: { annotations: ORPHAN } })
          .then(() => parent.delete())
          .then(parent.gone),
    ],
    ['to-be-orphaned', (parent) => parent.patch({ metadata: { annotations: ORPHAN } })],
    ['protected', (parent) => parent.patch({ metadata: { annotations: { 'fedsync.io/protect': 'true' } } })],
    ['opted-out', (parent) => parent.editCopy(two, { metadata: { labels: { 'kubefed.io/managed': 'false' } } })],
  ])('is kept if it holds a %s copy', async (name, prepare) => {
    const namespace = await federatedNamespace(host, `holds-${name}`, on(two));
    await prepare(await settled('precious', {}, {}, namespace));
    await namespace.delete();
    await namespace.gone();
    await isReleased(namespace, two);
  });

  test('waits for its terminating parents', async () => {
    const namespace = await federatedNamespace(host, 'orderly', on(two));
    const parent = await settled('slow', {}, {}, namespace);
    await parent.editCopy(two, { metadata: { finalizers: ['example.com/slow'] } });
    await parent.delete();
    await namespace.delete();
    await namespace.entry(two, { message: expect.stringContaining('waits for the ConfigMap slow') });
    expect(await isDeleted(namespace, two)).toBe(false);
    await parent.editCopy(two, { metadata: { finalizers: [] } });
    await eventually(() => isDeleted(namespace, two));
  });
});

describe('holds', () => {
  const selecting = (label) => ({ placement: { clusterSelector: { matchLabels: { [label]: 'yes' } } } });
  const approve = () => outputOf(fleet.fedsync(['approve', 'cluster', two.name]));
  const many = async (label, count) => {
    await relabel(setup, two, { [label]: 'yes' });
    const parents = await Promise.all(
      Array.from({ length: count }, (_, i) => settled(`${label}-${i}`, selecting(label))),
    );
    await clusterStatus(setup, two, { settledLabels: { [label]: 'yes' } });
    return parents;
  };
  const allHeld = async (parents) => {
    for (const parent of parents) await parent.entry(two, { status: 'RemovalHeld' });
    for (const parent of parents) expect((await parent.copyIn(two)).metadata.deletionTimestamp).toBeUndefined();
  };

  test('a label that places nothing costs no write, and is guarded as soon as it does', async () => {
    await untilNoWrites([host, one, two]);
    const writes = await writesDuring([host, one, two], async () => {
      await relabel(setup, two, { later: 'yes' });
      await consistently(() => true);
    });
    expect(writes).toEqual({ 'host kubefedclusters': 1 });
    const parents = await many('later', 26);
    await relabel(setup, two, { later: null });
    await allHeld(parents);
    await relabel(setup, two, { later: 'yes' });
    for (const parent of parents) await parent.propagated();
  });

  test('a relabel that removes 25 copies goes through', async () => {
    const parents = await many('few', 25);
    await relabel(setup, two, { few: null });
    for (const parent of parents) await parent.leaves(two);
  });

  test('one that removes 26 is held across a restart, until it is put back or approved', async () => {
    const parents = await many('many', 26);
    const { uid } = (await parents[0].copyIn(two)).metadata;
    await relabel(setup, two, { many: 'yse' });
    await allHeld(parents);
    await controller.restart();
    await relabel(setup, two, { many: 'yes' });
    expect((await parents[0].propagated()).clusters).toEqual([{ name: 'member2', uid }]);

    await controller.stop();
    await relabel(setup, two, { many: null });
    await controller.start();
    await allHeld(parents);
    await clusterStatus(setup, two, { heldRemovals: 26 });
    expect(await approve()).toContain('many-25');
    for (const parent of parents) await parent.leaves(two);
    await eventually(async () => expect((await parents[0].get()).metadata.annotations).toBeUndefined());
  });

  test('a member that is registered again without its labels loses nothing', async () => {
    const parents = await many('again', 1);
    await host.client.delete(KUBEFED_CLUSTERS, { namespace: system, name: two.name });
    await federation.register(two);
    await allHeld(parents);
    await relabel(setup, two, { again: 'yes' });
    await parents[0].propagated();
  });

  test('a Namespace that a selector no longer matches is held, with its contents', async () => {
    await relabel(setup, two, { data: 'yes' });
    const namespace = await federatedNamespace(host, 'slipped', selecting('data').placement);
    const parent = await settled('inside', {}, {}, namespace);
    await namespace.apply(selecting('dtaa'));
    await allHeld([namespace, parent]);
    expect(await approve()).toContain('slipped');
    await parent.leaves(two);
    await namespace.arrives(two, { status: { phase: 'Terminating' } });
  });
});

test('owner references switch live, and let the garbage collector remove workloads but no data', async (context) => {
  await needsControllerManager(context);
  await outputOf(fleet.fedsync(['enable', 'pvc']));
  const claims = {
    group: '',
    version: 'v1',
    kind: 'PersistentVolumeClaim',
    plural: 'persistentvolumeclaims',
    namespaced: true,
  };
  const namespace = await federatedNamespace(host, 'anchored', on(one));
  const app = await namespace.object(DEPLOYMENTS, 'app').apply({ template: workload() });
  const safe = [
    await namespace.object(SECRETS, 'key').apply({}),
    await namespace
      .object(claims, 'disk')
      .apply({ template: { spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } } } }),
    await settled('to-be-orphaned', {}, ORPHAN, namespace),
  ];
  const shared = await settled('shared', {}, {}, namespace);
  for (const parent of [app, ...safe]) await parent.propagated();
  const patron = await one.client.create(CONFIG_MAPS, { metadata: { namespace: 'anchored', name: 'patron' } });
  await shared.editCopy(one, {
    metadata: { ownerReferences: [{ apiVersion: 'v1', kind: 'ConfigMap', name: 'patron', uid: patron.metadata.uid }] },
  });

  const owners = (parent, ...names) =>
    eventually(async () =>
      expect(((await parent.copyIn(one)).metadata.ownerReferences ?? []).map(({ name }) => name).sort()).toEqual(names),
    );
  for (const ownerReferences of ['Enabled', 'Disabled', 'Enabled']) {
    await federation.configure({ syncController: { ownerReferences } });
    const anchor = ownerReferences === 'Enabled' ? ['fedsync-anchor'] : [];
    await owners(app, ...anchor);
    await owners(shared, ...anchor, 'patron');
  }

  await controller.stop();
  await one.client.delete(CONFIG_MAPS, { namespace: 'anchored', name: 'fedsync-anchor' });
  await app.leaves(one);
  for (const parent of safe) await owners(parent);
  await controller.start();
  await owners(app, 'fedsync-anchor');
});
