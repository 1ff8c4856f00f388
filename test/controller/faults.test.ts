import https from 'node:https';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { federatedResource } from '../../src/api/catalog.js';
import { CONFIG_MAPS, KUBEFED_CLUSTERS, LEASES, NAMESPACES, SECRETS } from '../../src/api/resources.js';
import { consistently, eventually, outputOf, QUICK_TIMINGS, useFederation } from '../support/index.js';
import { listen } from '../support/proxies.js';
import { clusterStatus, federatedNamespace, managedLabel, on, pendingRemovals } from './federated.js';
import { LocalFederation } from '../../src/sandbox/federation.js';

const setup = await useFederation({ members: 2, config: { federationId: 'blue' } });
const { host, members, federation, fleet, namespace: system } = setup;
let { controller } = setup;
const [one, two] = members;
const shop = await federatedNamespace(host, 'shop');
await shop.propagated();

const data = (k) => ({ template: { data: { k } } });
const ready = (member, expected) =>
  clusterStatus(setup, member, {
    conditions: expect.arrayContaining([expect.objectContaining({ type: 'Ready', ...expected })]),
  });
const leader = async () =>
  (await host.client.get(LEASES, { namespace: system, name: 'fedsync-controller' })).spec.holderIdentity;
const unregister = (name) => host.client.delete(KUBEFED_CLUSTERS, { namespace: system, name });

let edits = 0;
/** An edit still reaches these members. */
async function works(...healthy) {
  const k = String(++edits);
  const parent = await shop.object(CONFIG_MAPS, 'canary').apply(data(k));
  for (const member of healthy) await parent.arrives(member, { data: { k } });
  return parent;
}

/** Registers member2 through a proxy, where `intercept` can answer a request, or leave it hanging, by returning true. */
async function throughProxy(intercept) {
  const [cert, key] = ['tls.crt', 'tls.key'].map((file) => readFileSync(join(fleet.directory, file)));
  const server = https.createServer({ cert, key }, (request, response) => {
    if (intercept(request, response)) return;
    const upstream = https.request(
      two.url + request.url,
      { method: request.method, headers: request.headers, ca: two.ca },
      (answer) => {
        response.writeHead(answer.statusCode, answer.headers).flushHeaders();
        answer.on('error', () => {}).pipe(response);
      },
    );
    request.pipe(upstream.on('error', () => response.destroy()));
    response.on('close', () => upstream.destroy());
  });
  const proxy = await listen(server);
  await federation.register(two, { spec: { apiEndpoint: `127.0.0.1:${proxy.port}` } });
  onTestFinished(async () => {
    await federation.register(two);
    await works(two);
    proxy.close();
  });
}

describe('a broken member affects only itself', () => {
  test('a missing Secret, a refused token and a rotated one', async () => {
    await host.client.delete(SECRETS, { namespace: system, name: 'member2-token' });
    await ready(two, {
      status: 'False',
      reason: 'ClusterConfigMalformed',
      message: expect.stringContaining('member2-token'),
    });
    await (await works(one)).entry(two, { status: 'ClusterNotReady' });

    await federation.register({ ...two, token: 'expired-token' });
    await ready(two, { status: 'False', message: expect.stringContaining('the token was refused') });
    await federation.register({ ...two, token: `${two.token}\r\n` });
    await works(one, two);
    expect(controller.log).not.toMatch(new RegExp(`expired-token|${two.token}`));
  });

  test('a certificate that is not trusted', async () => {
    await federation.register(two, { spec: { caBundle: undefined } });
    await ready(two, {
      status: 'False',
      reason: 'ClusterNotReachable',
      message: expect.stringContaining('certificate'),
    });
    await works(one);
    await federation.register(two);
    await works(two);
  });

  test('a list that hangs', async () => {
    let hanging = true;
    let hung = 0;
    await throughProxy(({ url }) => hanging && url.startsWith('/api/v1/configmaps') && ++hung);
    await eventually(() => hung > 0);
    // An edit does not wait for the list.
    const parent = await works(one, two);
    await (await shop.object(SECRETS, 'unaffected').apply({})).propagated();
    const degraded = expect.objectContaining({
      type: 'Degraded',
      message: 'could not list configmaps in member2: no answer within 30 s',
    });
    await eventually(() => clusterStatus(setup, two, { conditions: [{ type: 'Ready' }, degraded] }), {
      timeout: 45_000,
    });
    await parent.entry(two, { status: 'CachedRetrievalFailed' });
    hanging = false;
  });

  test('only consecutive failures make it unready', async () => {
    const answers = [];
    await throughProxy(
      ({ url }, response) => url === '/healthz' && answers.shift() === 'fail' && !!response.writeHead(500).end(),
    );
    await works(two);
    await ready(two, { status: 'True' });
    const lapses = () => controller.log.split('a member is unready').length;
    const before = lapses();
    answers.push('fail', 'ok', 'fail', 'ok', 'fail', 'ok', 'ok');
    await eventually(() => answers.length === 0);
    expect(lapses()).toBe(before);
    answers.push('fail', 'fail');
    await eventually(() => expect(lapses()).toBe(before + 1));
  });

  test('the same cluster under a second name is not ready, and says why', async () => {
    await federation.register({ ...one, name: 'alias' });
    await ready(
      { name: 'alias' },
      { status: 'False', reason: 'DuplicateCluster', message: expect.stringContaining('member1') },
    );
    await works(one);
    await unregister('alias');
  });

  test('a member that is rebuilt empty gets everything back', async () => {
    const parent = await works(two);
    await two.wipe();
    await parent.arrives(two);
    await parent.propagated();
  });
});

describe('leaders', () => {
  test('a standby takes over after a clean stop', async () => {
    const [first, standby] = [await leader(), await federation.startController()];
    expect((await fetch(`${standby.healthUrl}/healthz`)).status).toBe(200);
    expect(await standby.metrics()).toContain('fedsync_leader 0');
    expect(await controller.stop()).toBe(0);
    await works(one, two);
    expect(await leader()).not.toBe(first);
    expect(await standby.metrics()).toContain('fedsync_leader 1');
    controller = standby;
  });

  test('one that is frozen past its lease writes nothing when it thaws', async () => {
    const [frozen, successor] = [controller, await federation.startController()];
    const parent = await works(one, two);
    await parent.propagated();
    const writes = async () => (await frozen.metrics()).match(/^dispatch_operation_duration_seconds_count.*/gm);
    const before = await writes();
    frozen.signal('SIGSTOP');
    // Events that the frozen leader would answer with writes wait in its sockets.
    await one.client.delete(CONFIG_MAPS, parent.key);
    await works(one, two);
    await parent.delete();
    await parent.gone();
    frozen.signal('SIGCONT');
    await eventually(() => expect(frozen.log).toContain('no longer leading'));
    await consistently(async () => expect(await parent.copyIn(one)).toBeUndefined());
    expect(await writes()).toEqual(before);
    await frozen.stop();
    controller = successor;
  });

  test('being killed under churn, while a member dies and the host restarts, leaks and loses nothing', async () => {
    const churn = await federatedNamespace(host, 'churn');
    await churn.propagated();
    const placements = [on(one), on(two), on(one, two)];
    const wanted = new Map();
    let round = 0;
    const stir = async () => {
      round++;
      await Promise.all(
        Array.from({ length: 30 }, async (_, i) => {
          const parent = churn.object(CONFIG_MAPS, `object-${i}-${Math.floor((i + round) / 3)}`);
          const doomed = (i + round) % 3 === 2;
          const spec = { ...data(String(round)), placement: placements[(i * round) % 3] };
          await parent.apply(spec, { 'fedsync.io/deletion-timeout': '1s' });
          wanted.set(parent.key.name, spec);
          if (doomed) await parent.delete().then(() => wanted.delete(parent.key.name));
        }),
      );
    };
    const faults = [() => {}, () => two.stop(), () => two.start(), () => host.stop().then(() => host.start())];
    for (const fault of faults) {
      await Promise.all([stir(), controller.restart('SIGKILL')]);
      await fault();
      await works(one);
      await stir();
    }

    const held = async (member) =>
      Object.fromEntries(
        (await member.client.list(CONFIG_MAPS, { namespace: 'churn' })).map((copy) => [
          copy.metadata.name,
          copy.data.k,
        ]),
      );
    const due = (member) =>
      Object.fromEntries(
        [...wanted]
          .filter(([, { placement }]) => placement.clusters.some(({ name }) => name === member.name))
          .map(([name, spec]) => [name, spec.template.data.k]),
      );
    for (const member of members) await eventually(async () => expect(await held(member)).toEqual(due(member)));
    await eventually(async () =>
      expect(await host.client.list(federatedResource(CONFIG_MAPS), { namespace: 'churn' })).toHaveLength(wanted.size),
    );
    await eventually(async () => expect(await pendingRemovals(host)).toEqual([]), { timeout: 60_000 });
  }, 300_000);
});

describe('hosts', () => {
  test('the host can be its own member, and keeps its own namespace', async () => {
    await federation.register(host);
    const namespace = await federatedNamespace(host, 'home', on(host));
    const parent = await namespace.object(CONFIG_MAPS, 'local').apply(data('v'));
    await parent.arrives(host);
    await namespace.propagated();
    for (const each of [parent, namespace]) await each.delete().then(each.gone);
    expect(await parent.copyIn(host)).toBeUndefined();
    expect(await host.client.get(NAMESPACES, { name: 'home' })).toMatchObject({ status: { phase: 'Active' } });
    await unregister(host.name);
  });

  test("two hosts that share a member never touch each other's copies", async () => {
    await unregister(two.name);
    const view = Object.create(fleet, { host: { value: two }, members: { value: [one] } });
    view.fedsync = (args) => fleet.fedsync([...args, '--host-cluster-context', two.name]);
    const green = new LocalFederation(view);
    onTestFinished(() => green.stop());
    await green.start({ config: { ...QUICK_TIMINGS, syncController: { adoptResources: 'Enabled' } } });

    const ours = await shop.object(CONFIG_MAPS, 'disputed').apply(data('blue'));
    const before = await ours.arrives(one);
    const theirNamespace = await federatedNamespace(two, 'shop');
    const theirs = await theirNamespace.object(CONFIG_MAPS, 'disputed').apply(data('green'));
    await theirs.entry(one, { status: 'AlreadyExists', message: expect.stringContaining('federation blue') });
    await (await theirNamespace.object(CONFIG_MAPS, 'green-only').apply(data('green'))).propagated();
    for (const each of [theirs, theirNamespace]) await each.delete().then(each.gone);
    expect(await ours.copyIn(one)).toEqual(before);
    expect((await shop.copyIn(one)).status.phase).toBe('Active');
  });

  test('a host rebuilt with its id takes its copies over in place, in whatever order the parents arrive', async () => {
    const names = ['early', 'late', 'never'];
    const parents = await Promise.all(names.map((name) => shop.object(CONFIG_MAPS, name).apply(data('old'))));
    const uids = async () =>
      Promise.all([shop, ...parents].map(async (parent) => (await parent.arrives(one)).metadata.uid));
    const before = await uids();
    await controller.stop('SIGKILL');
    await host.wipe();

    await federation.install();
    await federation.configure({ ...QUICK_TIMINGS, federationId: 'blue' });
    controller = await federation.startController();
    await outputOf(host.kubectl(['create', 'namespace', 'shop']));
    await (await parents[0].apply(data('new'))).condition('Propagation', { reason: 'NamespaceNotFederated' });
    await federation.register(one);
    await eventually(async () =>
      expect(await controller.metrics()).toMatch(/fedsync_stray_copies\{cluster="member1"\} [1-9]/),
    );
    await shop.apply({});
    await parents[1].apply(data('new'));
    for (const parent of parents.slice(0, 2)) await parent.arrives(one, { data: { k: 'new' } });
    expect(await uids()).toEqual(before);
    expect(managedLabel(await parents[2].copyIn(one))).toBe('true');
  });
});
