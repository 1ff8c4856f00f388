/**
 * A process that serves simulated members over HTTPS, from the simulation's model of the API. A request's token names
 * its member. GET /ports gives a port for each member, and GET /tally counts the copies in all members by revision.
 */
import { once } from 'node:events';
import { createSecureServer } from 'node:http2';
import { createServer, type AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { REQUEST_PACE } from '../../src/fleet/demand.js';
import { Turnstile } from '../../src/fleet/turnstile.js';
import { systemClock } from '../../src/kube/clock.js';
import { routeOf, serve, stream } from '../simulation/model/server.js';
import { LightMember } from './light-member.js';
import { REVISION } from './workload.js';

const { port, count, identity } = JSON.parse(await text(process.stdin));
const turnstile = new Turnstile(systemClock, REQUEST_PACE);
const members = new Map<string, LightMember>();
const tally: Record<string, number> = {};

function memberNamed(name: string) {
  if (members.has(name)) return members.get(name);
  const member = new LightMember(name);
  member.listeners.add(({ before, after }) => {
    const [was, is] = [before, after].map((object) => object?.metadata.labels?.[REVISION]);
    if (was && --tally[was] === 0) delete tally[was];
    if (is) tally[is] = (tally[is] ?? 0) + 1;
  });
  members.set(name, member);
  return member;
}

const server = createSecureServer({ ...identity, allowHTTP1: true }, async (request, response) => {
  const { method, url: path, headers } = request;
  if (path === '/ports') return response.end(JSON.stringify(ports));
  if (path === '/tally') return response.end(JSON.stringify(tally));
  const body = await text(request).catch(() => undefined);
  if (body === undefined) return;
  const member = memberNamed(headers.authorization.slice('Bearer '.length));
  const route = routeOf({ method, path, headers, body });
  // Real members share no queue, so a health check does not wait behind the others' work.
  if (route.resource && route.name !== 'kube-system') await turnstile.pass();
  if (response.stream?.destroyed) return;
  if (route.query.watch) {
    response.writeHead(200).flushHeaders();
    const send = (line: string) => response.write(`${line}\n`);
    response.on(
      'close',
      stream(member, route, send, () => response.end()),
    );
  } else {
    const { status, text } = serve(member, route);
    response.writeHead(status).end(text);
  }
});

/** Node accepts one connection a turn on each port, so on a shared one a busy process keeps members waiting for seconds. */
async function listen(port: number) {
  const door = createServer({ noDelay: true }, (socket) => server.emit('connection', socket));
  await once(door.listen({ port, host: '127.0.0.1' }), 'listening');
  return (door.address() as AddressInfo).port;
}

const ports = await Promise.all(Array.from({ length: count }, () => listen(0)));
await listen(port);
