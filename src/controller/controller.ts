/** The controller process: follows the settings, stands for election, and runs a session while it leads. */
import type { Logger } from 'pino';
import { settingsOf, type KubeFedConfig, type Settings } from '../api/config.js';
import { sameJson } from '../api/json.js';
import { CONFIG_NAME, LEASE_NAME } from '../api/names.js';
import { CONFIG_MAPS, ENDPOINTS, KUBEFED_CONFIGS } from '../api/resources.js';
import { ensureFederationId } from '../fleet/identity.js';
import { Client } from '../kube/client.js';
import { backoff, pause, type Clock } from '../kube/clock.js';
import { Election, type Term } from '../kube/election.js';
import { hasStatus, messageOf } from '../kube/errors.js';
import { Informer, withoutManagedFields, type InformerState } from '../kube/informer.js';
import type { Connect, Transport } from '../kube/transport.js';
import { Metrics } from './metrics.js';
import { Session } from './session.js';

const KUBEFED_LOCK = 'kubefed-controller-manager';
/** Left on the lease by a leader that cannot rule out that one of its writes will still land. */
const WRITES_IN_DOUBT = 'writes-in-doubt';

export interface ControllerOptions {
  host: Transport;
  /** For the lease and the settings. On the other connection their answers could queue behind a long list. */
  hostAside: Transport;
  connect: Connect;
  clock: Clock;
  log: Logger;
  systemNamespace: string;
  /** Unique to this process. */
  identity: string;
}

/** The settings whose change needs a new session. */
const fundamentals = ({ election, health, ...rest }: Settings): object => rest;

export class Controller {
  readonly metrics = new Metrics();
  readonly #client: Client;
  readonly #config: Informer<KubeFedConfig>;
  readonly #stopping = new AbortController();
  #settings = settingsOf({});
  #lockResource = CONFIG_MAPS;
  #election?: Election;
  #term?: Term;
  #session?: Session;
  #writesInDoubt = true;
  /** Changes of session happen one at a time. */
  #turnover = Promise.resolve();

  constructor(private readonly options: ControllerOptions) {
    this.#client = new Client(options.hostAside, { clock: options.clock });
    this.#config = new Informer<KubeFedConfig>({
      client: this.#client,
      resource: KUBEFED_CONFIGS,
      selection: { namespace: options.systemNamespace, fieldSelector: `metadata.name=${CONFIG_NAME}` },
      reduce: withoutManagedFields,
      // The settings outlive a deleted config: falling back to defaults could change the federation's id.
      onChange: (_, config) => config && this.#configure(config),
      onState: (state) => this.#configListed(state),
    });
  }

  /** Whether it can reach the host and could lead. A standby is ready. */
  get ready(): boolean {
    return this.#config.synced && !this.#stopping.signal.aborted;
  }

  start(): void {
    this.#config.start();
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    this.#config.stop();
    this.#restart();
    await this.#turnover;
    await this.#election?.resign(this.#writesInDoubt ? WRITES_IN_DOUBT : undefined);
    this.#client.close();
    this.options.host.close();
  }

  #configure(config: KubeFedConfig): void {
    const before = this.#settings;
    try {
      this.#settings = settingsOf(config.spec);
    } catch (error) {
      return this.options.log.error(
        { cause: messageOf(error) },
        'the KubeFedConfig is invalid, so its change is ignored',
      );
    }
    this.#lockResource = config.spec.leaderElect?.resourceLock === 'endpoints' ? ENDPOINTS : CONFIG_MAPS;
    if (!sameJson(fundamentals(before), fundamentals(this.#settings))) this.#restart();
    else if (!sameJson(before.health, this.#settings.health))
      for (const member of this.#session?.fleet.members() ?? []) member.probeSoon();
  }

  #configListed(state: InformerState): void {
    const { log, systemNamespace: namespace, identity } = this.options;
    if (state.phase === 'failed') {
      const cause = hasStatus(state.error, 404) ? 'its CRD is missing: run fedsync install' : messageOf(state.error);
      return log.error({ cause }, 'could not read the KubeFedConfig');
    }
    if (this.#election) return;
    this.#election = new Election({
      client: this.#client,
      identity,
      lease: { namespace, name: LEASE_NAME },
      predecessor: () => ({ resource: this.#lockResource, name: { namespace, name: KUBEFED_LOCK } }),
      timings: () => this.#settings.election,
      onWaiting: (holder) => log.info({ holder }, 'standing by'),
      onError: (error) => log.warn({ cause: messageOf(error) }, 'could not take or renew the lease'),
      onElected: (term) => {
        log.info({ identity }, 'leading');
        this.#term = term;
        this.#restart(!term.handover || term.handover.note === WRITES_IN_DOUBT);
      },
      onDeposed: () => {
        log.warn('no longer leading');
        this.#term = undefined;
        this.#session?.stop();
        this.#restart(true);
      },
    });
    this.#election.start();
  }

  #restart(writesInDoubt?: boolean): void {
    this.#turnover = this.#turnover.then(async () => {
      const inDoubt = await this.#session?.drain();
      this.#session = undefined;
      this.#writesInDoubt = writesInDoubt ?? inDoubt ?? this.#writesInDoubt;
      if (this.#term) await this.#begin(this.#term);
    });
  }

  async #begin(term: Term): Promise<void> {
    const { clock, log, systemNamespace } = this.options;
    const { signal } = this.#stopping;
    const mayWrite = (): boolean => term.isValid();
    const host = new Client(this.options.host, { clock, mayWrite });
    const isCurrent = (): boolean => this.#term === term && !signal.aborted;
    for (let failures = 1; isCurrent(); failures++) {
      try {
        const settings = this.#settings;
        const federationId = await ensureFederationId(host, systemNamespace, settings);
        if (!isCurrent()) return;
        log.info({ federationId }, 'syncing');
        const health = (): Settings['health'] => this.#settings.health;
        const { metrics } = this;
        this.#session = new Session({
          ...this.options,
          host,
          mayWrite,
          metrics,
          federationId,
          settings,
          health,
          inheritsLateWrites: this.#writesInDoubt,
        });
        return;
      } catch (error) {
        log.warn({ cause: messageOf(error) }, 'could not establish the federation id');
        await pause(clock, backoff(clock, failures), signal);
      }
    }
  }
}
