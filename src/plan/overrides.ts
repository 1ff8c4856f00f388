/** Which override entries apply to a member, and what they make of a template. */
import { isJsonObject, type Json, type JsonObject } from '../api/json.js';
import type { Labels } from '../api/objects.js';
import type { Override } from '../api/parent.js';
import { MAX_OVERRIDE_ENTRIES, MAX_OVERRIDE_OPERATIONS } from './limits.js';
import { memoized } from './memoized.js';
import { applyOperation, PatchError, type Operation } from './patch.js';
import { Problem } from './problem.js';
import { matches, selectorFault } from './selector.js';
import { OPERATION_WEIGHT, weightOf } from './weight.js';

export interface Identity {
  name: string;
  labels: Labels;
}

/** The entries that apply to one member. Members with the same `key` get the same result. */
export interface OverrideChoice {
  indexes: number[];
  key: string;
  /** What they add to the template's weight. */
  weight: number;
}

const FIXED_PATHS = new Set(['/kind', '/metadata/name', '/metadata/namespace', '/metadata/generateName']);
const VARIABLE = /\$(\$?)\{(cluster\.[^}]*)\}/g;
const failed = (message: string): Problem => new Problem('ApplyOverridesFailed', message);

interface Survey {
  byName: Map<string, number>;
  bySelector: number[];
  entries: { weight: number; uses: Uses }[];
}

/** How often each variable occurs. */
type Uses = Map<string, number>;

const count = (uses: Uses, variable: string, times: number): void =>
  void uses.set(variable, (uses.get(variable) ?? 0) + times);

function entryFault({ clusterName, clusterSelector, clusterOverrides = [] }: Override): string | undefined {
  if (clusterName && clusterSelector) return ': give clusterName or clusterSelector, not both';
  const fault = clusterSelector && selectorFault(clusterSelector);
  if (fault) return `.clusterSelector.${fault}`;
  const paths = new Set<string>();
  for (const [index, { path }] of clusterOverrides.entries()) {
    const field = `.clusterOverrides[${index}]`;
    if (FIXED_PATHS.has(path)) return `${field}: ${path} cannot be overridden`;
    if (paths.has(path)) return `${field}: the path ${path} is given twice`;

    paths.add(path);
  }
  return undefined;
}

const NO_USES: Uses = new Map();

function measure({ clusterOverrides = [] }: Override): Survey['entries'][number] {
  const uses: Uses = new Map();
  for (const { value = null } of clusterOverrides) expand(value, (variable) => (count(uses, variable, 1), ''));
  const weight = clusterOverrides.reduce((sum, { value = null }) => sum + OPERATION_WEIGHT + weightOf(value), 0);
  return { weight, uses: uses.size > 0 ? uses : NO_USES };
}

const survey = memoized((overrides: Override[]): Survey | Problem => {
  const operations = overrides.reduce((sum, entry) => sum + (entry.clusterOverrides?.length ?? 0), 0);
  if (overrides.length > MAX_OVERRIDE_ENTRIES || operations > MAX_OVERRIDE_OPERATIONS) {
    return failed(
      `spec.overrides: the limit is ${MAX_OVERRIDE_ENTRIES} entries with ${MAX_OVERRIDE_OPERATIONS} operations in all`,
    );
  }
  const result: Survey = { byName: new Map(), bySelector: [], entries: [] };
  for (const [index, entry] of overrides.entries()) {
    const { clusterName, clusterSelector } = entry;
    const repeated =
      clusterName && result.byName.has(clusterName) ? `: ${clusterName} has an earlier entry` : undefined;
    const fault = repeated ?? entryFault(entry);
    if (fault) return failed(`spec.overrides[${index}]${fault}`);
    if (clusterName) result.byName.set(clusterName, index);
    if (clusterSelector) result.bySelector.push(index);
    result.entries.push(measure(entry));
  }
  return result;
});

const NONE: OverrideChoice = { indexes: [], key: '', weight: 0 };

/** A fault in the list as a whole fails every member. */
export function overridesFor(overrides: Override[] | undefined, member: Identity): OverrideChoice | Problem {
  if (!overrides) return NONE;
  const surveyed = survey(overrides);
  if (surveyed instanceof Problem) return surveyed;
  const indexes = surveyed.bySelector.filter((index) => matches(overrides[index]?.clusterSelector, member.labels));
  const named = surveyed.byName.get(member.name);
  if (named !== undefined) indexes.push(named);
  if (indexes.length === 0) return NONE;

  let weight = 0;
  const uses: Uses = new Map();
  for (const entry of indexes.map((index) => surveyed.entries[index])) {
    weight += entry?.weight ?? 0;
    entry?.uses.forEach((times, variable) => count(uses, variable, times));
  }
  for (const [variable, times] of uses) weight += times * (valueOf(variable, member)?.length ?? 0);
  const values = [...uses.keys()].map((variable) => valueOf(variable, member));
  return { indexes, key: JSON.stringify([indexes, values]), weight };
}

function valueOf(variable: string, { name, labels }: Identity): string | undefined {
  if (variable === 'cluster.name') return name;
  const key = /^cluster\.labels\.(.+)/.exec(variable)?.[1];
  return key !== undefined && Object.hasOwn(labels, key) ? labels[key] : undefined;
}

function expand(value: Json, lookUp: (variable: string) => string): Json {
  if (typeof value === 'string') {
    return value.replace(VARIABLE, (whole, escape: string, variable: string) =>
      escape ? whole.slice(1) : lookUp(variable),
    );
  }
  if (Array.isArray(value)) return value.map((item) => expand(item, lookUp));
  if (!isJsonObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, expand(item ?? null, lookUp)]));
}

export function applyOverrides(
  object: JsonObject,
  overrides: Override[],
  indexes: number[],
  member: Identity,
): JsonObject | Problem {
  const lookUp = (variable: string): string => {
    const value = valueOf(variable, member);
    if (value !== undefined) return value;
    const cause = variable.startsWith('cluster.labels.')
      ? 'the cluster has no such label'
      : 'there is no such variable';
    throw new PatchError(`\${${variable}}: ${cause}`);
  };
  let result: Json = object;
  const drafts = new Set<Json>();
  for (const index of indexes) {
    for (const [position, { op, path, value = null }] of (overrides[index]?.clusterOverrides ?? []).entries()) {
      const operation = (op || 'replace') as Operation;
      try {
        result = applyOperation(result, { op: operation, path, value: expand(value, lookUp) }, drafts);
        if (!isJsonObject(result)) throw new PatchError('the result is not an object');
      } catch (error) {
        if (!(error instanceof PatchError)) throw error;
        return failed(
          `spec.overrides[${index}].clusterOverrides[${position}] (${operation} ${path}): ${error.message}`,
        );
      }
    }
  }
  return result;
}
