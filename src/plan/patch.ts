/**
 * JSON Patch as KubeFed applied it, which is more lenient than RFC 6902: `replace` adds a missing last key, and
 * indexes can count from the end. The input is never changed; the result shares what was not touched.
 */
import { valueAt, type Json, type JsonObject } from '../api/json.js';

export type Operation = 'add' | 'remove' | 'replace';

/** Its message never quotes a value, which could be a secret. */
export class PatchError extends Error {}

/** `drafts` holds the nodes that earlier operations of one patch have copied. Each is copied once, and then changed in place. */
export function applyOperation(
  document: Json,
  { op, path, value }: { op: Operation; path: string; value: Json },
  drafts = new Set<Json>(),
): Json {
  if (path === '' && op === 'replace') return value;
  const steps = path
    .split('/')
    .slice(1)
    .map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'));
  if (steps.length === 0) throw new PatchError('the path must start with a slash');

  const descend = (node: Json | undefined, depth: number): Json => {
    if (typeof node !== 'object' || node === null) {
      const state = node === undefined || node === null ? 'does not exist' : 'is not an object or a list';
      throw new PatchError(`/${steps.slice(0, depth).join('/')} ${state}`);
    }
    const draft = drafts.has(node) ? node : Array.isArray(node) ? [...node] : { ...node };
    drafts.add(draft);
    const step = steps[depth] ?? '';
    const last = depth === steps.length - 1;
    if (!Array.isArray(draft)) {
      if (last) changeObject(draft, op, step, value);
      else changeObject(draft, 'replace', step, descend(valueAt(draft, step), depth + 1));
    } else if (last) changeList(draft, op, step, value);
    else changeList(draft, 'replace', step, descend(draft[indexIn(draft.length, step)], depth + 1));
    return draft;
  };
  return descend(document, 0);
}

function changeObject(object: JsonObject, op: Operation, key: string, value: Json): void {
  // An assignment to __proto__ would not make a key.
  if (op !== 'remove')
    Object.defineProperty(object, key, { value, enumerable: true, writable: true, configurable: true });
  else if (Object.hasOwn(object, key)) delete object[key];
  else throw new PatchError(`there is no ${JSON.stringify(key)} to remove`);
}

function changeList(list: Json[], op: Operation, step: string, value: Json): void {
  if (op === 'add') list.splice(step === '-' ? list.length : indexIn(list.length + 1, step), 0, value);
  else if (op === 'remove') list.splice(indexIn(list.length, step), 1);
  else list[indexIn(list.length, step)] = value;
}

function indexIn(positions: number, step: string): number {
  if (!/^[-+]?\d+$/.test(step)) throw new PatchError(`${JSON.stringify(step)} is not a list index`);
  const index = Number(step);
  if (index >= positions || index < -positions) throw new PatchError(`the index ${step} is out of range`);
  return index < 0 ? index + positions : index;
}
