import { AsyncLocalStorage, AsyncResource } from 'node:async_hooks';
import { expect, test } from 'vitest';
import { lightenAsyncBinding } from '../../src/cli/async-binding.js';

test('a bound function still gets its context, its receiver and its arguments', () => {
  lightenAsyncBinding();
  const storage = new AsyncLocalStorage();
  const resource = storage.run('context', () => new AsyncResource('test'));
  function report(...args) {
    return [storage.getStore(), this, ...args];
  }
  expect(resource.bind(report).call('caller', 1, 2)).toEqual(['context', 'caller', 1, 2]);
  expect(resource.bind(report, 'fixed').call('caller')).toEqual(['context', 'fixed']);
});
