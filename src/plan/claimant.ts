/** A live parent's claim on its copy in one member, and the part of its entry that must never be lost. */
import { withDefined } from '../api/json.js';
import { formatOwner } from '../api/marks.js';
import type { ClusterEntry } from '../api/parent.js';
import { entryOf } from './ledger.js';
import { memoized } from './memoized.js';
import { standingOf, type Claimant } from './ownership.js';
import { referenceOf, type Site, type SituationWithParent } from './situation.js';

const claimOf = memoized((situation: SituationWithParent): Claimant => {
  const [federation, parent] = [situation.federation.id, referenceOf(situation)];
  return { federation, parent, owner: formatOwner({ federation, ...parent }) };
});

export function claimantAt(situation: SituationWithParent, { member }: Site): Claimant {
  const { federation, parent, owner } = claimOf(situation);
  return { federation, parent, owner, copyUID: entryOf(situation.parent, member.name)?.uid };
}

export function holdsOurCopy(situation: SituationWithParent, site: Site): boolean {
  return !!site.copy && standingOf(site.copy, claimantAt(situation, site), site.previous) === 'ours';
}

/** The UID of the copy in a member that may hold one, as far as it is known. */
export function copyUidAt(situation: SituationWithParent, site: Site): string | undefined {
  const { owner, copyUID } = claimantAt(situation, site);
  if (holdsOurCopy(situation, site)) return site.copy?.uid;
  return site.previous?.owner === owner ? site.previous.uid : copyUID;
}

/** The status backs the ledger up, and recognises a copy whose marks were wiped. */
export function withEvidence(situation: SituationWithParent, site: Site, entry: ClusterEntry): ClusterEntry {
  const uid = copyUidAt(situation, site);
  const { ran, revision } = entryOf(situation.parent, site.member.name) ?? {};
  const whole = { ran, revision, ...entry, uid, mayHoldCopy: uid ? undefined : true };
  // The status is cached as it is written, with an entry for each copy.
  return withDefined<ClusterEntry>({ name: entry.name, uid }, whole);
}
