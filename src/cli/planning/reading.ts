/** Reads as little as a plan needs, in lists, so that the number of requests does not grow with the objects. */
import pLimit from 'p-limit';
import type { KubeFedCluster } from '../../api/cluster.js';
import { sameJson } from '../../api/json.js';
import { REVISION_OF } from '../../api/names.js';
import { keyOf, type Unstructured } from '../../api/objects.js';
import type { PendingRemoval } from '../../api/pending-removal.js';
import { KUBEFED_CLUSTERS, PENDING_REMOVALS, SECRETS } from '../../api/resources.js';
import { countPods } from '../../controller/pod-census.js';
import { revisionIn } from '../../controller/records.js';
import type { Selection } from '../../kube/client.js';
import { needsOnlyMetadata } from '../../plan/kinds.js';
import { isShort, type PodCount } from '../../plan/pods.js';
import { listIfServed } from '../installation/inventory.js';
import { MemberLink } from '../observation/members.js';
import type { TypeInMember } from '../observation/situation.js';
import {
  idOf,
  isNamespaceType,
  listParents,
  listPreferences,
  preferencesAmong,
  type Catalog,
  type EnabledType,
  type TypedParent,
} from '../operating/catalog.js';
import type { Observations } from './projection.js';
import type { Proposal } from './proposal.js';
import { hasOpenRelabel, type World } from './world.js';

const CONCURRENT_COUNTS = 8;

function sole<T>(values: T[]): T | undefined {
  return new Set(values).size === 1 ? values[0] : undefined;
}

/** A relabel is weighed over every parent, so all are read if one matters to those that the files concern. */
export async function readWorld(catalog: Catalog, proposals: Proposal[]): Promise<World> {
  const { federation, types } = catalog;
  const everything = { types, namespace: federation.namespaced ? federation.systemNamespace : undefined };
  if (proposals.some(({ resource }) => resource === KUBEFED_CLUSTERS)) return readHost(catalog, everything);
  const concerned = extentOf(proposals, everything);
  const world = await readHost(catalog, concerned);
  const isWhole = concerned.types.length === types.length && concerned.namespace === everything.namespace;
  return isWhole || !hasOpenRelabel(world, federation) ? world : readHost(catalog, everything);
}

/** Which of the host's parents are read. */
interface Extent {
  types: EnabledType[];
  /** Unset, every namespace. */
  namespace: string | undefined;
}

function extentOf(proposals: Proposal[], { types, namespace }: Extent): Extent {
  const everyType = proposals.some(({ type }) => !type || isNamespaceType(type));
  const used = new Set(proposals.map(({ type }) => type));
  const only = sole(proposals.map(({ type, name }) => name.namespace ?? (type ? '' : name.name)));
  return {
    types: types.filter((type) => everyType || used.has(type) || isNamespaceType(type)),
    namespace: namespace ?? (only || undefined),
  };
}

async function readHost(catalog: Catalog, { types, namespace }: Extent): Promise<World> {
  const { clusters } = catalog;
  const [parents, preferences] = await Promise.all([
    listParents(catalog, types, namespace),
    listPreferences(catalog, namespace),
  ]);
  return { clusters, preferences, parents: new Map(parents.map((each) => [idOf(each), each])) };
}

/** A member that the controller has given up on is not tried, unless the files change how it is reached. */
export async function linkTo(catalog: Catalog, cluster: KubeFedCluster): Promise<MemberLink> {
  const { name } = cluster.metadata;
  const known = catalog.clusters.find(({ metadata }) => metadata.name === name);
  const ready = known?.status?.conditions?.find(({ type }) => type === 'Ready');
  if (ready && ready.status !== 'True' && sameJson(known?.spec, cluster.spec))
    return new MemberLink(name, ready.message ?? ready.reason);
  return MemberLink.open(catalog, cluster, catalog.settings.health.timeout);
}

/** Unlabelled objects are read too, since they may be in a copy's way. */
function selectionFor({ target }: EnabledType, subjects: TypedParent[], { preferences }: World): Selection {
  const parents = subjects.map(({ parent }) => parent);
  const name = sole(parents.map(({ metadata }) => metadata.name));
  const scheduled = new Set(preferences.map(({ metadata }) => keyOf(metadata)));
  const readsState = parents.some(
    ({ metadata, spec }) =>
      spec.rollout ?? spec.placement?.maxClusters ?? (spec.retainReplicas || scheduled.has(keyOf(metadata))),
  );
  return {
    namespace: sole(parents.map(({ metadata }) => metadata.namespace)),
    fieldSelector: name && /^[\w.:-]+$/.test(name) ? `metadata.name=${name}` : undefined,
    metadataOnly: needsOnlyMetadata(target) || !readsState,
  };
}

/** Pods show how much room a member has, so they are counted where a scheduled copy is short of ready ones. */
async function podsOf(
  { type, parent }: TypedParent,
  copies: Observations['copies'],
  links: MemberLink[],
): Promise<Map<string, PodCount | 'unreadable'>> {
  const pods = new Map<string, PodCount | 'unreadable'>();
  const count = async ({ name, client }: MemberLink): Promise<void> => {
    const copy = copies.get(type.name)?.get(name)?.copies.get(keyOf(parent.metadata));
    if (client && copy && isShort(copy))
      pods.set(name, await countPods(client, type.target, parent.metadata).catch(() => 'unreadable' as const));
  };
  await Promise.all(links.map(count));
  return pods;
}

export async function observe(
  catalog: Catalog,
  world: World,
  subjects: TypedParent[],
  links: Promise<MemberLink>[],
): Promise<Observations> {
  const { client, namespace, federation } = catalog;
  const readType = async (type: EnabledType): Promise<[string, Map<string, TypeInMember>]> => {
    const ofType = subjects.filter((subject) => subject.type === type);
    const selection = selectionFor(type, ofType, world);
    const wanted = new Set(ofType.map(({ parent }) => keyOf(parent.metadata)));
    const readIn = async (link: MemberLink): Promise<[string, TypeInMember]> => [
      link.name,
      await link.read(type.target, selection, wanted),
    ];
    return [type.name, new Map(await Promise.all(links.map((link) => link.then(readIn))))];
  };
  const staged = subjects.some(({ parent }) => parent.spec.rollout);
  const [read, removals, secrets, opened] = await Promise.all([
    Promise.all([...new Set(subjects.map(({ type }) => type))].filter(({ idle }) => !idle).map(readType)),
    listIfServed<PendingRemoval>(client, PENDING_REMOVALS, { namespace }),
    staged ? client.list<Unstructured>(SECRETS, { namespace, labelSelector: REVISION_OF }) : [],
    Promise.all(links),
  ]);
  const copies = new Map(read);
  const pods = await pLimit(CONCURRENT_COUNTS).map(
    subjects.filter(preferencesAmong(world.preferences)),
    async (subject) => [idOf(subject), await podsOf(subject, copies, opened)] as const,
  );
  const unreadable = new Set(opened.filter(({ fault }) => fault).map(({ name }) => name));
  return {
    federation,
    copies,
    pods: new Map(pods),
    unreadable,
    removals,
    revisions: secrets.map(revisionIn),
    now: Date.now(),
  };
}
