import { describe, expect, test } from 'vitest';
import { CONFIG_MAPS, DEPLOYMENTS, EVENTS, JOBS, NAMESPACES, SECRETS, SERVICES } from '../../src/api/resources.js';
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
  AS_USER,
  clusterStatus,
  DATA,
  createNamespace,
  federated,
  federatedNamespace,
  managedLabel,
  on,
  workload,
} from './federated.js';
import { describeAnyType } from './any-type.js';
import { describeMistakes } from './mistakes.js';

const setup = await useFederation({
  members: 2,
  controllerManager: ['member1'],
  labels: { member1: { region: 'eu' }, member2: { region: 'us' } },
});
const { host, members, controller, federation } = setup;
const [one, two] = members;
const shop = await federatedNamespace(host, 'shop');
await shop.propagated();

const plant = (member, name, metadata = {}) =>
  member.client.create(
    CONFIG_MAPS,
    { metadata: { namespace: 'shop', name, ...metadata }, data: { theirs: 'kept' } },
    AS_USER,
  );

describe('placement', () => {
  test('follows names and selectors, and removes the copy from a deselected member', async () => {
    const parent = await shop.object(CONFIG_MAPS, 'moving').apply({ ...DATA, placement: on(one, { name: 'unknown' }) });
    expect((await parent.propagated()).clusters).toEqual([
      { name: 'member1', uid: (await parent.copyIn(one)).metadata.uid },
    ]);
    expect(await parent.copyIn(two)).toBeUndefined();

    await parent.apply({ ...DATA, placement: { clusterSelector: { matchLabels: { region: 'us' } } } });
    await parent.arrives(two, { data: { k: 'v' } });
    await parent.leaves(one);
    await eventually(async () => expect(await parent.ledger()).toBe('member2'));
  });

  test('is limited by the FederatedNamespace, and waits for one', async () => {
    await createNamespace(host, 'narrow');
    const parent = await federated(host, CONFIG_MAPS, 'narrow', 'early').apply(DATA);
    await parent.condition('Propagation', { status: 'False', reason: 'NamespaceNotFederated' });
    await federatedNamespace(host, 'narrow', on(two));
    expect((await parent.propagated()).clusters.map(({ name }) => name)).toEqual(['member2']);
  });

  test('a FederatedNamespace for default governs its contents and is not itself propagated', async () => {
    const namespace = await federatedNamespace(host, 'default', on(one));
    await (await namespace.object(CONFIG_MAPS, 'inside').apply(DATA)).arrives(one);
    await namespace.condition('Ready', { status: 'True' });
    expect((await namespace.get()).metadata.finalizers).toBeUndefined();
    expect(managedLabel(await namespace.copyIn(one))).toBeUndefined();
  });
});

describe('content', () => {
  test('overrides apply by selector and then by name, and cannot redirect the write', async () => {
    const parent = await shop.object(CONFIG_MAPS, 'patched').apply({
      template: { metadata: { annotations: { note: 'kept' } }, data: { site: 'none', tier: 'base' } },
      overrides: [
        {
          clusterName: 'member2',
          clusterOverrides: [
            { path: '/data/tier', value: 'named' },
            { path: '/metadata', value: { name: 'other', namespace: 'kube-system' } },
          ],
        },
        {
          clusterSelector: {},
          clusterOverrides: [
            { path: '/data/tier', value: '$${cluster.name}' },
            { path: '/data/site', value: '${cluster.name}.${cluster.labels.region}' },
          ],
        },
      ],
    });
    await parent.arrives(one, {
      metadata: { annotations: { note: 'kept' } },
      data: { site: 'member1.eu', tier: '${cluster.name}' },
    });
    await parent.arrives(two, { data: { site: 'member2.us', tier: 'named' } });
    expect(await two.client.get(CONFIG_MAPS, { namespace: 'kube-system', name: 'other' })).toBeUndefined();
  });

  test('text and numbers arrive exactly', async () => {
    const data = {
      odd: 'a\u0085b\u007f\u009f\u2028\ufeff\uffff\u0000😀',
      yes: 'yes',
      octal: '0644',
      date: '2027-01-02',
      space: ' a \r\n\tb ',
      slash: '\\/ "q" <&>',
    };
    const text = await shop.object(CONFIG_MAPS, 'text').apply({ template: { data } });
    expect((await text.arrives(one)).data).toEqual(data);

    const template = workload();
    template.spec.template.spec.terminationGracePeriodSeconds = 9007199254740993n;
    const copy = await (await shop.object(DEPLOYMENTS, 'wide').apply({ template })).arrives(one);
    expect(copy.spec.template.spec.terminationGracePeriodSeconds).toBe(9007199254740993n);
  });

  test('a dropped field is pruned, also from stringData, and what others added stays', async () => {
    const parent = await shop
      .object(SECRETS, 'pruned')
      .apply({ template: { stringData: { a: '1', b: '2' }, data: { c: null } } });
    await parent.arrives(one);
    await parent.editCopy(one, { metadata: { labels: { local: 'yes' } } });
    await parent.apply({ template: { stringData: { a: '3' } } });
    const copy = await parent.arrives(one, { metadata: { labels: { local: 'yes' } }, data: { a: btoa('3') } });
    expect(Object.keys(copy.data)).toEqual(['a']);
  });

  test("retainReplicas keeps a member's own count through updates", async () => {
    const parent = await shop.object(DEPLOYMENTS, 'scaled').apply({ template: workload(), retainReplicas: true });
    await parent.propagated();
    await outputOf(one.kubectl(['-n', 'shop', 'scale', 'deployment', 'scaled', '--replicas=7']));
    await parent.apply({ template: workload('app:2'), retainReplicas: true });
    await parent.arrives(one, workload('app:2', { replicas: 7 }));
    await parent.arrives(two, workload('app:2', { replicas: 2 }));
  });

  test('repeated env names arrive as written, and can be changed and dropped', async () => {
    const parent = shop.object(DEPLOYMENTS, 'repeated');
    const env = (...values) => ({ env: values.map((value) => ({ name: 'A', value })) });
    for (const [image, container] of [
      ['app:1', env('1', '$(A)2')],
      ['app:2', env('1', '$(A)2')],
      ['app:2', env('1')],
      ['app:3', env('3', '4')],
    ]) {
      await parent.apply({ template: workload(image, {}, container) });
      await parent.arrives(one, workload(image, {}, container));
      await parent.propagated();
    }
    await parent.apply({ template: workload('app:4') });
    expect((await parent.arrives(one, workload('app:4'))).spec.template.spec.containers[0].env).toBeUndefined();
    await parent.apply({ template: workload('app:5', {}, env('5', '6')) });
    await parent.propagated();
  });
});

describe('drift', () => {
  test('a changed, scaled, stripped or deleted copy is repaired', async () => {
    const parent = await shop.object(DEPLOYMENTS, 'drifting').apply({ template: workload() });
    const { uid } = (await parent.propagated()).clusters[0];
    await outputOf(one.kubectl(['-n', 'shop', 'scale', 'deployment', 'drifting', '--replicas=9']));
    await parent.arrives(one, workload());

    const bare = { apiVersion: 'apps/v1', kind: 'Deployment', metadata: parent.key, ...workload('rogue:1') };
    await outputOf(one.kubectl(['replace', '-f', '-'], { stdin: JSON.stringify(bare) }));
    await parent.arrives(one, { metadata: { uid, labels: { 'kubefed.io/managed': 'true' } }, ...workload() });

    await two.client.delete(DEPLOYMENTS, parent.key);
    await parent.arrives(two, workload());
  });

  test('leftovers that clash with the template are replaced, with no deletion', async () => {
    const ports = [{ name: 'http', port: 80 }];
    const service = await shop.object(SERVICES, 'ports').apply({ template: { spec: { type: 'NodePort', ports } } });
    const before = await service.arrives(one);
    await service.editCopy(one, { spec: { ports: [{ ...before.spec.ports[0], port: 81 }] } });
    await service.arrives(one, {
      metadata: { uid: before.metadata.uid },
      spec: { clusterIP: before.spec.clusterIP, ports },
    });

    const parent = await shop
      .object(DEPLOYMENTS, 'clash')
      .apply({ template: workload('app:1', {}, { env: [{ name: 'A', value: '1' }] }) });
    const { metadata } = await parent.arrives(one);
    const valueFrom = { fieldRef: { fieldPath: 'metadata.name' } };
    await parent.editCopy(
      one,
      workload(
        'app:1',
        {},
        {
          env: [
            { name: 'A', valueFrom },
            { name: 'LOCAL', value: 'x' },
          ],
        },
      ),
    );
    await parent.arrives(
      one,
      workload(
        'app:1',
        {},
        {
          env: [
            { name: 'A', value: '1' },
            { name: 'LOCAL', value: 'x' },
          ],
        },
      ),
    );
    await parent.apply({ template: workload('app:1', { strategy: { type: 'Recreate' } }) });
    await parent.arrives(one, { metadata: { uid: metadata.uid }, spec: { strategy: { type: 'Recreate' } } });
    await parent.propagated();
  });

  test('repairs back off when another manager insists, and the status names it', async () => {
    const parent = await shop.object(CONFIG_MAPS, 'contested').apply({ ...DATA, placement: on(two) });
    await parent.propagated();
    await eventually(async () => {
      await parent.editCopy(two, { data: { k: 'mine' } }, 'stubborn-operator');
      expect((await parent.get()).status.clusters[0]).toMatchObject({
        status: 'Contested',
        message: expect.stringContaining('stubborn-operator'),
      });
    });
    await parent.arrives(two, DATA.template);
    await parent.propagated();
  });

  test('a deleted namespace comes back with its contents', async (context) => {
    await needsControllerManager(context);
    const namespace = await federatedNamespace(host, 'phoenix', on(one));
    const parent = await namespace.object(CONFIG_MAPS, 'inside').apply(DATA);
    const before = await parent.arrives(one);
    await one.client.delete(NAMESPACES, { name: 'phoenix' });
    await eventually(async () => expect((await parent.arrives(one)).metadata.uid).not.toBe(before.metadata.uid), {
      timeout: 60_000,
    });
    await parent.propagated();
  });

  test('a Job that its TTL removed is not run again until its template changes', async (context) => {
    await needsControllerManager(context);
    const job = (image) => ({
      placement: on(one),
      template: {
        spec: {
          ttlSecondsAfterFinished: 0,
          template: { spec: { restartPolicy: 'Never', containers: [{ name: 'job', image }] } },
        },
      },
    });
    const parent = await shop.object(JOBS, 'once').apply(job('job:1'));
    const finish = async () => {
      await parent.propagated();
      await parent.arrives(one);
      const at = '2020-01-01T00:00:00Z';
      const conditions = ['SuccessCriteriaMet', 'Complete'].map((type) => ({
        type,
        status: 'True',
        lastTransitionTime: at,
      }));
      await one.client.patch(
        JOBS,
        parent.key,
        { status: { startTime: at, completionTime: at, succeeded: 1, conditions } },
        { subresource: 'status' },
      );
      await parent.leaves(one);
      await parent.condition('Ready', { status: 'True' });
    };
    await finish();
    await consistently(async () => expect(await parent.copyIn(one)).toBeUndefined());
    await parent.apply(job('job:2'));
    await finish();
  });
});

describe('ownership', () => {
  test("someone else's object is neither overwritten nor deleted", async () => {
    const theirs = await plant(one, 'taken');
    const parent = await shop.object(CONFIG_MAPS, 'taken').apply(DATA);
    await parent.entry(one, { status: 'AlreadyExists' });
    await parent.arrives(two);
    await parent.delete();
    await parent.gone();
    expect((await parent.copyIn(one)).metadata.resourceVersion).toBe(theirs.metadata.resourceVersion);
  });

  test('the copy is created once the obstacle is gone', async () => {
    await plant(one, 'cleared');
    const parent = await shop.object(CONFIG_MAPS, 'cleared').apply(DATA);
    await parent.entry(one, { status: 'AlreadyExists' });
    await one.client.delete(CONFIG_MAPS, parent.key);
    await parent.propagated();
  });

  test('adoption needs the annotation or the setting, which applies live', async () => {
    const [first, second] = [await plant(one, 'asked'), await plant(one, 'allowed')];
    const asked = await shop.object(CONFIG_MAPS, 'asked').apply(DATA, { 'fedsync.io/adopt': 'true' });
    await asked.arrives(one, { metadata: { uid: first.metadata.uid }, data: { k: 'v', theirs: 'kept' } });
    await eventually(async () =>
      expect((await host.client.list(EVENTS, { namespace: 'shop' })).map(({ reason }) => reason)).toContain(
        'AdoptedInCluster',
      ),
    );

    const allowed = await shop.object(CONFIG_MAPS, 'allowed').apply(DATA);
    await allowed.entry(one, { status: 'AlreadyExists' });
    await federation.configure({ syncController: { adoptResources: 'Enabled' } });
    await allowed.arrives(one, { metadata: { uid: second.metadata.uid }, data: { k: 'v' } });
    await federation.configure({ syncController: { adoptResources: 'Disabled' } });
  });

  test('marks that were copied onto another object do not make it ours', async () => {
    const { labels, annotations } = (await (await shop.object(CONFIG_MAPS, 'original').apply(DATA)).arrives(one))
      .metadata;
    await plant(one, 'derived', { labels, annotations });
    await (await shop.object(CONFIG_MAPS, 'derived').apply(DATA)).entry(one, { status: 'AlreadyExists' });
    await plant(one, 'unlabelled');
    await (await shop.object(CONFIG_MAPS, 'unlabelled').apply(DATA)).entry(one, { status: 'AlreadyExists' });
  });

  test('an opted-out copy is neither updated nor deleted', async () => {
    const parent = await shop.object(CONFIG_MAPS, 'opted-out').apply(DATA);
    await parent.propagated();
    await parent.editCopy(one, { metadata: { labels: { 'kubefed.io/managed': 'false' } } });
    await parent.apply({ template: { data: { k: 'new' } } });
    await parent.entry(one, { status: 'ManagedLabelFalse' });
    await parent.delete();
    await parent.gone();
    expect((await parent.copyIn(one)).data).toEqual({ k: 'v' });
  });
});

describeMistakes(setup, shop);
describeAnyType(setup, shop);

test('a settled system, restarted, writes nothing', async () => {
  await clusterStatus(setup, two, { settledLabels: { region: 'us' } });
  await untilNoWrites([host, one, two]);
  const writes = await writesDuring([host, one, two], async () => {
    expect(await controller.stop()).toBe(0);
    await controller.start();
    await eventually(async () =>
      expect(await controller.metrics()).toMatch(/reconcile_total\{controller="federateddeployment",result="success"/),
    );
    await consistently(() => true, { duration: 4000 });
  });
  expect(writes).toEqual({});
});
