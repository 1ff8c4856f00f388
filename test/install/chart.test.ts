/** The chart and the image on a real API server. It has no nodes, so the test runs the pods' commands itself. */
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFailed, onTestFinished, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { federatedCrd, typeConfigFor } from '../../src/api/catalog.js';
import * as kinds from '../../src/api/resources.js';
import { Daemon } from '../../src/sandbox/process.js';
import { DEFAULT_HEAP, heapFlags } from '../bench/heap-flags.js';
import { eventually, findTool, needsControllerManager, outputOf, run, useFleet } from '../support/index.js';
import { buildImage } from './image.js';
import { create, OWN_API, WIDGETS } from './objects.js';

const { fleet, host, namespace } = await useFleet({ members: 0, controllerManager: true });
const { client } = host;
const [helmPath, image] = await Promise.all([findTool('helm'), buildImage(join(fleet.directory, 'image'))]);
const kubectl = (...args) => outputOf(host.kubectl(args));

function helm(args, values = undefined, into = namespace) {
  const file = join(fleet.directory, 'values.json');
  writeFileSync(file, JSON.stringify(values ?? {}));
  const chart = values ? ['deploy/chart', `--values=${file}`] : [];
  const env = { KUBECONFIG: host.kubeconfig, KUBECACHEDIR: join(fleet.directory, 'helm-cache') };
  return run(helmPath, [...args, 'fedsync', ...chart, `--namespace=${into}`], { env });
}

/** Does what a kubelet would do with the Job: runs its arguments in the image, as its ServiceAccount. */
async function runInstaller(into = namespace) {
  const jobs = (await client.list(kinds.JOBS, { namespace: into })).filter((job) => !job.metadata.deletionTimestamp);
  expect(jobs).toHaveLength(1);
  const { serviceAccountName: name, containers } = jobs[0].spec.template.spec;
  const KUBECONFIG = host.kubeconfigFor(await host.tokenFor({ namespace: into, name }));
  const [program, ...args] = [...image.command, ...containers[0].args];
  await outputOf(run(program, args, { cwd: image.cwd, env: { ...image.env, KUBECONFIG } }));
  return jobs[0].metadata.name;
}

/** Starts the Deployment's command before the Job's, as may happen, and sees it get to work once the Job is done. */
async function runPods(into = namespace) {
  const { serviceAccountName: name, containers } = (await controller(into)).spec.template.spec;
  const [{ args, env: variables, livenessProbe, readinessProbe }] = containers;
  const KUBECONFIG = host.kubeconfigFor(await host.tokenFor({ namespace: into, name }));
  const env = { ...image.env, ...Object.fromEntries(variables.map(({ name, value }) => [name, value])), KUBECONFIG };
  const address = `127.0.0.1:${await fleet.ports.reserve()}`;
  const command = [...image.command, ...args, `--healthz-addr=${address}`, '--metrics-addr=0'];
  const pod = new Daemon('the controller', command, { cwd: image.cwd, env });
  onTestFailed(() => console.error(pod.log));
  onTestFinished(() => pod.stop());
  const passes = ({ httpGet }) => eventually(async () => (await fetch(`http://${address}${httpGet.path}`)).ok);
  await passes(livenessProbe);
  await runInstaller(into);
  await passes(readinessProbe);
  await kubectl('wait', '--for=jsonpath={.status.propagationController}=Running', 'ftc/secrets', '-n', into);
  expect(await pod.stop('SIGTERM')).toBe(0);
}

const settings = async (into = namespace) =>
  (await client.get(kinds.KUBEFED_CONFIGS, { namespace: into, name: 'kubefed' })).spec;
const controller = (into = namespace) => client.get(kinds.DEPLOYMENTS, { namespace: into, name: 'fedsync-controller' });
const may = async (user, words, where) =>
  (await host.kubectl(['auth', 'can-i', `--as=${user}`, ...words.split(' '), '-n', where])).code === 0;

test('the image runs as a user by number, without the tools that built it', () => {
  expect(image.USER).toMatch(/^[1-9]\d*:\d+$/);
  for (const path of ['src', 'node_modules/typescript']) expect(existsSync(join(image.cwd, path))).toBe(false);
});

test('the chart alone installs everything, and its pods pass the restricted profile', async () => {
  await kubectl('apply', '-f', 'deploy/namespace.yaml');
  await outputOf(helm(['install'], {}));
  await runPods();
  expect(await client.list(kinds.TYPE_CONFIGS, { namespace })).toHaveLength(10);
  expect((await settings()).scope).toBe('Cluster');

  const [job] = await client.list(kinds.JOBS, { namespace });
  const { replicas, template } = (await controller()).spec;
  expect(replicas).toBe(2);
  const admit = (spec) => create(host, kinds.PODS, { namespace, name: 'pod' }, { spec }, { dryRun: true });
  for (const { spec } of [template, job.spec.template]) await admit(spec);
  await expect(admit({ ...template.spec, securityContext: {} })).rejects.toThrow('violates PodSecurity "restricted');
  await kubectl('get', 'poddisruptionbudget', 'fedsync-controller', '-n', namespace);
});

test('the plain manifests are what the release holds', async () => {
  const { stdout, code } = await host.kubectl(['diff', '--server-side', '--force-conflicts', '-k', 'deploy']);
  expect({ stdout, code }).toEqual({ stdout: '', code: 0 });
});

test("an upgrade takes KubeFed's values, and gives an enabled type's CRD the new fields", async () => {
  const crd = federatedCrd({ ...WIDGETS, shortNames: ['wd'], replicas: true }, OWN_API);
  const fieldsOf = ({ spec }) => spec.versions[0].schema.openAPIV3Schema.properties.spec.properties;
  delete fieldsOf(crd).suspend;
  await client.create(kinds.CRDS, crd);
  await client.create(kinds.TYPE_CONFIGS, typeConfigFor(WIDGETS, namespace, OWN_API));
  const [before] = await client.list(kinds.JOBS, { namespace });

  const controllermanager = {
    clusterAvailableDelay: '5s',
    clusterHealthCheckFailureThreshold: 7,
    leaderElectLeaseDuration: '40s',
    syncController: { adoptResources: 'Enabled', maxConcurrentReconciles: 4 },
    featureGates: { RawResourceStatusCollection: 'Enabled', PushReconciler: null },
    controller: { repository: 'registry.test/ops', tag: 2, env: { A: 1 }, resources: { limits: { memory: '2Gi' } } },
    webhook: { replicaCount: 3 },
    certManager: { enabled: true },
    commonNodeSelector: { pool: 'system' },
    commonTolerations: {},
  };
  await outputOf(helm(['upgrade'], { federatedGroups: ['types.kubefed.io', OWN_API.group], controllermanager }));
  expect(await runInstaller()).not.toBe(before.metadata.name);

  expect(await settings()).toMatchObject({
    clusterHealthCheck: { failureThreshold: 7, period: '10s' },
    leaderElect: { leaseDuration: '40s' },
    syncController: { adoptResources: 'Enabled' },
    featureGates: [{ name: 'RawResourceStatusCollection', configuration: 'Enabled' }],
  });
  const env = [
    { name: 'A', value: '1' },
    { name: 'NODE_OPTIONS', value: '--max-old-space-size=1536 --max-semi-space-size=64' },
  ];
  expect((await controller()).spec.template.spec).toMatchObject({
    nodeSelector: { pool: 'system' },
    containers: [{ image: 'registry.test/ops/fedsync:2', env }],
  });
  const upgraded = await client.get(kinds.CRDS, crd.metadata);
  expect(Object.keys(fieldsOf(upgraded))).toEqual(expect.arrayContaining(['suspend', 'retainReplicas']));
  expect(upgraded.spec.names.shortNames).toEqual(['fwd']);
});

test.each([
  [{ global: { scope: 'cluster' } }, 'scope'],
  [{ controllermanager: { featureGates: { Teleport: 'Enabled' } } }, 'Teleport'],
  [{ controllermanager: { controller: { image: 'kubefed' } } }, "names KubeFed's image"],
])('the values %j are refused', async (values, cause) => {
  expect(await helm(['template'], values)).toMatchObject({ code: 1, stderr: expect.stringContaining(cause) });
});

test.each([
  [{}, DEFAULT_HEAP],
  [{ controllermanager: { controller: { resources: { limits: { memory: '1536Mi' } } } } }, 1152],
])('with %j, Node gets the flags that the benchmark measures with', async (values, heap) => {
  expect(await outputOf(helm(['template'], values))).toContain(heapFlags(heap).join(' '));
});

test('the alerts look at the metrics of the release', async () => {
  const rendered = await outputOf(helm(['template'], { monitoring: { enabled: true } }, 'ops'));
  const rules = parseAllDocuments(rendered).find((document) => document.get('kind') === 'PrometheusRule');
  const expressions = rules.toJS().spec.groups[0].rules.map(({ expr }) => expr);
  expect(expressions).toHaveLength(7);
  for (const expression of expressions) expect(expression).toContain('{job="fedsync-metrics", namespace="ops"');
});

test('viewers cannot read FederatedSecrets, and no tenant can widen a FederatedNamespace', async (context) => {
  await needsControllerManager(context);
  for (const role of ['view', 'edit', 'admin']) {
    await kubectl('create', 'rolebinding', role, `--clusterrole=${role}`, `--user=${role}`, '-n', 'default');
  }
  const ask = (role, verb, plural) => may(role, `${verb} federated${plural}.types.kubefed.io`, 'default');
  await eventually(() => ask('view', 'list', 'deployments'));
  await eventually(() => ask('edit', 'create', 'secrets'));
  await eventually(() => ask('admin', 'get', 'namespaces'));
  expect(await ask('view', 'get', 'secrets')).toBe(false);
  expect(await ask('view', 'patch', 'deployments')).toBe(false);
  expect(await ask('admin', 'patch', 'namespaces')).toBe(false);
  expect(await ask('admin', 'create', 'namespaces')).toBe(false);
});

test('the controller reads no Secret outside its namespace, and deletes no parent', async () => {
  const account = `system:serviceaccount:${namespace}:fedsync-controller`;
  expect(await may(account, 'get secrets', namespace)).toBe(true);
  expect(await may(account, 'get secrets', 'default')).toBe(false);
  expect(await may(account, 'delete federatedsecrets.types.kubefed.io', 'default')).toBe(false);
});

test('a Namespaced release, rendered as a GitOps tool does, reaches its own namespace only', async () => {
  const stdin = await outputOf(helm(['template'], { global: { scope: 'Namespaced' }, createNamespace: true }, 'team'));
  await outputOf(host.kubectl(['apply', '-f', '-'], { stdin }));
  await runPods('team');
  expect((await settings('team')).scope).toBe('Namespaced');
  const list = (where) =>
    may('system:serviceaccount:team:fedsync-controller', 'list federatedjobs.types.kubefed.io', where);
  expect([await list('team'), await list('default')]).toEqual([true, false]);
});

test('uninstalling the release keeps the settings and types', async () => {
  await outputOf(helm(['uninstall']));
  expect(await controller()).toBeUndefined();
  expect((await settings()).syncController.adoptResources).toBe('Enabled');
  expect(await client.list(kinds.TYPE_CONFIGS, { namespace })).toHaveLength(11);
});
