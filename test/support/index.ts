/**
 * The harness for end-to-end tests. A file starts one fleet at its top level, and it is stopped after the last test:
 *
 *   const { host, members: [one, two], fleet, federation, controller } = await useFederation({ members: 2 });
 *
 *   test('a copy arrives', async () => {
 *     await outputOf(host.kubectl(['apply', '-f', '-'], { stdin: manifest }));
 *     await eventually(async () => expect(await one.client.get(CONFIG_MAPS, name)).toBeDefined());
 *   });
 *
 * - A cluster (src/sandbox/cluster.ts) has client, kubectl, kubeconfig, stop, start, freeze, thaw, wipe and tokenFor.
 * - The fleet (fleet.ts) has fedsync, a kubeconfig with every context, and a scratch directory.
 * - A federation (federation.ts) has install, configure, register, untilReady and startController.
 * - A controller (controller.ts) has stop, start, restart, signal, log and metrics.
 *
 * `kubectl` and `fedsync` resolve to `{ stdout, stderr, code }`; `outputOf` demands success. `fedsync` and the controller
 * run from dist/, so build first.
 */
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeEach, expect, type TestContext } from 'vitest';
import { DETAIL_INTERVAL } from '../../src/controller/host-writer.js';
import { findBinaries } from '../../src/sandbox/binaries.js';
import type { LocalCluster } from '../../src/sandbox/cluster.js';
import { LocalFederation, QUICK_TIMINGS, type FederationOptions } from '../../src/sandbox/federation.js';
import { LocalFleet, type FleetOptions } from '../../src/sandbox/fleet.js';
import { writesDuring } from './writes.js';

/** `await findTool('helm')` and `await findTool('lua')` give a path, for `run(path, args)`. */
export { findTool } from '../../src/sandbox/binaries.js';
export { QUICK_TIMINGS } from '../../src/sandbox/federation.js';
export { FEDSYNC } from '../../src/sandbox/fleet.js';
export { outputOf, run } from '../../src/sandbox/process.js';
export { writesByResource, writesDuring } from './writes.js';

const LOG_LINES_ON_FAILURE = 60;

type Options = FleetOptions & { namespace?: string };

/** Empty clusters. The federation that comes with them has nothing installed or running yet. */
export async function useFleet({ namespace, ...options }: Options) {
  const fleet = await LocalFleet.start(await findBinaries(), options);
  const federation = new LocalFederation(fleet, namespace);
  beforeEach(({ onTestFailed }) => onTestFailed(() => printLogs(federation)));
  afterAll(async () => {
    await federation.stop();
    await fleet.stop();
  });
  return { fleet, federation, host: fleet.host, members: fleet.members, namespace: federation.namespace };
}

/** fedsync installed with quick timings, every member registered and ready, and a controller running. */
export async function useFederation({ config, labels, controller, ...options }: Options & FederationOptions) {
  const parts = await useFleet(options);
  try {
    const started = await parts.federation.start({ config: { ...QUICK_TIMINGS, ...config }, labels, controller });
    return { ...parts, controller: started };
  } catch (error) {
    printLogs(parts.federation);
    throw error;
  }
}

function printLogs({ controllers }: LocalFederation) {
  for (const [index, { log }] of controllers.entries()) {
    console.error(`controller ${index + 1} logged:\n${log.split('\n').slice(-LOG_LINES_ON_FAILURE).join('\n')}`);
  }
}

/**
 * The first line of a test that needs garbage collection, namespace deletion or token Secrets, in a fleet started with
 * `controllerManager`: `test('…', async (context) => { await needsControllerManager(context); … })`.
 */
export async function needsControllerManager({ skip, task }: TestContext) {
  if ((await findBinaries()).controllerManager) return;
  const reason = 'kube-controller-manager was not found (see docs/development.md)';
  if (process.env.CI) throw new Error(`${reason}, and CI skips no test`);
  console.warn(`SKIPPED "${task.name}": ${reason}`);
  skip(reason);
}

/** Retries until the check neither throws nor returns false, and gives its value. Otherwise its last error is thrown. */
export async function eventually<T>(check: () => T | Promise<T>, { timeout = 30_000, interval = 50 } = {}) {
  const deadline = performance.now() + timeout;
  for (;;) {
    try {
      return await passing(check);
    } catch (error) {
      if (performance.now() > deadline) throw error;
    }
    await sleep(interval);
  }
}

/** The check must pass throughout. It is for what must not happen; prefer to wait for a later event and check once. */
export async function consistently(check: () => unknown, { duration = 1000, interval = 100 } = {}) {
  const end = performance.now() + duration;
  await passing(check);
  while (performance.now() < end) {
    await sleep(interval);
    await passing(check);
  }
}

/** Call it before counting a controller's writes: a status that differs only in detail is written late. */
export const untilNoWrites = (clusters: LocalCluster[]) =>
  eventually(async () => expect(await writesDuring(clusters, () => sleep(DETAIL_INTERVAL + 1000))).toEqual({}));

async function passing<T>(check: () => T | Promise<T>) {
  const value = await check();
  if (value === false) throw new Error(`this was false: ${check}`);
  return value;
}
