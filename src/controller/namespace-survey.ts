/** Finds what a member's Namespace holds, from fresh lists, just before it would be deleted. */
import { keyOf } from '../api/objects.js';
import type { Parent } from '../api/parent.js';
import type { Client } from '../kube/client.js';
import { unless } from '../kube/errors.js';
import { namespaceFate, type Occupant } from '../plan/namespace-contents.js';
import type { SyncedType } from '../plan/situation.js';
import type { Context, Neighbours } from './context.js';
import { shareNamespace } from './copy-removal.js';
import { NotYet } from './failures.js';

export interface Survey {
  host: Client;
  member: Client;
  namespace: string;
  types: { type: SyncedType; synced: boolean }[];
  /** The keys of a type's parents that owe this member a removal. */
  owing(type: SyncedType): string[];
}

export async function surveyNamespace({ host, member, namespace, types, ...survey }: Survey): Promise<Occupant[]> {
  const inType = async ({ type, synced }: Survey['types'][number]): Promise<Occupant[]> => {
    // A copy outlives neither its parent nor its pending removal, so in this order none is taken for a stray.
    const listed = (await unless([404], host.list<Parent>(type.parent, { namespace }))) ?? [];
    const parents = new Map(listed.map((parent) => [parent.metadata.name, parent]));
    const owing = new Set(survey.owing(type));
    const copies = await unless([404], member.list(type.target, { namespace, metadataOnly: true }));
    return (copies ?? []).map(({ metadata }) => ({
      kind: type.target.kind,
      metadata,
      parent: parents.get(metadata.name),
      hasPendingRemoval: owing.has(keyOf(metadata)),
      synced,
    }));
  };
  return (await Promise.all(types.filter(({ type }) => type.target.namespaced).map(inType))).flat();
}

/** A Namespace that must be kept becomes a shared one, which planning then releases. */
export async function mayDeleteNamespace(
  { context, neighbours }: { context: Context; neighbours: Neighbours },
  { name: cluster, client: member }: { name: string; client: Client },
  namespace: string,
): Promise<boolean> {
  const { host, removals, federation, log } = context;
  const owing = ({ name }: SyncedType): string[] =>
    [...removals.informer.values()]
      .filter(({ spec }) => spec.type === name && spec.cluster === cluster)
      .map(({ spec }) => keyOf(spec.parent));
  const occupants = await surveyNamespace({ host, member, namespace, types: neighbours.types(), owing });
  const verdict = namespaceFate(occupants, federation.id);
  if (verdict.fate === 'delete') return true;
  if (verdict.fate === 'wait')
    throw new NotYet(`the namespace in ${cluster} waits for the ${verdict.because} to go first`);
  log.info({ cluster, namespace, holds: verdict.because }, 'keeping a namespace');
  await shareNamespace(member, namespace, federation.id);
  return false;
}
