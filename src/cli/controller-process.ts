/** The controller as a process: its logs, its HTTP endpoints and its signals. */
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import { hostname } from 'node:os';
import { pino } from 'pino';
import { collectDefaultMetrics } from 'prom-client';
import { Controller } from '../controller/controller.js';
import { systemClock } from '../kube/clock.js';
import { messageOf } from '../kube/errors.js';
import { connect } from '../kube/http.js';
import { loadContext } from '../kube/kubeconfig.js';
import { lightenAsyncBinding } from './async-binding.js';
import { Failure } from './failure.js';
import { restrainHeapGrowth } from './heap.js';
import type { CommonFlags } from './verb.js';

type Address = { host?: string; port: number } | false;

export interface ControllerFlags extends CommonFlags {
  healthzAddr: Address;
  metricsAddr: Address;
  master?: string;
  v: number;
}

type Routes = Record<string, () => Promise<{ status: number; body: string }>>;

async function serve(address: Address, flag: string, routes: Routes): Promise<Server | undefined> {
  if (!address) return undefined;
  const server = createServer((request, response) => {
    const [path = ''] = (request.url ?? '').split('?');
    const answer = Object.hasOwn(routes, path) ? routes[path]?.() : undefined;
    void Promise.resolve(answer ?? { status: 404, body: 'not found' })
      .catch((error: unknown) => ({ status: 500, body: messageOf(error) }))
      .then(({ status, body }) =>
        response.writeHead(status, { 'content-type': 'text/plain; version=0.0.4; charset=utf-8' }).end(body),
      );
  });
  try {
    await once(server.listen(address), 'listening');
  } catch (cause) {
    throw new Failure(messageOf(cause), { cause, hint: `Choose another address with ${flag}.` });
  }
  return server.unref();
}

export async function runController(flags: ControllerFlags, namespaceWasGiven: boolean): Promise<void> {
  restrainHeapGrowth();
  lightenAsyncBinding();
  const stopped = new Promise<string>((resolve) =>
    ['SIGTERM', 'SIGINT'].forEach((signal) => process.once(signal, resolve)),
  );
  const log = pino({
    level: flags.v >= 4 ? 'debug' : 'info',
    base: undefined,
    timestamp: pino.stdTimeFunctions.isoTime,
  });
  const { endpoint, inCluster, namespace } = await loadContext({ kubeconfig: flags.kubeconfig });
  const systemNamespace = (inCluster && !namespaceWasGiven && namespace) || flags.kubefedNamespace;
  const server = flags.master ?? endpoint.server;
  const identity = `${hostname()}_${randomUUID()}`;
  const controller = new Controller({
    host: connect({ ...endpoint, server }),
    hostAside: connect({ ...endpoint, server }),
    connect,
    clock: systemClock,
    log,
    systemNamespace,
    identity,
  });
  collectDefaultMetrics({ register: controller.metrics.registry, eventLoopMonitoringPrecision: 500 });

  const health = (ok: boolean): ReturnType<Routes[string]> =>
    Promise.resolve(ok ? { status: 200, body: 'ok' } : { status: 503, body: 'not ready' });
  const servers = [
    await serve(flags.healthzAddr, '--healthz-addr', {
      '/healthz': () => health(true),
      '/readyz': () => health(controller.ready),
    }),
    await serve(flags.metricsAddr, '--metrics-addr', {
      '/metrics': async () => ({ status: 200, body: await controller.metrics.text() }),
    }),
  ];
  log.info({ systemNamespace }, 'starting');
  controller.start();

  log.info({ signal: await stopped }, 'stopping');
  await controller.stop();
  for (const each of servers) each?.close().closeAllConnections();
  log.info('stopped');
  // A connection attempt to a frozen member would otherwise keep the process alive until it times out.
  log.flush(() => process.exit());
}
