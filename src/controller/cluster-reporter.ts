/** Writes each KubeFedCluster's status: its health, and whether a change of its labels is let through or held. */
import type { ClusterStatus } from '../api/cluster.js';
import { mergePatch, sameJson } from '../api/json.js';
import { keyOf } from '../api/objects.js';
import { KUBEFED_CLUSTERS } from '../api/resources.js';
import type { Member } from '../fleet/member.js';
import { hasStatus } from '../kube/errors.js';
import { clusterConditions } from '../plan/cluster-status.js';
import { memberFactsOf } from '../plan/facts.js';
import { awaitsWeighing, isLostByRelabel, isRelabelHeld } from '../plan/holds.js';
import { Chores } from './chores.js';
import type { Context } from './context.js';
import type { Types } from './types.js';

/** While a relabel is undecided or held, the parents that it concerns are counted again this often. */
const RECOUNT = 1000;

const EVENT_REASONS: Record<string, string> = {
  ClusterConfigMalformed: 'MalformedClusterConfig',
  ClusterNotReachable: 'RetrievingClusterHealthFailed',
};

type Relabel = Pick<ClusterStatus, 'settledLabels' | 'heldRemovals'>;

export class ClusterReporter {
  readonly chores: Chores;

  constructor(
    private readonly context: Context,
    private readonly types: () => Types | undefined,
  ) {
    const onError = (cluster: string, error: unknown): void =>
      context.warn("could not write a member's status", error, { cluster });
    this.chores = new Chores({
      name: 'cluster',
      clock: context.clock,
      lane: context.hostLane,
      run: (name) => this.#report(name),
      onError,
    });
  }

  async #report(name: string): Promise<number | void> {
    const { fleet, host, clock, events } = this.context;
    const member = fleet.get(name);
    if (!member) return;
    const { cluster, finding, description } = member;
    const before = cluster.status;
    const ready = finding?.reason === 'ClusterReady';
    const health: ClusterStatus | undefined = finding && {
      conditions: clusterConditions({ ...finding, unwatched: this.#unwatched(name) }, before?.conditions, clock.now()),
      kubernetesVersion: ready ? description.version : undefined,
      clusterID: member.duplicateOf ? undefined : (description.id ?? before?.clusterID),
    };
    const relabel = this.#weighRelabel(member);
    const status = { ...before, ...health, ...relabel };
    const changes = mergePatch(before, status);
    if (changes) {
      const patch = { metadata: { resourceVersion: cluster.metadata.resourceVersion }, status: changes };
      try {
        fleet.clusters.observe(await host.patch(KUBEFED_CLUSTERS, cluster.metadata, patch, { subresource: 'status' }));
      } catch (error) {
        if (!hasStatus(error, 404, 409)) throw error;
        await fleet.clusters.refresh(keyOf(cluster.metadata));
        return clock.now();
      }
      if (finding && !ready && changes.conditions) {
        const reason = EVENT_REASONS[finding.reason] ?? finding.reason;
        events.emit(KUBEFED_CLUSTERS, cluster, { type: 'Warning', reason, message: finding.message });
      }
    }
    if ((!relabel || status.heldRemovals) && this.types()) return clock.now() + RECOUNT;
  }

  #unwatched(name: string): string[] | undefined {
    const types = this.types();
    if (types && !types.configs.synced) return undefined;
    const accesses = (types?.syncs() ?? []).flatMap(({ outposts }) => outposts.get(name)?.access ?? []);
    if (accesses.some(({ state }) => state === 'starting')) return undefined;
    return accesses.flatMap((access) => ('message' in access ? access.message : [])).sort();
  }

  /** Undefined while not all parents are known. */
  #weighRelabel({ cluster }: Member): Relabel | undefined {
    const types = this.types();
    const facts = memberFactsOf(cluster, 'starting', 0);
    const settled = { settledLabels: facts.labels, heldRemovals: undefined };
    if (sameJson(facts.settledLabels, facts.labels)) return settled;
    if (!types?.areListed) return undefined;
    const placements = types
      .syncs()
      .flatMap((sync) => [...sync.options.parents.values()].map((parent) => sync.placementInput(parent)));
    if (!facts.relabelHeld && !awaitsWeighing(placements, facts)) return {};
    const losses = placements.filter((input) => isLostByRelabel(input, facts)).length;
    return isRelabelHeld(facts, losses) ? { heldRemovals: losses } : settled;
  }
}
