/** What a change to one member costs, when it holds a fixed few of the objects. */
import { KUBEFED_CLUSTERS } from '../../../src/api/resources.js';
import { writesDuring } from '../../support/writes.js';
import { cpuSeconds, metric, sum, type Figures } from '../measures.js';
import { Sightings } from '../sightings.js';
import type { Testbed } from '../testbed.js';

const SHARE = 100;
/** Few enough to be removed without an approval. */
const BY_LABEL = 20;

export async function events(testbed: Testbed): Promise<Figures> {
  const { fleet, federation, workload, parentResource } = testbed;
  const [member, ...others] = fleet.members;
  const controller = await testbed.startFedsync();
  const subject = await testbed.federated(others);
  const address = { namespace: federation.namespace, name: member.name };
  await fleet.host.client.delete(KUBEFED_CLUSTERS, address);

  const host = testbed.bare(fleet.host, subject.namespace);
  const named = (members) => ({ clusters: members.map(({ name }) => ({ name })) });
  const unless = { clusterSelector: { matchExpressions: [{ key: 'spare', operator: 'DoesNotExist' }] } };
  subject.writer.put = (name, revision) => {
    const index = subject.names.indexOf(name);
    const placement = index < BY_LABEL ? unless : named(index < SHARE ? fleet.members : others);
    return host.apply(parentResource, name, { spec: { placement, template: workload.template(name, revision) } });
  };
  await subject.burst();
  await subject.calm();

  const copies = testbed.own(await Sightings.open([member], workload.resource, subject.namespace));
  const figures: Figures = {};
  const plans = () => metric(controller, 'controller_runtime_reconcile_total', parentResource.kind.toLowerCase());
  const measure = async (event: string, clusters, action: () => Promise<unknown>, copiesAfter?: number) => {
    const [planned, cpu] = [await plans(), cpuSeconds(controller)];
    const writes = await writesDuring(clusters, async () => {
      await action();
      if (copiesAfter) await copies.when(() => copies.count() === copiesAfter);
      subject.seen.originals.changedAt = performance.now();
      await subject.seen.originals.calm(3000);
    });
    figures[`${event}: controller CPU, ms`] = (cpuSeconds(controller) - cpu) * 1000;
    figures[`${event}: plans`] = (await plans()) - planned;
    figures[`${event}: writes, the user's included`] = sum(Object.values(writes));
  };
  const label = (labels) => () => fleet.host.client.patch(KUBEFED_CLUSTERS, address, { metadata: { labels } });

  await measure('joins', fleet.clusters, () => federation.register(member), SHARE);
  await measure('a label that places nothing', fleet.clusters, label({ owner: 'shop' }));
  await measure(`a label that removes ${BY_LABEL}`, fleet.clusters, label({ spare: 'yes' }), SHARE - BY_LABEL);
  await measure('goes down', [fleet.host, ...others], async () => {
    await member.freeze();
    await federation.untilReady(member.name, false);
  });
  member.thaw();
  await measure('returns', fleet.clusters, () => federation.untilReady(member.name));
  return figures;
}
