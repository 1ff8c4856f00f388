/** A restart with every copy in place, and a handover to a standby. */
import { LEASE_NAME } from '../../../src/api/names.js';
import { LEASES } from '../../../src/api/resources.js';
import { until } from '../../../src/sandbox/wait.js';
import { writesDuring } from '../../support/writes.js';
import { lastBusyMoment, mebibytes, sum, timed, type Figures } from '../measures.js';
import type { Testbed } from '../testbed.js';

export async function restart(testbed: Testbed): Promise<Figures> {
  const { fleet, federation, workload, parentResource } = testbed;
  const controller = await testbed.startFedsync();
  const subject = await testbed.federated();
  await subject.burst();
  await subject.calm();
  await controller.stop();

  const lease = async () =>
    (await fleet.host.client.get(LEASES, { namespace: federation.namespace, name: LEASE_NAME })).spec;
  const resourceIn = (cluster) => (cluster === fleet.host ? parentResource : workload.resource);
  const listing = await timed(() =>
    Promise.all(fleet.clusters.map((cluster) => testbed.bare(cluster, subject.namespace).list(resourceIn(cluster)))),
  );

  let launch = 0;
  let settled = 0;
  let leaseAge = 0;
  const writes = await writesDuring(fleet.clusters, async () => {
    const start = Date.now();
    launch = await timed(() => controller.start());
    settled =
      launch +
      (await lastBusyMoment(controller, { window: 100, idleFor: 3000 }, async () => {
        const renewed = Date.parse((await lease()).renewTime);
        if (renewed > start) leaseAge = Math.max(leaseAge, Date.now() - renewed);
      }));
  });
  const peak = mebibytes(controller);

  const standby = await testbed.addController();
  await standby.start();
  const { holderIdentity: leader } = await lease();
  const handover = await timed(async () => {
    controller.signal('SIGTERM');
    const hasNewHolder = async () => ![leader, '', undefined].includes((await lease()).holderIdentity);
    await until('the standby leads', hasNewHolder, { interval: 10 });
  });
  await subject.edit(subject.names[0]);

  return {
    'restart: times a bare list': settled / listing,
    'restart: bare list, ms': listing,
    'restart: from the launch until /readyz, ms': launch,
    'restart: from the launch until its CPU is idle, ms': settled,
    'restart: writes, leases aside': sum(Object.values(writes)),
    'restart: longest time between lease renewals, ms': leaseAge,
    'restart: peak memory, MiB': peak,
    'handover: from SIGTERM until the standby leads, ms': handover,
  };
}
