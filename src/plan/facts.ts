/** Reads the host's own objects as the facts that planning needs. */
import type { KubeFedCluster } from '../api/cluster.js';
import type { Settings } from '../api/config.js';
import { sameJson } from '../api/json.js';
import { qualifiedPlural } from '../api/objects.js';
import { isKind, NAMESPACES, SERVICES } from '../api/resources.js';
import { federatedTypeOf, resourceOf, type TypeConfig } from '../api/type-config.js';
import type { Federation, MemberFacts, SyncedType } from './situation.js';

export const NAMESPACE_TYPE = qualifiedPlural(NAMESPACES);

export function federationOf(
  id: string,
  systemNamespace: string,
  { namespaced, adopt, ownerReferences }: Settings,
): Federation {
  return { id, systemNamespace, namespaced, adopt, ownerReferences };
}

export function syncedTypeOf({ metadata, spec }: TypeConfig, { gates }: Settings): SyncedType {
  const type = federatedTypeOf(spec);
  const collects = spec.statusCollection === 'Enabled';
  const gathers = collects && !gates.RawResourceStatusCollection && isKind(type.target, SERVICES);
  return {
    ...type,
    name: metadata.name,
    anchorsCustomResources: spec.ownerReferences === 'Enabled',
    remoteStatus: gates.RawResourceStatusCollection && collects,
    statusKind: gathers && spec.statusType ? { ...resourceOf(spec.statusType), namespaced: true } : undefined,
  };
}

/** Why a type is not synced, if it is not. */
export function whyNotSynced(config: TypeConfig, settings: Settings, hasNamespaceType: boolean): string | undefined {
  const { target } = federatedTypeOf(config.spec);
  if (config.metadata.deletionTimestamp) return 'it is being deleted';
  if (config.spec.propagation !== 'Enabled') return 'propagation is Disabled';
  if (settings.namespaced && !target.namespaced) return 'a federation of Namespaced scope syncs no cluster-scoped type';
  return target.namespaced && !hasNamespaceType ? `there is no FederatedTypeConfig named ${NAMESPACE_TYPE}` : undefined;
}

/** `changedAt` is when the readiness was first seen, for as long as the status does not record it. */
export function memberFactsOf(
  { metadata, spec, status }: KubeFedCluster,
  readiness: MemberFacts['readiness'],
  changedAt: number,
): MemberFacts {
  const recorded = status?.conditions?.find(({ type }) => type === 'Ready');
  const { labels = {} } = metadata;
  const agrees = recorded?.lastTransitionTime && (recorded.status === 'True') === (readiness === 'ready');
  return {
    name: metadata.name,
    labels,
    // Planning compares the two for each copy, which costs nothing if they are one object.
    settledLabels: sameJson(status?.settledLabels, labels) ? labels : status?.settledLabels,
    relabelHeld: !!status?.heldRemovals,
    suspended: !!spec.suspend,
    readiness,
    since: agrees ? Date.parse(recorded.lastTransitionTime ?? '') : changedAt,
  };
}
