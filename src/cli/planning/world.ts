/** The host's objects that planning reads, as they are and as some edits would leave them. */
import type { KubeFedCluster } from '../../api/cluster.js';
import { keyOf, timestamp, type KubeObject, type Resource } from '../../api/objects.js';
import type { Parent } from '../../api/parent.js';
import { KUBEFED_CLUSTERS, NAMESPACES, SCHEDULING_PREFERENCES } from '../../api/resources.js';
import type { SchedulingPreference } from '../../api/scheduling.js';
import { memberFactsOf } from '../../plan/facts.js';
import { awaitsWeighing } from '../../plan/holds.js';
import type { PlacementInput } from '../../plan/placement.js';
import type { Federation } from '../../plan/situation.js';
import { idOf, isNamespaceType, placementsAmong, type TypedParent } from '../operating/catalog.js';
import type { Edit } from './staging.js';

export interface World {
  clusters: KubeFedCluster[];
  preferences: SchedulingPreference[];
  /** By `idOf`. */
  parents: Map<string, TypedParent>;
}

export const idOfEdit = ({ type, name }: Pick<Edit, 'type' | 'name'>): string => `${type?.name} ${keyOf(name)}`;
const isChange = ({ before, after }: Edit): boolean => before !== after;

function edited<T extends KubeObject>(objects: T[], resource: Resource, edits: Edit[]): T[] {
  const byKey = new Map(objects.map((object) => [keyOf(object.metadata), object]));
  for (const { name, after } of edits.filter((edit) => edit.resource === resource)) {
    if (after) byKey.set(keyOf(name), after as T);
    else byKey.delete(keyOf(name));
  }
  return [...byKey].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, object]) => object);
}

export function worldAfter(world: World, edits: Edit[], now: number): World {
  const parents = new Map(world.parents);
  for (const { type, after } of edits) {
    const subject = type && after && { type, parent: after as Parent };
    if (subject) parents.set(idOf(subject), subject);
  }
  const deletions = edits.filter(({ after }) => !after);
  const deleted = new Set(deletions.map(idOfEdit));
  const emptied = new Set(deletions.flatMap(({ resource, name }) => (resource === NAMESPACES ? name.name : [])));
  for (const [id, { type, parent }] of parents) {
    if (!deleted.has(id) && !emptied.has(parent.metadata.namespace ?? '')) continue;
    parents.set(id, {
      type,
      parent: { ...parent, metadata: { ...parent.metadata, deletionTimestamp: timestamp(now) } },
    });
  }
  return {
    clusters: edited(world.clusters, KUBEFED_CLUSTERS, edits),
    preferences: edited(world.preferences, SCHEDULING_PREFERENCES, edits),
    parents,
  };
}

/** The parents that are in the files, or whose plan could change through another object that is. Namespaces first. */
export function touchedBy(edits: Edit[], { parents }: World): TypedParent[] {
  const changes = edits.filter(isChange);
  const named = new Set(edits.map(idOfEdit));
  const governs = ({ type, resource, after }: Edit): boolean =>
    type ? isNamespaceType(type) : resource === NAMESPACES && !after;
  const namespaces = new Set(changes.filter(governs).map(({ name }) => name.namespace ?? name.name));
  const scheduled = new Set(
    changes.filter(({ resource }) => resource === SCHEDULING_PREFERENCES).map(({ name }) => keyOf(name)),
  );
  const everything = changes.some(({ resource }) => resource === KUBEFED_CLUSTERS);
  const touched = [...parents.values()].filter((each) => {
    const { metadata } = each.parent;
    return (
      everything || named.has(idOf(each)) || namespaces.has(metadata.namespace ?? '') || scheduled.has(keyOf(metadata))
    );
  });
  return touched.sort((a, b) => Number(isNamespaceType(b.type)) - Number(isNamespaceType(a.type)));
}

export function placementsIn({ parents, preferences }: World, federation: Federation): PlacementInput[] {
  const synced = [...parents.values()].filter(({ type }) => !type.idle);
  return synced.map(placementsAmong(federation, synced, preferences));
}

/** Whether some member's change of labels is held, or has yet to be weighed. */
export function hasOpenRelabel(world: World, federation: Federation): boolean {
  const placements = placementsIn(world, federation);
  return world.clusters
    .map((cluster) => memberFactsOf(cluster, 'starting', 0))
    .some((member) => member.relabelHeld || awaitsWeighing(placements, member));
}
