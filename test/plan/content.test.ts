import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parseDuration } from '../../src/api/duration.js';
import { mergePatch, parseJson, sameJson, stringifyJson } from '../../src/api/json.js';
import { DEPLOYMENTS, SECRETS } from '../../src/api/resources.js';
import { listsWithRepeatedKeys, partAround } from '../../src/plan/clash.js';
import { covers } from '../../src/plan/fields.js';
import { applyOperation } from '../../src/plan/patch.js';
import { redact } from '../../src/plan/redaction.js';
import { matches, selectorFault } from '../../src/plan/selector.js';
import { rendered } from './world.js';

fc.configureGlobal({ seed: 20270102, numRuns: 300 });

describe('a patch', () => {
  const document = { map: { a: 1, 'x/y~': 2 }, list: [1, 2, 3], nothing: null };
  test.each([
    ['replace', '/map/b', { map: { a: 1, 'x/y~': 2, b: 9 } }],
    ['add', '/map/a', { map: { a: 9, 'x/y~': 2 } }],
    ['remove', '/map/x~1y~0', { map: { a: 1 } }],
    ['add', '/list/-', { list: [1, 2, 3, 9] }],
    ['add', '/list/-1', { list: [1, 2, 3, 9] }],
    ['add', '/list/3', { list: [1, 2, 3, 9] }],
    ['add', '/list/0', { list: [9, 1, 2, 3] }],
    ['replace', '/list/-1', { list: [1, 2, 9] }],
    ['remove', '/list/-3', { list: [2, 3] }],
    ['replace', 'ignored/nothing', { nothing: 9 }],
  ])('%s %s', (op, path, change) =>
    expect(applyOperation(document, { op, path, value: 9 })).toEqual({ ...document, ...change }),
  );

  test.each([
    ['add', '/absent/key', '/absent does not exist'],
    ['add', '/nothing/key', '/nothing does not exist'],
    ['add', '/constructor/name', '/constructor does not exist'],
    ['remove', '/map/b', 'no "b" to remove'],
    ['replace', '/list/3', 'out of range'],
    ['add', '/list/4', 'out of range'],
    ['replace', '/list/-', 'not a list index'],
    ['replace', 'map', 'must start with a slash'],
  ])('%s %s fails', (op, path, cause) => expect(() => applyOperation(document, { op, path, value: 9 })).toThrow(cause));

  test('treats __proto__ as any other key', () => {
    expect(JSON.stringify(applyOperation({}, { op: 'add', path: '/__proto__', value: { a: 1 } }))).toBe(
      '{"__proto__":{"a":1}}',
    );
  });
});

describe('rendering', () => {
  const override = (...clusterOverrides) => ({ clusterName: 'a', clusterOverrides });
  const nested = (depth) => (depth === 0 ? 1 : { next: nested(depth - 1) });

  test('drops what belongs to a stored object, and marks that it did not set', () => {
    const metadata = {
      name: 'x',
      uid: 'u',
      resourceVersion: '9',
      finalizers: ['f'],
      ownerReferences: [{}],
      annotations: { 'fedsync.io/created': 'true', note: 'n' },
    };
    expect(rendered({ template: { metadata, status: { a: 1 } } }).object).toEqual({
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: {
        namespace: 'shop',
        name: 'app',
        labels: { 'kubefed.io/managed': 'true' },
        annotations: { note: 'n' },
      },
    });
  });

  test.each([
    ['apps/v1beta2', 'apps/v1beta2'],
    ['evil.example/v1', 'apps/v1'],
    ['apps/v1/../../x', 'apps/v1'],
  ])('the apiVersion %s becomes %s', (apiVersion, expected) => {
    expect(rendered({ template: { apiVersion } }, { target: DEPLOYMENTS }).object.apiVersion).toBe(expected);
  });

  test('retained replicas are outside the hash, unless an override sets them', () => {
    const scaled = (replicas, overrides?) =>
      rendered({ template: { spec: { replicas } }, retainReplicas: true, overrides }, { target: DEPLOYMENTS });
    expect(scaled(1).hash).toBe(scaled(2).hash);
    expect(scaled(1, [override({ path: '/spec/replicas', value: 1 })])).toMatchObject({
      retained: undefined,
      object: { spec: { replicas: 1 } },
    });
  });

  test('leaves text that is not a cluster variable alone', () => {
    const value = '${HOME} $${HOME} $(POD) $& $${cluster.name} ${cluster.labels.example.com/tier}';
    const result = rendered(
      { template: { data: { raw: '${cluster.name}' } }, overrides: [override({ path: '/data/k', value })] },
      { labels: { 'example.com/tier': 'gold' } },
    );
    expect(result.object.data).toEqual({
      raw: '${cluster.name}',
      k: '${HOME} $${HOME} $(POD) $& ${cluster.name} gold',
    });
  });

  test.each([
    [{ overrides: [override(), override()] }, 'spec.overrides[1]: a has an earlier entry'],
    [
      { overrides: [{ clusterName: 'other', clusterOverrides: [{ path: '/metadata/name' }] }] },
      '/metadata/name cannot be overridden',
    ],
    [{ overrides: [override({ path: '/a' }, { path: '/a' })] }, 'given twice'],
    [{ overrides: [{ clusterName: 'a', clusterSelector: {} }] }, 'not both'],
    [{ overrides: [override({ path: '/a', value: '${cluster.nmae}' })] }, 'no such variable'],
    [{ overrides: [override({ path: '', value: 1 })] }, 'not an object'],
    [{ overrides: Array.from({ length: 2001 }, () => ({})) }, 'the limit is 2000 entries'],
    [{ overrides: [override({ path: '/a', value: nested(101) })] }, 'limit of 100 levels'],
    [{ template: nested(101) }, 'limit of 100 levels'],
    [{ template: { metadata: { labels: { version: 1 } } } }, 'spec.template.metadata.labels.version must be a string'],
  ])('refuses case %#', (content, cause) => expect(rendered(content).message).toContain(cause));

  test('no override changes the identity or the label of a copy, or the parent itself', () => {
    const path = fc.constantFrom(
      '',
      '/metadata',
      '/metadata/labels',
      '/apiVersion',
      '/metadata/labels/kubefed.io~1managed',
      '/data',
    );
    const value = fc.oneof(
      fc.jsonValue({ maxDepth: 2 }),
      fc.constant({ name: 'x', kind: 'Secret', metadata: { namespace: 'y' } }),
    );
    fc.assert(
      fc.property(fc.uniqueArray(fc.record({ path, value }), { selector: (op) => op.path }), (operations) => {
        const content = { template: { metadata: { labels: {} }, data: {} }, overrides: [override(...operations)] };
        const before = JSON.stringify(content);
        const result = rendered(content);
        expect(JSON.stringify(content)).toBe(before);
        if (result.reason) return;
        expect(result.object).toMatchObject({
          kind: 'ConfigMap',
          metadata: { namespace: 'shop', name: 'app', labels: { 'kubefed.io/managed': 'true' } },
        });
        expect(result.resource.group).toBe('');
      }),
    );
  });

  test("a Secret's values are hidden in every form that a server quotes", () => {
    const desired = rendered(
      { template: { stringData: { key: 'line "one"\nsecond-line', pin: '42' } } },
      { target: SECRETS },
    );
    const message = `denied "line \\"one\\"\\nsecond-line" and second-line and ${btoa('42')}, pin 42, code 4200`;
    expect(redact(message, desired)).toBe('denied "(hidden)" and (hidden) and (hidden), pin (hidden), code 4200');
  });
});

describe('a selector', () => {
  const expression = (operator, values?) => ({ matchExpressions: [{ key: 'k', operator, values }] });
  test.each([
    [undefined, {}, false],
    [{}, {}, true],
    [{ matchLabels: { k: '' } }, {}, false],
    [{ matchLabels: { constructor: 'x' } }, {}, false],
    [expression('In', ['a']), { k: 'a' }, true],
    [expression('In', ['a']), {}, false],
    [expression('NotIn', ['a']), {}, true],
    [expression('NotIn', ['a']), { k: 'a' }, false],
    [expression('Exists'), { k: '' }, true],
    [expression('DoesNotExist', []), { k: '' }, false],
  ])('%j on %j is %s', (selector, labels, expected) => expect(matches(selector, labels)).toBe(expected));

  test.each([
    [expression('In', []), 'In needs values'],
    [expression('Exists', ['a']), 'takes no values'],
    [{ matchLabels: { 'a b': 'c' } }, 'not a valid label key'],
    [{ matchLabels: { a: 'eu, us' } }, 'not a valid label value'],
  ])('%j is refused', (selector, cause) => expect(selectorFault(selector)).toContain(cause));
});

describe('field ownership', () => {
  const ports = { 'f:ports': { 'k:{"port":80,"protocol":"TCP"}': { '.': {}, 'f:port': {}, 'f:name': {} } } };
  test.each([
    ['a key with a default', ports, { ports: [{ port: 80, name: 'a' }] }, true],
    ['a field that was taken', ports, { ports: [{ port: 80, targetPort: 1 }] }, false],
    ['an item that was taken', ports, { ports: [{ port: 80 }, { port: 81 }] }, false],
    ['empty values', {}, { list: [], map: { inner: {} }, nothing: null }, true],
    ['false and zero', {}, { paused: false }, false],
    ['an atomic list', { 'f:args': {} }, { args: ['a'] }, true],
    ['a set', { 'f:set': { 'v:"a"': {} } }, { set: ['a', 'b'] }, false],
  ])('%s', (_, fields, object, expected) => expect(covers(fields, object)).toBe(expected));

  test('the part to replace is the list or object around a refused field', () => {
    const fields = ['spec.ports[1].name', 'spec.strategy.rollingUpdate', 'spec.ports[1]', 'spec.type'];
    expect(fields.map((field) => partAround(field).join('.'))).toEqual([
      'spec.ports',
      'spec.strategy',
      'spec.ports',
      'spec.type',
    ]);
    expect(
      listsWithRepeatedKeys('errors:\n  .spec.containers[name="a.b"].env: duplicate entries for key [name="A"]'),
    ).toEqual([['spec', 'containers', 'env']]);
  });
});

describe('values', () => {
  test('any 64-bit integer survives being read and written', () => {
    fc.assert(
      fc.property(fc.bigInt({ min: -(2n ** 63n), max: 2n ** 63n - 1n }), fc.string(), (n, s) => {
        const text = `{"n":${n},"s":${JSON.stringify(s)},"f":[0.5,${n}]}`;
        expect(stringifyJson(parseJson(text))).toBe(text);
      }),
    );
  });

  test('a merge patch is empty exactly when nothing changed', () => {
    const object = fc.dictionary(
      fc.constantFrom('a', 'b'),
      fc.oneof(fc.nat(1), fc.dictionary(fc.constantFrom('c', 'd'), fc.nat(1))),
    );
    fc.assert(fc.property(object, object, (a, b) => (mergePatch(a, b) === undefined) === sameJson(a, b)));
    expect(mergePatch({ a: { b: 1, c: 2 }, d: 1 }, { a: { b: 1 }, e: [1] })).toEqual({
      a: { c: null },
      d: null,
      e: [1],
    });
  });

  test.each([
    ['1h30m', 5_400_000],
    ['1.5s', 1500],
    ['1m0s', 60_000],
    ['500ms', 500],
    ['0', 0],
    ['5', undefined],
    ['-1s', undefined],
    ['1d', undefined],
  ])('the duration %s is %s ms', (text, expected) => expect(parseDuration(text)).toBe(expected));
});
