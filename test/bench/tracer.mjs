/** Loaded into the controller by --trace. It notes when it hears of a change to an object, and when it sends a copy. */
import { createWriteStream } from 'node:fs';
import { env, hrtime } from 'node:process';
import { TypeSync } from '../../dist/controller/type-sync.js';
import { Client } from '../../dist/kube/client.js';

const trace = createWriteStream(env.BENCH_TRACE, { flags: 'a' });
const note = (what, key) => trace.write(`${what} ${key.split('/').at(-1)} ${Number(hrtime.bigint()) / 1e6}\n`);

function before({ prototype }, method, listener) {
  const original = prototype[method];
  prototype[method] = function (...args) {
    listener(...args);
    return original.apply(this, args);
  };
}

before(TypeSync, 'parentChanged', (key, current, previous) => current?.spec !== previous?.spec && note('heard', key));
before(TypeSync, 'onCopyChange', (_outpost, key, current) => !current && note('heard', key));
before(Client, 'apply', (_resource, { metadata }) => note('sent', metadata.name));
