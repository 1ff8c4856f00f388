/** On the model, because these need a watch that stays open while it lags, or while its server is replaced. */
import { expect, test } from 'vitest';
import { CONFIG_MAPS } from '../../src/api/resources.js';
import { Client } from '../../src/kube/client.js';
import { pause } from '../../src/kube/clock.js';
import { Informer } from '../../src/kube/informer.js';
import { Chance } from '../simulation/chance.js';
import { Cluster } from '../simulation/model/cluster.js';
import { directTransport } from '../simulation/model/server.js';
import { SECOND, VirtualClock } from '../simulation/virtual-clock.js';

const USER = { manager: 'test' };
const named = (name) => ({ namespace: 'default', name });

async function watchedWithLag(lag) {
  const clock = new VirtualClock(new Chance('informer'));
  const cluster = new Cluster('member', clock);
  const create = (name) => cluster.create(CONFIG_MAPS, { metadata: named(name) }, USER);
  ['a', 'b'].forEach(create);
  const direct = directTransport(cluster);
  const send = ({ onLine, ...request }) =>
    direct.send({ ...request, onLine: onLine && ((line) => clock.after(lag, () => onLine(line))) });
  const client = new Client({ ...direct, send }, { clock });
  const informer = new Informer({ client, resource: CONFIG_MAPS, reduce: (object) => object }).start();
  await clock.advance(SECOND);
  return { clock, cluster, create, informer };
}

test('a lagging watch does not bring back an object that a read showed to be gone, and does bring its successor', async () => {
  const { clock, cluster, create, informer } = await watchedWithLag(10 * SECOND);
  cluster.patch(CONFIG_MAPS, named('a'), { data: { k: 'v' } }, USER);
  await informer.refresh('default/a');
  await clock.advance(5 * SECOND);
  cluster.delete(CONFIG_MAPS, named('a'));
  await informer.refresh('default/a');
  await clock.advance(6 * SECOND);
  expect(informer.get('default/a')).toBeUndefined();

  const successor = create('a');
  await clock.advance(11 * SECOND);
  expect(informer.get('default/a').metadata.uid).toBe(successor.metadata.uid);
});

test('a cache is listed again when a read shows that its cluster was rebuilt behind a silent watch', async () => {
  const { clock, cluster, create, informer } = await watchedWithLag(60 * SECOND);
  cluster.wipe();
  create('c');
  await expect(informer.refresh('default/c')).rejects.toThrow('gone back to an earlier state');
  await clock.advance(SECOND);
  expect([...informer.keys()]).toEqual(['default/c']);
});

test('an eager cache takes in an edit while its first list is slow, and the list does not undo it', async () => {
  const clock = new VirtualClock(new Chance('informer'));
  const cluster = new Cluster('host', clock);
  for (const name of ['a', 'b', 'c']) cluster.create(CONFIG_MAPS, { metadata: named(name) }, USER);
  const direct = directTransport(cluster);
  const send = (request) => {
    const exchange = direct.send(request);
    const delay = request.path.includes('continue=') ? 10 * SECOND : 0;
    return { ...exchange, response: pause(clock, delay).then(() => exchange.response) };
  };
  const client = new Client({ ...direct, send }, { clock });
  const informer = new Informer({ client, resource: CONFIG_MAPS, eager: true, reduce: (object) => object }).start();
  await clock.advance(SECOND);
  for (const name of ['b', 'c']) cluster.patch(CONFIG_MAPS, named(name), { data: { k: 'new' } }, USER);
  cluster.delete(CONFIG_MAPS, named('c'));
  await clock.advance(SECOND);
  expect([informer.synced, informer.get('default/b').data]).toEqual([false, { k: 'new' }]);

  await clock.advance(10 * SECOND);
  expect([...informer.values()].map(({ data }) => data)).toEqual([undefined, { k: 'new' }]);
  expect(cluster.listeners.size, "the model's own listener, and one watch").toBe(2);
});
