/** A real host, a controller, and simulated members that are ready. */
import { fileURLToPath } from 'node:url';
import pLimit from 'p-limit';
import { Client } from '../../src/kube/client.js';
import { connect } from '../../src/kube/http.js';
import type { Access } from '../../src/sandbox/kubeconfig.js';
import { issue } from '../../src/sandbox/pki.js';
import { Daemon } from '../../src/sandbox/process.js';
import { until } from '../../src/sandbox/wait.js';
import type { Testbed } from './testbed.js';

const SERVER = fileURLToPath(new URL('simulated-members.ts', import.meta.url));

/** `spare` is one member more, which is not registered. */
export async function startSimulatedFleet(testbed: Testbed, nameOf = (index: number) => `simulated${index + 1}`) {
  const { federation, options } = testbed;
  const names = Array.from({ length: options.members + 1 }, (_, index) => nameOf(index));
  const { members, daemon, tally } = await startSimulatedMembers(testbed, names);
  const spare = members.pop();
  const controller = await testbed.startFedsync();
  await pLimit(8).map(members, (member) => federation.register(member));
  for (const { name } of members) await federation.untilReady(name);
  return { controller, daemon, tally, members, spare };
}

async function startSimulatedMembers(testbed: Testbed, names: string[]) {
  const { ports, authority } = testbed.fleet;
  const port = await ports.reserve();
  const identity = await issue('simulated members', { issuer: authority });
  const stdin = JSON.stringify({ port, count: names.length, identity });
  const command = ['--import=tsx', '--max-old-space-size=16000', '--max-semi-space-size=64', SERVER];
  const daemon = new Daemon('the simulated members', [process.execPath, ...command], { stdin });
  testbed.own({ close: () => daemon.stop() });

  const memberAt = (port: number, name: string): Access & { client: Client } => {
    const [url, ca] = [`https://127.0.0.1:${port}`, authority.cert];
    const transport = connect({ server: url, ca, headers: () => ({ authorization: `Bearer ${name}` }) });
    return { name, url, ca, token: name, client: testbed.own(new Client(transport)) };
  };
  const { client } = memberAt(port, 'all');
  const ask = async (path: string) => JSON.parse(await client.text(path));
  await until('the simulated members answer', () => ask('/ports'), { daemon });
  const members = (await ask('/ports')).map((port: number, index: number) => memberAt(port, names[index]));
  return { members, daemon, tally: () => ask('/tally') };
}
