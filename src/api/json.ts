/** JSON as Kubernetes has it: integers are 64 bits wide, so those past 2^53 are bigints here. */
import { isInteger, parse, stringify } from 'lossless-json';

export type Json = null | boolean | number | bigint | string | Json[] | JsonObject;
export interface JsonObject {
  [key: string]: Json | undefined;
}

export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** The value under a path of object keys, if every step is there. */
export function valueAt(root: unknown, ...path: string[]): Json | undefined {
  let value = root;
  for (const key of path) value = isJsonObject(value) && Object.hasOwn(value, key) ? value[key] : undefined;
  return value as Json | undefined;
}

/** Also true of a value that contains itself, as a YAML alias can make one. */
export function isDeeperThan(value: unknown, levels: number): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return levels === 0 || Object.values(value).some((child) => isDeeperThan(child, levels - 1));
}

const WIDE_INTEGER = /[:,[]\s*-?\d{16}/;
const widen = (text: string): number | bigint =>
  isInteger(text) && !Number.isSafeInteger(Number(text)) ? BigInt(text) : Number(text);

/** The exact parser is ten times slower than the built-in one, so it only sees text that needs it. */
export function parseJson(text: string): unknown {
  if (!WIDE_INTEGER.test(text)) return JSON.parse(text);
  try {
    return parse(text, null, widen);
  } catch {
    // It recurses. An object nested thousands deep is refused later, and must not break the list that it is in.
    return JSON.parse(text);
  }
}

export function stringifyJson(value: unknown): string {
  try {
    return JSON.stringify(value);
  } catch {
    return stringify(value) ?? 'null';
  }
}

/** The JSON merge patch that turns `from` into `to`, or undefined if they are the same. */
export function mergePatch(from: object | undefined, to: object): JsonObject | undefined {
  const [before, after] = [(from ?? {}) as JsonObject, to as JsonObject];
  const changes: [string, Json][] = [];
  for (const key of new Set([...Object.keys(before), ...Object.keys(after)])) {
    const [old, next] = [valueAt(before, key), valueAt(after, key)];
    if (sameJson(old, next)) continue;
    changes.push([key, (isJsonObject(old) && isJsonObject(next) ? mergePatch(old, next) : next) ?? null]);
  }
  return changes.length > 0 ? Object.fromEntries(changes) : undefined;
}

/** Equal as JSON: the order of keys does not count, and an undefined field is an absent one. */
export function sameJson(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (Array.isArray(a)) return Array.isArray(b) && a.length === b.length && a.every((item, i) => sameJson(item, b[i]));
  if (!isJsonObject(a) || !isJsonObject(b)) return false;
  for (const key in a) if (!sameJson(a[key], b[key])) return false;
  for (const key in b) if (b[key] !== undefined && !Object.hasOwn(a, key)) return false;
  return true;
}

/** Adds those of the fields that have a value. An absent field takes no memory, and an undefined one does. */
export function withDefined<T extends object>(target: T, fields: Partial<T>): T {
  for (const key in fields) if (fields[key] !== undefined) target[key] = fields[key];
  return target;
}
