/** The objects that are written. A label carries each one's revision, so that a watch on metadata can follow it. */
import { CONFIG_MAPS, DEPLOYMENTS } from '../../src/api/resources.js';
import type { Options } from './options.js';

export const REVISION = 'revision';

export const KINDS = {
  configmap: {
    resource: CONFIG_MAPS,
    content: (name: string, revision: string, payload: string) => ({ data: { name, revision, payload } }),
  },
  deployment: {
    resource: DEPLOYMENTS,
    content(name: string, revision: string, payload: string) {
      const labels = { app: name };
      const container = {
        name: 'server',
        image: `shop.example/server:${revision}`,
        ports: [{ name: 'http', containerPort: 8000 }],
        env: Object.entries({ NAME: name, MODE: 'production', LOG: 'info', PAYLOAD: payload }).map(([name, value]) => ({
          name,
          value,
        })),
        resources: { requests: { cpu: '250m', memory: '128Mi' } },
      };
      const template = { metadata: { labels }, spec: { containers: [container] } };
      return { spec: { replicas: 3, selector: { matchLabels: labels }, template } };
    },
  },
};

const NAME_THE_MEMBER = { op: 'add', path: '/metadata/annotations/member', value: '${cluster.name}' };

export function workloadOf({ kind, objects, size, overrides }: Options) {
  const { resource, content } = KINDS[kind];
  const payload = ''.padEnd(size, 'a line of configuration\n');
  return {
    resource,
    overrides: overrides && [{ clusterSelector: {}, clusterOverrides: [NAME_THE_MEMBER] }],
    names: Array.from({ length: objects }, (_, index) => `item-${index}`),
    template: (name: string, revision: string) => ({
      metadata: { labels: { [REVISION]: revision } },
      ...content(name, revision, payload),
    }),
  };
}

export type Workload = ReturnType<typeof workloadOf>;
