/** The clusters have no nodes, so the tests write the status of workloads and pods as a member's controllers would. */
import { afterEach, expect, test } from 'vitest';
import { federatedResource } from '../../src/api/catalog.js';
import { apiVersionOf } from '../../src/api/objects.js';
import * as kinds from '../../src/api/resources.js';
import { eventually, outputOf, untilNoWrites, useFederation, writesDuring } from '../support/index.js';
import { EVERYWHERE, federatedNamespace } from './federated.js';

const { fleet, federation, host, members, controller, namespace: system } = await useFederation({ members: 3 });
const [one, two, three] = members;
const { DEPLOYMENTS, SCHEDULING_PREFERENCES: PREFERENCES } = kinds;
const PARENTS = federatedResource(DEPLOYMENTS);

const at = (name) => ({ namespace: 'shop', name });
const create = ({ client }, resource, metadata, fields = {}) =>
  client.create(resource, { apiVersion: apiVersionOf(resource), kind: resource.kind, metadata, ...fields });
const edit = (resource, name, spec) => host.client.patch(resource, at(name), { spec });
const editMember = ({ name }, patch) => host.client.patch(kinds.KUBEFED_CLUSTERS, { namespace: system, name }, patch);

const POD = { containers: [{ name: 'main', image: 'httpd' }] };
function addParent(name, spec = {}, kind = DEPLOYMENTS) {
  const selector = { matchLabels: { app: name }, matchExpressions: [{ key: 'debug', operator: 'DoesNotExist' }] };
  const template = { spec: { replicas: 1, selector, template: { metadata: { labels: { app: name } }, spec: POD } } };
  return create(host, federatedResource(kind), at(name), { spec: { template, ...spec } });
}
const addPreference = (name, spec) =>
  create(host, PREFERENCES, at(name), { spec: { targetKind: PARENTS.kind, totalReplicas: 6, ...spec } });

const copiesOf = (name, clusters = members, kind = DEPLOYMENTS) =>
  Promise.all(clusters.map(({ client }) => client.get(kind, at(name))));
const replicasOf = async (...args) => (await copiesOf(...args)).map((copy) => copy?.spec.replicas);
const untilSplit = (name, expected, ...rest) =>
  eventually(async () => expect(await replicasOf(name, ...rest)).toEqual(expected));
const statusOf = async (resource, name) => (await host.client.get(resource, at(name))).status;
const untilStatus = (resource, name, expected) =>
  eventually(async () => expect(await statusOf(resource, name)).toMatchObject(expected));
const untilReason = (name, reason, message = '') =>
  untilStatus(PREFERENCES, name, { conditions: [{ reason, message: expect.stringContaining(message) }] });
const untilPropagated = (name) =>
  eventually(async () => {
    const { metadata, status } = await host.client.get(PARENTS, at(name));
    return status.observedGeneration === metadata.generation && status.conditions[0].status === 'True';
  });

async function setReady({ client }, name, ready) {
  const { metadata, spec } = await client.get(DEPLOYMENTS, at(name));
  const counts = { replicas: spec.replicas, updatedReplicas: spec.replicas, readyReplicas: ready };
  const status = { ...counts, availableReplicas: ready, observedGeneration: metadata.generation };
  await client.patch(DEPLOYMENTS, at(name), { status }, { subresource: 'status' });
}

async function addStuckPod(member, name, labels, age) {
  await create(member, kinds.PODS, { ...at(name), labels }, { spec: POD });
  const lastTransitionTime = new Date(Date.now() - age).toISOString();
  const conditions = [{ type: 'PodScheduled', status: 'False', reason: 'Unschedulable', lastTransitionTime }];
  await member.client.patch(kinds.PODS, at(name), { status: { conditions } }, { subresource: 'status' });
}

/** A quota on their number is enforced without a controller, and refuses a new Deployment. */
async function refuseDeployments({ client }) {
  const quotas = { ...kinds.PODS, kind: 'ResourceQuota', plural: 'resourcequotas' };
  const hard = { 'count/deployments.apps': '0' };
  await create({ client }, quotas, at('none'), { spec: { hard } });
  await client.patch(quotas, at('none'), { status: { hard, used: hard } }, { subresource: 'status' });
  return () => client.delete(quotas, at('none'));
}

await federatedNamespace(host, 'shop');

afterEach(async () => {
  for (const resource of [PREFERENCES, PARENTS]) {
    const listed = () => host.client.list(resource, { namespace: 'shop' });
    await Promise.all((await listed()).map(({ metadata }) => host.client.delete(resource, metadata)));
    await eventually(async () => expect(await listed()).toEqual([]));
  }
});

test("a preference splits a parent's replicas without editing it, and a restart writes nothing", async () => {
  await addPreference('web', { clusters: { member1: { weight: 2 }, member2: { weight: 1 } } });
  await untilReason('web', 'TargetNotFound');
  await addParent('web', { placement: { clusters: [{ name: 'member3' }] } });
  await untilSplit('web', [4, 2, 0]);
  expect((await copiesOf('web')).map(({ metadata }) => metadata.generation)).toEqual([1, 1, 1]);
  expect((await host.client.get(PARENTS, at('web'))).metadata.generation).toBe(1);
  expect(await statusOf(PREFERENCES, 'web')).toMatchObject({
    observedGeneration: 1,
    conditions: [{ type: 'Scheduled', status: 'True', message: 'all 6 replicas are placed' }],
    clusters: [4, 2, 0].map((replicas, i) => ({ name: members[i].name, replicas })),
  });

  await Promise.all([setReady(one, 'web', 4), setReady(two, 'web', 1), setReady(three, 'web', 0)]);
  await untilStatus(PARENTS, 'web', { readyReplicas: '5/6', readyClusters: '2/3' });
  await untilNoWrites(fleet.clusters);
  const writes = await writesDuring(fleet.clusters, async () => {
    await controller.restart();
    // Its own writes follow whatever the restart would have written.
    await addParent('marker', { placement: EVERYWHERE }, kinds.REPLICA_SETS);
    await untilStatus(federatedResource(kinds.REPLICA_SETS), 'marker', { readyReplicas: '0/3' });
  });
  expect(Object.keys(writes).filter((what) => /deployments|preferences/.test(what))).toEqual([]);
});

test('a FederatedReplicaSet is scheduled too', async () => {
  await addParent('set', {}, kinds.REPLICA_SETS);
  await addPreference('set', { targetKind: 'FederatedReplicaSet' });
  await untilSplit('set', [2, 2, 2], members, kinds.REPLICA_SETS);
});

test("what KubeFed's scheduler left running stays, and its edits of the parent no longer count", async () => {
  const overrides = [5, 1].map((value, i) => ({
    clusterName: members[i].name,
    clusterOverrides: [{ path: '/spec/replicas', value }],
  }));
  await addParent('old', { placement: { clusters: [{ name: 'member1' }, { name: 'member2' }] }, overrides });
  await untilSplit('old', [5, 1, undefined]);
  await Promise.all([setReady(one, 'old', 5), setReady(two, 'old', 1)]);
  await untilStatus(PARENTS, 'old', { readyReplicas: '6/6' });
  await addPreference('old');
  await untilSplit('old', [5, 1, 0]);
  await edit(PREFERENCES, 'old', { rebalance: true });
  await untilSplit('old', [2, 2, 2]);
});

test('replicas leave an unready member and return, and its copy stays', async () => {
  await addPreference('api', { rebalance: true });
  await addParent('api');
  await untilSplit('api', [2, 2, 2]);
  const [before] = await copiesOf('api', [three]);
  await federation.register({ ...three, token: 'revoked' });
  await untilSplit('api', [3, 3, 2]);
  await untilStatus(PREFERENCES, 'api', { clusters: [{}, {}, { replicas: 2, reason: 'ClusterNotReady' }] });
  await federation.register(three);
  await untilSplit('api', [2, 2, 2]);
  expect((await copiesOf('api', [three]))[0].metadata).toEqual(before.metadata);
});

test('members are scaled down only once another has been scaled up, also across a crash', async () => {
  const allow = await refuseDeployments(three);
  await addPreference('db', { rebalance: true, clusters: { '*': { weight: 1 }, member3: { weight: 0 } } });
  await addParent('db');
  await untilSplit('db', [3, 3, undefined]);
  await edit(PREFERENCES, 'db', { clusters: { member3: { weight: 1 } } });
  await untilReason('db', 'Moving');
  await controller.restart('SIGKILL');
  await edit(PARENTS, 'db', { template: { metadata: { labels: { edited: 'yes' } } } });
  await eventually(async () => (await copiesOf('db', [one, two])).every(({ metadata }) => !!metadata.labels.edited));
  expect(await replicasOf('db')).toEqual([3, 3, undefined]);
  await allow();
  await untilSplit('db', [2, 2, 2]);
  await untilReason('db', 'Scheduled');
});

test('replicas leave pods that stay unschedulable, and return when there is room', async () => {
  await addPreference('big', { rebalance: true });
  await addParent('big');
  await untilSplit('big', [2, 2, 2]);
  await addStuckPod(one, 'young', { app: 'big' }, 0);
  await addStuckPod(one, 'unselected', { app: 'big', debug: 'yes' }, 90_000);
  await addStuckPod(two, 'stuck', { app: 'big' }, 90_000);
  await Promise.all([setReady(one, 'big', 1), setReady(two, 'big', 0), setReady(three, 'big', 2)]);
  await untilSplit('big', [3, 2, 3]);
  await untilReason('big', 'Unschedulable', 'pods cannot be scheduled in member2');

  await two.client.delete(kinds.PODS, at('stuck'));
  await Promise.all([setReady(one, 'big', 3), setReady(two, 'big', 2), setReady(three, 'big', 3)]);
  await untilSplit('big', [2, 2, 2]);
});

test("a suspended member's replicas stay and count", async () => {
  await addPreference('calm', { rebalance: true });
  await addParent('calm');
  await untilSplit('calm', [2, 2, 2]);
  await editMember(one, { spec: { suspend: true } });
  await untilStatus(PREFERENCES, 'calm', { clusters: [{ reason: 'Suspended' }, {}, {}] });
  await edit(PREFERENCES, 'calm', { totalReplicas: 12 });
  await untilSplit('calm', [2, 5, 5]);
  await editMember(one, { spec: { suspend: false } });
  await untilSplit('calm', [4, 4, 4]);
});

test('a member that the FederatedNamespace excludes gets no share', async () => {
  const name = { namespace: 'narrow', name: 'narrow' };
  await create(host, kinds.NAMESPACES, { name: name.name });
  const { spec } = await addParent('model');
  await create(host, PARENTS, name, { spec });
  await create(host, PREFERENCES, name, { spec: { targetKind: PARENTS.kind, totalReplicas: 6 } });
  const status = async () => (await host.client.get(PREFERENCES, name)).status;
  await eventually(async () => (await status()).conditions[0].reason === 'NamespaceNotFederated');
  await create(host, federatedResource(kinds.NAMESPACES), name, {
    spec: { placement: { clusters: [{ name: 'member2' }] } },
  });
  await eventually(async () => (await two.client.get(DEPLOYMENTS, name)).spec.replicas === 6);
  expect((await status()).clusters).toEqual([{ name: 'member2', replicas: 6 }]);
});

test('a relabel that would remove many scheduled copies is held until it is approved', async () => {
  const names = Array.from({ length: 26 }, (_, i) => `many-${i}`);
  const allSplit = (expected) =>
    eventually(async () => {
      const lists = await Promise.all([one, two].map(({ client }) => client.list(DEPLOYMENTS, { namespace: 'shop' })));
      const counts = lists.map((list) => list.map(({ spec }) => spec.replicas));
      expect(counts).toEqual(expected.map((count) => (count ? names.map(() => count) : [])));
    });
  for (const member of [one, two]) await editMember(member, { metadata: { labels: { tier: 'web' } } });
  const placement = { clusters: [], clusterSelector: { matchLabels: { tier: 'web' } } };
  await Promise.all(names.map((name) => addPreference(name, { intersectWithClusterSelector: true })));
  await Promise.all(names.map((name) => addParent(name, { placement })));
  await allSplit([3, 3]);
  await editMember(two, { metadata: { labels: { tier: 'wbe' } } });
  await eventually(async () => {
    const { status } = await host.client.get(kinds.KUBEFED_CLUSTERS, { namespace: system, name: two.name });
    expect(status.heldRemovals).toBe(26);
  });
  await untilStatus(PREFERENCES, names[0], { clusters: [{ replicas: 3 }, { replicas: 3, reason: 'RemovalHeld' }] });
  await allSplit([3, 3]);
  await outputOf(fleet.fedsync(['approve', 'cluster', two.name]));
  await allSplit([6, 0]);
});

test('the last split outlasts a mistake, the gate and the preference, until the parent says otherwise', async () => {
  let probes = 0;
  const expectKept = async () => {
    const probe = String(++probes);
    await untilStatus(PARENTS, 'safe', { split: { kept: true } });
    await edit(PARENTS, 'safe', { template: { metadata: { labels: { probe } } } });
    await untilPropagated('safe');
    const copies = (await copiesOf('safe')).map(({ metadata, spec }) => [metadata.labels.probe, spec.replicas]);
    expect(copies).toEqual(members.map(() => [probe, 2]));
  };
  const setGate = (configuration) =>
    federation.configure({ featureGates: [{ name: 'SchedulerPreferences', configuration }] });
  await addPreference('safe');
  await addParent('safe', { placement: { clusters: [{ name: 'member1' }] } });
  await untilSplit('safe', [2, 2, 2]);

  await edit(PREFERENCES, 'safe', { totalReplicas: -6 });
  await untilReason('safe', 'InvalidPreference', 'spec.totalReplicas is -6');
  await expectKept();
  await edit(PREFERENCES, 'safe', { totalReplicas: 6, targetKind: 'Deployment' });
  await untilReason('safe', 'InvalidPreference', 'spec.targetKind is "Deployment"');
  await expectKept();
  await eventually(async () => {
    const events = await host.client.list(kinds.EVENTS, { fieldSelector: 'reason=InvalidPreference' });
    expect(events).toMatchObject([{ type: 'Warning', involvedObject: { kind: PREFERENCES.kind, name: 'safe' } }]);
  });

  await edit(PREFERENCES, 'safe', { targetKind: PARENTS.kind });
  await eventually(async () => !(await statusOf(PARENTS, 'safe')).split.kept);
  await setGate('Disabled');
  await untilStatus(PARENTS, 'safe', { split: { kept: true } });
  await edit(PREFERENCES, 'safe', { totalReplicas: 9 });
  await expectKept();
  await setGate('Enabled');
  await untilSplit('safe', [3, 3, 3]);
  await edit(PREFERENCES, 'safe', { totalReplicas: 6 });
  await untilStatus(PARENTS, 'safe', { readyReplicas: '0/6' });

  await host.client.delete(PREFERENCES, at('safe'));
  await expectKept();
  await edit(PARENTS, 'safe', { placement: { clusters: [{ name: 'member2' }] } });
  await untilSplit('safe', [undefined, 1, undefined]);
});

test('the sample is accepted and scheduled', async () => {
  await outputOf(host.kubectl(['apply', '-k', 'config/samples']));
  await outputOf(host.kubectl(['apply', '-f', 'config/samples/scheduling.yaml']));
  await outputOf(host.kubectl(['wait', '--for=condition=Scheduled', '-f', 'config/samples/scheduling.yaml']));
});
