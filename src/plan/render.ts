/** Builds the object that a member should hold, from a template and its overrides. */
import { LRUCache } from 'lru-cache';
import { digest } from '../api/digest.js';
import { isDeeperThan, isJsonObject, valueAt, type Json, type JsonObject } from '../api/json.js';
import { CREATED, HASH, MANAGED_LABEL, OWNER } from '../api/names.js';
import { apiVersionOf, type Labels, type ObjectName, type Resource } from '../api/objects.js';
import type { ParentSpec, PatchOperation } from '../api/parent.js';
import { adaptToKind, textMap } from './kinds.js';
import { MAX_DEPTH, MAX_RENDERED_MIB } from './limits.js';
import { memoized } from './memoized.js';
import { applyOverrides, overridesFor, type Identity, type OverrideChoice } from './overrides.js';
import { Problem } from './problem.js';
import { weightOf } from './weight.js';

/** The part of a parent that decides what its copies contain. */
export type Content = Pick<ParentSpec, 'template' | 'overrides' | 'retainReplicas'>;

export interface Desired {
  /** The target, in the API version that the template asks for. */
  resource: Resource;
  /** Without the owner and hash annotations, and without replicas that are retained. */
  readonly object: JsonObject & { metadata: { name: string; namespace?: string; labels: Labels; annotations: Labels } };
  hash: string;
  /** Somewhat more than its size as JSON. */
  weight: number;
  /** Set if the member's own replica count is kept. */
  retained?: { initialReplicas: Json | undefined };
}

export interface RenderInput {
  content: Content;
  target: Resource;
  /** The parent's. */
  name: ObjectName;
  member: Identity;
  /** A scheduled count, which beats the template and the overrides. */
  replicas?: number;
}

const SET_BY_SERVERS = [
  ...['uid', 'resourceVersion', 'generation', 'generateName', 'selfLink', 'clusterName', 'creationTimestamp'],
  ...['deletionTimestamp', 'deletionGracePeriodSeconds', 'ownerReferences', 'finalizers', 'managedFields'],
];

function without<T extends object>(object: T, keys: string[]): T {
  return Object.fromEntries(Object.entries(object).filter(([key]) => !keys.includes(key))) as T;
}

const objectOr = (value: Json | undefined): JsonObject => (isJsonObject(value) ? value : {});
const rendered = memoized((_: Content) => new Map<string, Desired | Problem>());

/** It is checked before anything else walks the content. */
export const depthProblem = memoized(({ template, overrides = [] }: Content): Problem | undefined => {
  const tooDeep = ({ path, value }: PatchOperation): boolean => {
    const levels = MAX_DEPTH + 1 - path.split('/').length;
    return levels < 0 || isDeeperThan(value, levels);
  };
  const entry = overrides.findIndex(({ clusterOverrides }) => clusterOverrides?.some(tooDeep));
  const field = isDeeperThan(template, MAX_DEPTH) ? 'template' : entry >= 0 && `overrides[${entry}]`;
  return field
    ? new Problem('ComputeResourceFailed', `spec.${field} nests deeper than the limit of ${MAX_DEPTH} levels`)
    : undefined;
});

const choiceFor = ({ content, member }: RenderInput): OverrideChoice | Problem =>
  depthProblem(content) ?? overridesFor(content.overrides, member);
const variantKey = ({ replicas }: RenderInput, { key }: OverrideChoice): string => `${replicas ?? ''}${key}`;
const templateWeight = memoized(({ template = {} }: Content) => weightOf(template));
const weightAt = ({ content }: RenderInput, { weight }: OverrideChoice): number => templateWeight(content) + weight;

const recentObjects = new LRUCache<Desired, Desired['object']>({
  maxSize: 8 * 2 ** 20,
  sizeCalculation: (_, { weight }) => Math.min(weight + 2000, 4 * 2 ** 20),
});

/** Overrides can give each member its own object. So only its hash is kept, and it is built again unless it is recent. */
class Variant implements Desired {
  readonly resource: Resource;
  readonly hash: string;
  readonly weight: number;
  readonly retained: Desired['retained'];

  constructor(
    private readonly input: RenderInput,
    { resource, object, hash, weight, retained }: Desired,
  ) {
    [this.resource, this.hash, this.weight, this.retained] = [resource, hash, weight, retained];
    recentObjects.set(this, object);
  }

  get object(): Desired['object'] {
    // It has been built from this input before, so that cannot fail.
    const object =
      recentObjects.get(this) ?? (build(this.input, choiceFor(this.input) as OverrideChoice) as Built).object;
    recentObjects.set(this, object);
    return object;
  }
}

/** Members that get the same object share one result, so cost and memory follow the parent, not the fleet. */
export function render(input: RenderInput, choice = choiceFor(input)): Desired | Problem {
  if (choice instanceof Problem) return choice;
  const results = rendered(input.content);
  const key = variantKey(input, choice);
  let result = results.get(key);
  if (!result) results.set(key, (result = renderAfresh(input, choice)));
  return result;
}

/** The copies of one content, in order. If they would be too much work, that is found out before any is built. */
export function renderAll(inputs: RenderInput[]): (Desired | Problem)[] | Problem {
  const choices: (OverrideChoice | Problem)[] = [];
  const variants = new Set<string>();
  let weight = 0;
  for (const input of inputs) {
    const choice = choiceFor(input);
    choices.push(choice);
    if (choice instanceof Problem) continue;
    if (variants.size < variants.add(variantKey(input, choice)).size) weight += weightAt(input, choice);
    if (weight > MAX_RENDERED_MIB * 2 ** 20) {
      const message = `the copies that differ from each other add up to more than the limit of ${MAX_RENDERED_MIB} MiB`;
      return new Problem('ComputeResourceFailed', message);
    }
  }
  return inputs.map((input, index) => render(input, choices[index]));
}

function renderAfresh(input: RenderInput, choice: OverrideChoice): Desired | Problem {
  const built = build(input, choice);
  if (built instanceof Problem) return built;
  const { resource, object, retained } = built;
  const desired = { resource, object, retained, hash: digest(object), weight: weightAt(input, choice) };
  return choice.indexes.length > 0 ? new Variant(input, desired) : desired;
}

type Built = Omit<Desired, 'hash' | 'weight'>;

function build(input: RenderInput, { indexes: entries }: OverrideChoice): Built | Problem {
  const { content, target, member, replicas } = input;
  const { template = {}, overrides = [] } = content;

  if (template.metadata && !isJsonObject(template.metadata)) {
    return new Problem('ComputeResourceFailed', 'spec.template.metadata must be an object');
  }
  const name = { name: input.name.name, namespace: target.namespaced ? input.name.namespace : undefined };
  const metadata = { annotations: {}, ...objectOr(template.metadata), ...name };
  const start = { apiVersion: apiVersionOf(target), ...template, kind: target.kind, metadata };

  const patched = applyOverrides(start, overrides, entries, member);
  if (patched instanceof Problem) return patched;
  const finished = finish(patched, target, name);
  if (finished instanceof Problem) return new Problem(finished.reason, `spec.template.${finished.message}`);

  const { resource } = finished;
  let { object } = finished;
  const count = valueAt(object, 'spec', 'replicas');
  const overridden =
    count !== valueAt(template, 'spec', 'replicas') ||
    entries.some((index) => overrides[index]?.clusterOverrides?.some(({ path }) => path === '/spec/replicas'));
  const retained =
    content.retainReplicas && !overridden && replicas === undefined ? { initialReplicas: count } : undefined;
  if (retained || replicas !== undefined) object = { ...object, spec: { ...objectOr(object.spec), replicas } };
  return { resource, object, retained };
}

/** Sets what no template or override may decide: the object's identity, and our marks. */
function finish(
  patched: JsonObject,
  target: Resource,
  name: ObjectName,
): Pick<Desired, 'resource' | 'object'> | Problem {
  const adapted = adaptToKind(target, without(patched, ['status']));
  if (adapted instanceof Problem) return adapted;
  const given = without(objectOr(adapted.metadata), SET_BY_SERVERS);
  const labels = textMap(given.labels, 'metadata.labels');
  if (labels instanceof Problem) return labels;
  const annotations = textMap(given.annotations, 'metadata.annotations');
  if (annotations instanceof Problem) return annotations;

  const [, group = '', version] =
    /^(?:(.+)\/)?([a-z][-a-z0-9]*)$/.exec(typeof adapted.apiVersion === 'string' ? adapted.apiVersion : '') ?? [];
  const resource = version && group === target.group ? { ...target, version } : target;
  const metadata = {
    ...given,
    ...name,
    labels: { ...labels, [MANAGED_LABEL]: 'true' },
    annotations: without(annotations, [OWNER, HASH, CREATED]),
  };
  return { resource, object: { ...adapted, apiVersion: apiVersionOf(resource), kind: target.kind, metadata } };
}
