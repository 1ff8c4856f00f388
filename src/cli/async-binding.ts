/**
 * Node's HTTP/2 client calls `AsyncResource#bind` for each request. Up to Node 24 that builds accessors for a deprecated
 * property, which doubles the cost of a request and keeps it in memory until a full collection. This binds without them.
 */
import { AsyncResource } from 'node:async_hooks';

type Task = (...args: unknown[]) => unknown;

function bind(this: AsyncResource, task: Task, thisArg?: unknown): Task {
  const run = (self: unknown, args: unknown[]): unknown => this.runInAsyncScope(task, thisArg ?? self, ...args);
  return function (this: unknown, ...args) {
    return run(this, args);
  };
}

export function lightenAsyncBinding(): void {
  Object.assign(AsyncResource.prototype, { bind });
}
