/**
 * Judges every change that a controller makes in a member, as it lands. It sees all, so it knows whose an object is from
 * who made it, and does not have to trust the marks.
 */
import { isDeepStrictEqual } from 'node:util';
import { ADOPT, CREATED, MANAGED_LABEL, OWNER } from '../../src/api/names.js';
import type { KubeObject, Unstructured } from '../../src/api/objects.js';
import { lookedInsideAt, viewsConfirmed } from './confirmation.js';
import { isReplaced, passedCanary } from './gates.js';
import { isLive, isSet, letsGo, type View } from './intent.js';
import { describeSlot, NAMESPACE, namespaceSlot, type Slot } from './kinds.js';
import { Lives, type Life } from './lives.js';
import type { Change } from './model/store.js';
import type { Call } from './network.js';
import type { Site } from './site.js';
import { moment } from './trace.js';
import { isHealthy, releaseOf } from './workloads.js';
import type { World } from './world.js';

/** An object in a member. */
export interface Provenance {
  /** Unset for a foreign or released object. */
  owner?: Life;
  /** A Namespace that the controller did not create, or has released. */
  shared?: boolean;
  /** A user took its marks off, or opted it out, since the controller last wrote it. */
  tampered?: 'wiped' | 'opted out';
  /** Since when it has been released or opted out. */
  preciousSince?: number;
}

export const isOptedOut = ({ metadata }: KubeObject): boolean => metadata.labels?.[MANAGED_LABEL] === 'false';
export const isMarked = ({ metadata }: KubeObject): boolean =>
  metadata.labels?.[MANAGED_LABEL] === 'true' || !!metadata.annotations?.[OWNER];

/** A Namespace must lose this mark before a copy in it is released, even if it is opted out: it may be opted in again. */
function onlyForgoesDeletion(before: Unstructured, after: Unstructured): boolean {
  const { [CREATED]: created, ...rest } = before.metadata.annotations ?? {};
  const { labels, annotations } = after.metadata;
  return !!created && isDeepStrictEqual([before.metadata.labels, rest], [labels, annotations]);
}

export class Oracle {
  violation?: string;
  readonly #lives: Lives;
  /** Namespaces in which something has been opted out. */
  readonly #optedOutIn = new Set<string>();
  readonly #objects = new Map<string, Provenance>();

  constructor(private readonly world: World) {
    this.#lives = new Lives(world);
    for (const member of world.members) {
      member.listeners.add((change) => this.#inMember(member, change));
      member.listeners.add((change) => this.#noteHealth(member, change));
    }
  }

  provenanceOf({ metadata: { uid } }: KubeObject): Provenance {
    if (!this.#objects.has(uid)) this.#objects.set(uid, { shared: true });
    return this.#objects.get(uid)!;
  }

  /** A copy without its marks, of which a user has also ended the record, cannot be told from a foreign object. */
  isUntraceable(object: KubeObject, member: Site): boolean {
    return !isMarked(object) && !isOptedOut(object) && !!this.provenanceOf(object).owner?.forgotten.has(member.name);
  }

  view(slot: Slot, member: Site): View {
    const { world } = this;
    const [parent, namespace] = [world.parent(slot), world.parent(namespaceSlot(slot.namespace))];
    return { kind: slot.kind, parent, namespace, member: world.registration(member) } as View;
  }

  #inMember(member: Site, change: Change): void {
    const { resource, before, after } = change;
    const { name, namespace = name } = (after ?? before)!.metadata;
    const call = this.world.network.serving;
    const slot = this.world.slots.find(
      (slot) => slot.kind.target.plural === resource.plural && slot.namespace === namespace && slot.name === name,
    );
    if (!call) return void (before && after && this.#byUser(before, after));
    const offence = !slot
      ? 'wrote an object that no parent names'
      : call.route.method === 'DELETE'
        ? this.#judgeDelete(call, slot, before!)
        : (this.#judgeWrite(slot, before, after ?? before!) ?? this.#judgeRollout(member, slot, change));
    if (!offence) return;
    const subject = `${slot ? describeSlot(slot) : name} in ${member.name}`;
    this.violation ??= `${offence}: ${subject}, by ${call.process.name} at ${moment(change.at)} s`;
  }

  #noteHealth({ name }: Site, { before, after, at }: Change): void {
    const healthyUntil = this.provenanceOf((after ?? before)!).owner?.healthyUntil;
    if (isHealthy(after)) healthyUntil?.set(name, Infinity);
    else if (healthyUntil?.get(name) === Infinity) healthyUntil.set(name, at);
  }

  #byUser(before: Unstructured, after: Unstructured): void {
    const known = this.provenanceOf(after);
    if (isOptedOut(after) && after.metadata.namespace) this.#optedOutIn.add(after.metadata.namespace);
    if (!known.owner) return;
    if (isOptedOut(after)) known.tampered = 'opted out';
    else if (isMarked(before) && !isMarked(after)) known.tampered ??= 'wiped';
    known.preciousSince = isOptedOut(after) ? (known.preciousSince ?? this.world.clock.now()) : undefined;
  }

  #judgeWrite(slot: Slot, before: Unstructured | undefined, after: Unstructured): string | undefined {
    const known = this.provenanceOf(after);
    const previous = known.owner;
    const owner = this.#lives.namedBy(after.metadata.annotations?.[OWNER]);
    if (owner) owner.wrote = true;
    const isNamespace = slot.kind === NAMESPACE;
    const isRelease = !owner && !!previous;
    const takesOrphan = previous?.ended === 'orphaned' && owner !== previous && previous.forgotten.size === 0;
    // An opted-out copy is not written, so it may have missed its release.
    const missedRelease = known.tampered === 'opted out';
    const mayKeep =
      known.shared ||
      known.tampered ||
      previous?.ended === 'orphaned' ||
      this.#optedOutIn.has(slot.name) ||
      this.#lives.mayHaveLeftCopiesIn(slot.name);
    if (!before) known.shared = false;
    else if (isRelease || (takesOrphan && !missedRelease)) known.shared = true;
    // The mark of a Namespace that the controller created does not come back once it is wiped.
    else if (isNamespace && known.tampered === 'wiped') known.shared = true;
    if (!isOptedOut(after)) {
      const preciousSince = isRelease ? (previous.preciousSince ?? this.world.clock.now()) : undefined;
      // Giving up the right to delete a Namespace does not bring it back under a parent that has ended.
      const staysBehind = owner === previous && owner.ended && before && onlyForgoesDeletion(before, after);
      Object.assign(known, { owner, tampered: staysBehind ? known.tampered : undefined, preciousSince });
    }

    if (!before) return owner ? undefined : 'created a copy without its marks';
    if (isOptedOut(before)) return onlyForgoesDeletion(before, after) ? undefined : 'changed an opted-out copy';
    if (isNamespace) return isRelease && !mayKeep ? 'kept a Namespace for no reason' : undefined;
    if (isRelease) return previous.ended === 'orphaned' ? undefined : 'released a copy that was not orphaned';
    if (owner && isSet(owner.parent, ADOPT)) return undefined;
    if (!previous) return 'changed a foreign object';
    return takesOrphan && !missedRelease ? 'took over an orphaned copy' : undefined;
  }

  #judgeRollout(member: Site, slot: Slot, { before, after }: Change): string | undefined {
    const isNew = after && releaseOf(after) !== releaseOf(before);
    return isNew && passedCanary(this.world, slot, member, after) ? 'let a bad release past the canary' : undefined;
  }

  #judgeDelete(call: Call, slot: Slot, object: Unstructured): string | undefined {
    const { owner, shared } = this.provenanceOf(object);
    if (!owner) return 'deleted a foreign object';
    if (isOptedOut(object)) return 'deleted an opted-out copy';
    if (slot.kind === NAMESPACE) {
      if (shared) return 'deleted a shared Namespace';
      const since = lookedInsideAt(this.world, call);
      const isPrecious = (held: KubeObject): boolean => {
        const { preciousSince, owner } = this.provenanceOf(held);
        if (!isLive(held) || (owner?.ended && this.isUntraceable(held, call.site))) return false;
        return Math.min(preciousSince ?? Infinity, owner?.preciousSince ?? Infinity) < since;
      };
      if (call.site.contentsOf(slot.name).some(({ object }) => isPrecious(object)))
        return 'deleted a Namespace that holds a protected, released or opted-out copy';
    }
    // A copy that was left behind falls to the next parent of its name.
    const heirs = owner.ended && owner.forgotten.has(call.site.name) ? this.#lives.after(owner) : [];
    const owners = [owner, ...heirs];
    if (owners.some(({ ended }) => ended === 'deleted')) return undefined;
    const views = [this.view(slot, call.site), ...viewsConfirmed(this.world, call, slot)];
    const isLetGo = (view: View): boolean =>
      owners.some(
        (life) =>
          life.parent.metadata.uid === view.parent?.metadata.uid &&
          letsGo(view, (needed) => isReplaced(this.world, life, call.site, needed)),
      );
    if (views.some(isLetGo)) return undefined;
    return owner.ended ? 'deleted an orphaned copy' : 'deleted a copy that is still wanted';
  }
}
