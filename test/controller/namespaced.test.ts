/** A federation of Namespaced scope, with only the rights that the chart and `join` give, and its optional features. */
import { expect, test } from 'vitest';
import * as kinds from '../../src/api/resources.js';
import {
  consistently,
  eventually,
  findTool,
  needsControllerManager,
  outputOf,
  QUICK_TIMINGS,
  run,
  untilNoWrites,
  useFleet,
  writesDuring,
} from '../support/index.js';
import { createNamespace, federated, on, workload } from './federated.js';

const { fleet, federation, host, members, namespace } = await useFleet({
  members: 1,
  namespace: 'team',
  controllerManager: true,
});
const [member] = members;
const { CONFIG_MAPS, DEPLOYMENTS, SERVICES, SERVICE_STATUSES, TYPE_CONFIGS } = kinds;

await outputOf(fleet.fedsync(['install', '--scope=Namespaced', `--kubefed-namespace=${namespace}`]));
const chart = [
  'deploy/chart',
  `--namespace=${namespace}`,
  '--set=global.scope=Namespaced',
  '--show-only=templates/rbac.yaml',
];
const stdin = await outputOf(run(await findTool('helm'), ['template', 'fedsync', ...chart]));
await outputOf(host.kubectl(['apply', '-f', '-'], { stdin }));
await federation.configure(QUICK_TIMINGS);
const [controller] = await Promise.all([federation.startController(), host.restartControllerManager()]);

const object = (target, name) => federated(host, target, namespace, name);
const setGates = (gates) =>
  federation.configure({
    featureGates: Object.entries(gates).map(([name, configuration]) => ({ name, configuration })),
  });
const configureType = (name, spec) => host.client.patch(TYPE_CONFIGS, { namespace, name }, { spec });
const typeStatus = (name, expected) =>
  eventually(async () =>
    expect((await host.client.get(TYPE_CONFIGS, { namespace, name })).status).toMatchObject(expected),
  );
const sessions = () => controller.log.split('"syncing"').length;

const service = object(SERVICES, 'front');
const gathered = () => host.client.get(SERVICE_STATUSES, service.key);
const balancedAt = (ip) => ({ loadBalancer: { ingress: [{ ip }] } });
const setAddress = (ip) =>
  member.client.patch(SERVICES, service.key, { status: balancedAt(ip) }, { subresource: 'status' });

/** A test has joined the member by the time that it needs it, whichever runs first. */
let joined;
async function join(context) {
  await needsControllerManager(context);
  await (joined ??= outputOf(fleet.fedsync(['join', member.name, `--kubefed-namespace=${namespace}`])));
  await federation.untilReady(member.name);
}

test('objects of its one namespace are synced with no FederatedNamespace, and nothing else is', async (context) => {
  await join(context);
  const [secret] = await host.client.list(kinds.SECRETS, { namespace });
  const asMember = member.clientFor(atob(secret.data.token));
  await expect(asMember.list(CONFIG_MAPS)).rejects.toThrow('forbidden');
  asMember.close();

  await Promise.all([host, member].map((cluster) => createNamespace(cluster, 'other')));
  const outside = await federated(host, CONFIG_MAPS, 'other', 'settings').apply({ template: {} });
  const inside = await object(CONFIG_MAPS, 'settings').apply({ template: { data: { a: '1' } } });
  await inside.arrives(member, { data: { a: '1' } });
  await inside.editCopy(member, { data: { a: 'drifted' } });
  await inside.arrives(member, { data: { a: '1' } });
  await inside.delete();
  await inside.gone();
  expect([await inside.copyIn(member), await outside.copyIn(member)]).toEqual([undefined, undefined]);
  expect((await outside.get()).metadata.finalizers).toBeUndefined();

  const idle = { propagationController: 'NotRunning', message: expect.stringContaining('Namespaced scope') };
  for (const name of ['namespaces', 'clusterroles.rbac.authorization.k8s.io']) await typeStatus(name, idle);
  await typeStatus('configmaps', { propagationController: 'Running', statusController: 'NotRunning' });
});

test("a FederatedNamespace limits placement, and leaves the member's namespace alone", async (context) => {
  await join(context);
  const parent = await object(CONFIG_MAPS, 'limited').apply({ template: {} });
  await parent.arrives(member);
  const limit = await object(kinds.NAMESPACES, namespace).apply({ placement: on() });
  await parent.leaves(member);
  await limit.delete();
  await parent.arrives(member);
  expect((await limit.copyIn(member)).metadata.deletionTimestamp).toBeUndefined();
});

test('preferences are scheduled while their gate is on', async (context) => {
  await join(context);
  const parent = await object(DEPLOYMENTS, 'web').apply({ template: workload() });
  await parent.arrives(member, { spec: { replicas: 2 } });
  const before = sessions();
  await setGates({ SchedulerPreferences: 'Disabled' });
  await eventually(() => sessions() > before);
  const { kind } = kinds.SCHEDULING_PREFERENCES;
  const spec = { targetKind: 'FederatedDeployment', totalReplicas: 5 };
  const preference = { apiVersion: 'scheduling.kubefed.io/v1alpha1', kind, metadata: parent.key, spec };
  await host.client.create(kinds.SCHEDULING_PREFERENCES, preference);
  await parent.apply({ template: workload('app:2') });
  await parent.propagated();
  expect((await parent.copyIn(member)).spec.replicas).toBe(2);
  expect((await host.client.get(kinds.SCHEDULING_PREFERENCES, parent.key)).status).toBeUndefined();
  await setGates({});
  await parent.arrives(member, { spec: { replicas: 5 } });
});

test('with PushReconciler off nothing is synced or removed, and it catches up', async (context) => {
  await join(context);
  const parent = await object(CONFIG_MAPS, 'paused').apply({ template: { data: { a: '1' } } });
  await parent.propagated();
  const before = sessions();
  await setGates({ PushReconciler: 'Disabled' });
  await eventually(() => sessions() > before);
  await parent.apply({ template: { data: { a: '2' } } });
  await consistently(async () => expect((await parent.copyIn(member)).data).toEqual({ a: '1' }));
  expect(await federation.isReady(member.name)).toBe(true);
  await setGates({});
  await parent.arrives(member, { data: { a: '2' } });
});

test("a FederatedServiceStatus follows the members' status, and goes with its FederatedService", async (context) => {
  await join(context);
  const expectGathered = (ip) =>
    eventually(async () =>
      expect((await gathered()).clusterStatus).toMatchObject([{ clusterName: member.name, status: balancedAt(ip) }]),
    );
  await service.apply({ template: { spec: { type: 'LoadBalancer', ports: [{ port: 80 }] } } });
  await service.propagated();
  expect(await gathered()).toBeUndefined();

  const { group, version, kind, plural: pluralName } = SERVICE_STATUSES;
  const statusType = { group, version, kind, pluralName, scope: 'Namespaced' };
  await configureType('services', { statusCollection: 'Enabled', statusType: { ...statusType, pluralName: 'typos' } });
  const message = expect.stringContaining('could not list typos.core.kubefed.io');
  await typeStatus('services', { propagationController: 'Running', statusController: 'NotRunning', message });
  await configureType('services', { statusType });
  await typeStatus('services', { statusController: 'Running' });
  await setAddress('192.0.2.1');
  await expectGathered('192.0.2.1');
  await host.client.delete(SERVICE_STATUSES, service.key);
  await expectGathered('192.0.2.1');

  await untilNoWrites([host]);
  const writes = await writesDuring([host], async () => {
    await controller.restart();
    await setAddress('192.0.2.2');
    await expectGathered('192.0.2.2');
  });
  expect(writes).toEqual({ 'host federatedservicestatuses': 1 });
  expect((await service.get()).status.clusters[0].remoteStatus).toBeUndefined();

  await service.delete();
  await eventually(async () => expect(await gathered()).toBeUndefined());
});

test('remoteStatus needs the gate and the type, and settles also for kinds with no status', async (context) => {
  await join(context);
  for (const name of ['services', 'configmaps', 'jobs.batch'])
    await configureType(name, { statusCollection: 'Enabled' });
  await setGates({ RawResourceStatusCollection: 'Enabled' });
  await typeStatus('services', { statusController: 'NotRunning' });
  await typeStatus('configmaps', { observedGeneration: 2 });
  await service.apply({ template: { spec: { type: 'LoadBalancer', ports: [{ port: 80 }] } } });
  const plain = await object(CONFIG_MAPS, 'plain').apply({ template: {} });
  const uncollected = await object(DEPLOYMENTS, 'uncollected').apply({ template: workload() });
  for (const parent of [plain, uncollected]) {
    expect((await parent.propagated()).clusters[0]).not.toHaveProperty('remoteStatus');
  }
  await service.propagated();
  await setAddress('192.0.2.3');
  await service.entry(member, { remoteStatus: balancedAt('192.0.2.3') });
  expect(await gathered()).toBeUndefined();

  // A condition's unset times are served as null, which a patch of the parent cannot store.
  const pod = { spec: { restartPolicy: 'Never', containers: [{ name: 'app', image: 'app:1' }] } };
  const job = await object(kinds.JOBS, 'once').apply({ template: { spec: { template: pod } } });
  await job.propagated();
  const status = { conditions: [{ type: 'Suspended', status: 'False' }] };
  await member.client.patch(kinds.JOBS, job.key, { status }, { subresource: 'status' });
  await job.entry(member, { remoteStatus: status });

  await untilNoWrites([host]);
  const writes = await writesDuring([host], async () => {
    await controller.restart();
    await setAddress('192.0.2.4');
    await service.entry(member, { remoteStatus: balancedAt('192.0.2.4') });
  });
  expect(writes).toEqual({ 'host federatedservices/status': 1 });

  await setGates({});
  await service.status(({ clusters }) => expect(clusters[0]).not.toHaveProperty('remoteStatus'));
});

test("the metrics that KubeFed's dashboards ask for are there", async (context) => {
  await join(context);
  const parent = await object(DEPLOYMENTS, 'measured').apply({ template: workload() });
  await parent.propagated();
  await parent.apply({ template: workload('app:2') });
  await parent.propagated();
  await parent.delete();
  await parent.gone();

  const lines = (await controller.metrics()).split('\n');
  const values = Object.fromEntries(lines.map((line) => line.split(' ')).map(([name, value]) => [name, Number(value)]));
  const state = (name) => values[`kubefedcluster_total{cluster="member1",state="${name}"}`];
  expect(['ready', 'notready', 'offline'].map(state)).toEqual([1, 0, 0]);
  const controllers = ['federateddeployment', 'federatedtypeconfig', 'replicaschedulingpreference'];
  const positive = [
    'joined_cluster_total',
    'reconcile_federated_resources_duration_seconds_count',
    'cluster_health_status_duration_seconds_count',
    'cluster_client_connection_duration_seconds_count',
    ...['create', 'update', 'delete'].map((action) => `dispatch_operation_duration_seconds_count{action="${action}"}`),
    ...controllers.flatMap((name) => [
      `controller_runtime_reconcile_total{controller="${name}",result="success"}`,
      ...['time', 'duration', 'quantile'].map(
        (word) => `controller_runtime_reconcile_${word}_seconds_count{controller="${name}"}`,
      ),
      `controller_runtime_max_concurrent_reconciles{controller="${name}"}`,
    ]),
  ];
  expect(positive.filter((series) => !(values[series] > 0))).toEqual([]);
  for (const name of controllers) {
    expect(values[`controller_runtime_reconcile_errors_total{controller="${name}"}`]).toBe(0);
    expect(values).toHaveProperty([`controller_runtime_active_workers{controller="${name}"}`]);
  }
});

test('nothing that the controller asked for was forbidden', () => {
  expect(controller.log.split('\n').filter((line) => /forbidden/i.test(line) && !line.includes('typos'))).toEqual([]);
});
