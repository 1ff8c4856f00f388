/** The same work with no delay and with one, both through a proxy in front of each member. */
import { connect, createServer, type Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { listen } from '../../support/proxies.js';
import type { Figures } from '../measures.js';
import { medianLength } from '../stages.js';
import type { Testbed } from '../testbed.js';

export async function distance(testbed: Testbed): Promise<Figures> {
  const { roundTrip, samples } = testbed.options;
  const line = { roundTrip: 0 };
  const endpoints: Record<string, string> = {};
  for (const { name, url } of testbed.fleet.members) {
    endpoints[name] = `https://127.0.0.1:${testbed.own(await delayingProxy(new URL(url), line)).port}`;
  }
  const controller = await testbed.startFedsync(endpoints);
  const subject = await testbed.federated();
  const measure = async (delay: number) => {
    line.roundTrip = delay;
    // A member's distance is measured once for each connection.
    await controller.restart();
    await subject.edit(subject.names[0]);
    const times = {};
    for (const name of ['create', 'update']) times[name] = (await subject.calm(), await subject.burst());
    times['edit'] = (await subject.calm(), medianLength(await subject.edits(samples)));
    times['delete'] = (await subject.calm(), await subject.removeAll());
    return times;
  };

  // Cold servers would flatter whichever delay came second.
  await subject.burst();
  await subject.removeAll();
  const [near, far] = [await measure(0), await measure(roundTrip)];
  const figures: Figures = {};
  for (const name of Object.keys(near)) {
    // The copy is seen in the member, so a single request adds half a round trip.
    if (name === 'edit') figures['edit: round trips added'] = (far[name] - near[name]) / roundTrip;
    else figures[`${name}: times no delay`] = far[name] / near[name];
    figures[`${name}: no delay, ms`] = near[name];
    figures[`${name}: delayed, ms`] = far[name];
  }
  return figures;
}

/** Holds the bytes of each direction for half a round trip. A new connection costs a round trip more, as TCP's does. */
function delayingProxy(target: URL, line: { roundTrip: number }) {
  const relay = (from: Socket, to: Socket, notBefore: number) => {
    let queue = Promise.resolve();
    const later = (action: () => void) => {
      const due = Math.max(performance.now(), notBefore) + line.roundTrip / 2;
      queue = queue.then(async () => {
        if (due > performance.now()) await sleep(due - performance.now());
        action();
      });
    };
    from.on('data', (chunk) => later(() => to.write(chunk)));
    from.on('close', () => later(() => to.end())).on('error', () => {});
  };
  const server = createServer({ noDelay: true }, (client) => {
    const upstream = connect({ host: target.hostname, port: Number(target.port), noDelay: true });
    relay(client, upstream, performance.now() + line.roundTrip);
    relay(upstream, client, 0);
  });
  return listen(server);
}
