/** A real host, a controller, and simulated members that are ready. */
import { fileURLToPath } from 'node:url';
import pLimit from 'p-limit';
import { Client } from '../../src/kube/client.js';
import { connect } from '../../src/kube/http.js';
import { issue } from '../../src/sandbox/pki.js';
import { Daemon } from '../../src/sandbox/process.js';
import { until } from '../../src/sandbox/wait.js';
import type { Testbed } from './testbed.js';

const SERVER = fileURLToPath(new URL('simulated-members.ts', import.meta.url));

export async function startSimulatedFleet(testbed: Testbed, nameOf = (index: number) => `simulated${index + 1}`) {
  const { federation, options } = testbed;
  const { url, ca, daemon, tally } = await startSimulatedMembers(testbed);
  const controller = await testbed.startFedsync();
  const register = (name: string, labels?: Record<string, string>) =>
    federation.register({ name, url, ca, token: name }, { labels });
  const names = Array.from({ length: options.members }, (_, index) => nameOf(index));
  await pLimit(8).map(names, (name) => register(name));
  for (const name of names) await federation.untilReady(name);
  return { controller, daemon, tally, register };
}

async function startSimulatedMembers(testbed: Testbed) {
  const { ports, authority } = testbed.fleet;
  const port = await ports.reserve();
  const stdin = JSON.stringify({ port, identity: await issue('simulated members', { issuer: authority }) });
  const command = ['--import=tsx', '--max-old-space-size=16000', '--max-semi-space-size=64', SERVER];
  const daemon = new Daemon('the simulated members', [process.execPath, ...command], { stdin });
  testbed.own({ close: () => daemon.stop() });

  const url = `https://127.0.0.1:${port}`;
  const client = testbed.own(new Client(connect({ server: url, ca: authority.cert, headers: () => ({}) })));
  const tally = async () => JSON.parse(await client.text('/tally'));
  await until('the simulated members answer', tally, { daemon });
  return { url, ca: authority.cert, daemon, tally };
}
