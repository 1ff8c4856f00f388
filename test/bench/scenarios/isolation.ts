/** The other members' figures while one is slow, answers 429 or is frozen, beside those with all healthy. */
import { Agent, createServer, request } from 'node:https';
import { pipeline } from 'node:stream';
import type { LocalCluster } from '../../../src/sandbox/cluster.js';
import { issue, type Identity } from '../../../src/sandbox/pki.js';
import { listen } from '../../support/proxies.js';
import { mebibytes, type Figures } from '../measures.js';
import { Sightings } from '../sightings.js';
import { medianLength } from '../stages.js';
import type { Testbed } from '../testbed.js';

const SLOW_WRITE = 2000;
const TOO_MANY = JSON.stringify({ kind: 'Status', code: 429, reason: 'TooManyRequests', message: 'Too many requests' });

type Fault = 'healthy' | 'slow' | '429' | 'frozen';

export async function isolation(testbed: Testbed): Promise<Figures> {
  const [victim, ...others] = testbed.fleet.members;
  if (others.length === 0) throw new Error('this scenario needs at least 2 members');
  const state = { fault: 'healthy' as Fault, writes: 0 };
  const gateway = testbed.own(await faultyGateway(victim, testbed.fleet.authority, state));
  const controller = await testbed.startFedsync({ [victim.name]: `https://127.0.0.1:${gateway.port}` });
  const subject = await testbed.federated(others);
  const inVictim = testbed.own(await Sightings.open([victim], testbed.workload.resource, subject.namespace));
  const catchUp = async () => {
    const revision = await subject.send();
    await subject.arrival(revision);
    await inVictim.when(() => inVictim.count(revision) === subject.names.length);
    await subject.calm();
  };

  // A cold controller would make the healthy figures look slow.
  await catchUp();
  const figures: Figures = {};
  for (const fault of ['healthy', 'slow', '429', 'frozen'] as const) {
    await catchUp();
    Object.assign(state, { fault, writes: 0 });
    if (fault === 'frozen') await victim.freeze();
    const start = performance.now();
    const update = await subject.burst();
    // Parents' statuses may go on changing for as long as the fault lasts.
    await subject.seen.copies.calm();
    const edit = medianLength(await subject.edits(testbed.options.samples));
    for (const [name, time] of Object.entries({ update, edit })) {
      figures[`${fault}: ${name}, ms`] = time;
      if (fault !== 'healthy') figures[`${fault}: ${name}, times healthy`] = time / figures[`healthy: ${name}, ms`];
    }
    figures[`${fault}: writes sent to it per second`] = (state.writes * 1000) / (performance.now() - start);
    figures[`${fault}: peak memory so far, MiB`] = mebibytes(controller);
    state.fault = 'healthy';
    victim.thaw();
  }
  await catchUp();
  return figures;
}

/** Spoils writes only, so that the member still passes its health checks. */
async function faultyGateway({ url, ca }: LocalCluster, issuer: Identity, state: { fault: Fault; writes: number }) {
  const agent = new Agent({ ca, keepAlive: true });
  const server = createServer(
    { ...(await issue('gateway', { issuer })), keepAliveTimeout: 0 },
    (incoming, response) => {
      const forward = () => {
        const { method, headers } = incoming;
        const outgoing = request(url, { agent, method, headers, path: incoming.url }, (answer) => {
          response.writeHead(answer.statusCode, answer.headers).flushHeaders();
          pipeline(answer, response, () => {});
        });
        pipeline(
          incoming,
          outgoing.on('error', () => response.destroy()),
          () => {},
        );
      };
      if (incoming.method === 'GET') return forward();
      state.writes++;
      if (state.fault === '429') response.writeHead(429, { 'retry-after': '1' }).end(TOO_MANY);
      else if (state.fault === 'slow') setTimeout(forward, SLOW_WRITE);
      else forward();
    },
  );
  server.on('close', () => agent.destroy());
  return listen(server);
}
