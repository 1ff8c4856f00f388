/** What users get wrong, and what members refuse. */
import { describe, expect, test } from 'vitest';
import { CONFIG_MAPS, DEPLOYMENTS, EVENTS, SECRETS } from '../../src/api/resources.js';
import { eventually, outputOf } from '../support/index.js';
import { DATA, federatedNamespace, on, workload } from './federated.js';

export function describeMistakes({ host, controller, members: [one, two] }, shop) {
  describe('mistakes', () => {
    const stalled = (parent, ...words) =>
      parent.status(({ conditions }) => {
        const { message } = conditions.find(({ type }) => type === 'Stalled');
        for (const word of words) expect(message).toContain(word);
      });

    test('each names its cluster, field and cause, and deletes nothing', async () => {
      const parent = await shop.object(DEPLOYMENTS, 'mistaken').apply({ template: workload() });
      const { clusters } = await parent.propagated();
      const cases = [
        [
          { placement: { clusterSelector: { matchExpressions: [{ key: 'region', operator: 'in', values: ['eu'] }] } } },
          'spec.placement.clusterSelector.matchExpressions[0]',
          '"in"',
        ],
        [
          { overrides: [{ clusterName: 'member2', clusterOverrides: [{ path: '/spec/nothing/here', value: 1 }] }] },
          'member2',
          'spec.overrides[0].clusterOverrides[0]',
          '/spec/nothing does not exist',
        ],
        [
          {
            overrides: [
              {
                clusterName: 'member2',
                clusterOverrides: [{ path: '/spec/replicas', value: '${cluster.labels.size}' }],
              },
            ],
          },
          'member2',
          'no such label',
        ],
        [{ template: workload('app:1', { replica: 3 }) }, 'member1', '.spec.replica', 'not declared'],
        [{ template: workload('app:1', { minReadySeconds: -1 }) }, 'member1', 'spec.minReadySeconds'],
        [
          { template: workload('app:1', { selector: { matchExpressions: [{ key: 'app', operator: 'Exists' }] } }) },
          'member1',
          'immutable',
        ],
      ];
      for (const [spec, ...words] of cases) {
        await parent.apply({ template: workload(), ...spec });
        await stalled(parent, ...words);
      }
      await parent.apply({ template: workload() });
      expect((await parent.propagated()).clusters.map(({ uid }) => uid)).toEqual(clusters.map(({ uid }) => uid));
    });

    test('a parent nested thousands deep is refused, and disturbs no other', async () => {
      const parent = shop.object(CONFIG_MAPS, 'abyss');
      const abyss = `${'['.repeat(9000)}9007199254740993${']'.repeat(9000)}`;
      const stdin = JSON.stringify(parent.manifest({ template: { abyss: 0 }, rollout: { stages: [] } })).replace(
        '"abyss":0',
        `"abyss":${abyss}`,
      );
      await outputOf(
        host.kubectl(
          ['create', '--raw', '/apis/types.kubefed.io/v1beta1/namespaces/shop/federatedconfigmaps', '-f', '-'],
          { stdin },
        ),
      );
      await stalled(parent, 'spec.template nests deeper than the limit of 100 levels');
      await (await shop.object(CONFIG_MAPS, 'beside-abyss').apply(DATA)).propagated();
      await parent.delete();
      await parent.gone();
    });

    test('a refused write is retried until it is accepted', async () => {
      const namespace = await federatedNamespace(host, 'quota', on(two));
      await namespace.propagated();
      await outputOf(two.kubectl(['-n', 'quota', 'create', 'quota', 'full', '--hard=configmaps=0']));
      const full = JSON.stringify({ status: { hard: { configmaps: '0' }, used: { configmaps: '0' } } });
      await outputOf(two.kubectl(['-n', 'quota', 'patch', 'quota', 'full', '--subresource=status', '-p', full]));
      await eventually(() =>
        expect(
          two.client.create(CONFIG_MAPS, { metadata: { namespace: 'quota', name: 'probe' } }, { dryRun: true }),
        ).rejects.toThrow('quota'),
      );
      const parent = await namespace.object(CONFIG_MAPS, 'refused').apply(DATA);
      await parent.entry(two, { status: 'CreationFailed', message: expect.stringContaining('quota') });
      await outputOf(two.kubectl(['-n', 'quota', 'delete', 'quota', 'full']));
      await parent.propagated();
    });

    test('a parent with no room for its ledger gets a warning, and no copy until it has', async () => {
      const parent = await shop.object(CONFIG_MAPS, 'crowded').apply(DATA, { note: 'x'.repeat(256 * 1024 - 10) });
      const warnings = () => host.client.list(EVENTS, { fieldSelector: 'involvedObject.name=crowded' });
      await eventually(async () => expect(await warnings()).toMatchObject([{ reason: 'TooLarge' }]));
      expect(await parent.copyIn(one)).toBeUndefined();
      await (await parent.apply(DATA)).propagated();
    });

    test("a Secret's values reach no status, event or log", async () => {
      const secret = 'hunter2-do-not-show';
      const parent = shop.object(SECRETS, 'refused');
      const templates = [
        { data: { a: secret } },
        { stringData: { a: [secret] } },
        { type: 'kubernetes.io/dockerconfigjson', stringData: { '.dockerconfigjson': secret } },
        { stringData: { 'bad key': secret } },
      ];
      const seen = [];
      for (const template of templates) seen.push(await stalled(await parent.apply({ template }), 'member1'));
      await parent.delete();
      const text = JSON.stringify([seen, await host.client.list(EVENTS), controller.log]);
      for (const form of [secret, btoa(secret), one.token]) expect(text).not.toContain(form);
    });
  });
}
