/** One health probe of a member, and the consecutive thresholds that turn probes into readiness. */
import type { Settings } from '../api/config.js';
import { parseJson, valueAt } from '../api/json.js';
import { NAMESPACES } from '../api/resources.js';
import type { CallOptions, Client } from '../kube/client.js';
import { ApiError, messageOf, unless } from '../kube/errors.js';

export type Reason =
  'ClusterReady' | 'ClusterNotReady' | 'ClusterNotReachable' | 'ClusterConfigMalformed' | 'DuplicateCluster';

export interface Finding {
  reason: Reason;
  message: string;
}

export interface Description {
  version?: string;
  /** The UID of kube-system. Undefined if the token may not read it. */
  id?: string;
}

export type Probe = Finding & { description?: Description };

export async function describeCluster(client: Client, options?: CallOptions): Promise<Description> {
  // One after the other, so that probes need one connection.
  const version = await unless([403, 404], client.text('/version', options));
  const system = await unless(
    [403],
    client.get(NAMESPACES, { name: 'kube-system' }, { ...options, metadataOnly: true }),
  );
  const gitVersion = version && valueAt(parseJson(version), 'gitVersion');
  return { version: typeof gitVersion === 'string' ? gitVersion : undefined, id: system?.metadata.uid };
}

export async function probe(client: Client, timeout: number, describe: boolean): Promise<Probe> {
  // Otherwise an overloaded controller finds every member unready, and then has to list them all again.
  const options = { timeout, patient: true };
  try {
    const answer = await client.text('/healthz', options);
    if (answer.trim().toLowerCase() !== 'ok')
      return { reason: 'ClusterNotReady', message: '/healthz did not answer ok' };
    const description = describe ? await describeCluster(client, options) : undefined;
    return { reason: 'ClusterReady', message: '/healthz answered ok', description };
  } catch (error) {
    // The body of an answer is left out: a proxy's error page can quote the request, and its token.
    const hint = error instanceof ApiError && error.status === 401 ? ': the token was refused' : '';
    const message = error instanceof ApiError ? `the health check got HTTP ${error.status}${hint}` : messageOf(error);
    return { reason: 'ClusterNotReachable', message };
  }
}

export interface Streak {
  /** Undefined before the first probe, which is reported as it is. */
  reported?: Finding;
  /** Consecutive probes that disagree with what is reported. */
  dissent: number;
}

export function advance({ reported, dissent }: Streak, finding: Finding, thresholds: Settings['health']): Streak {
  const ready = finding.reason === 'ClusterReady';
  if (!reported || ready === (reported.reason === 'ClusterReady')) return { reported: finding, dissent: 0 };
  const needed = ready ? thresholds.successThreshold : thresholds.failureThreshold;
  return dissent + 1 >= needed ? { reported: finding, dissent: 0 } : { reported, dissent: dissent + 1 };
}
