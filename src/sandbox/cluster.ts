/** One local cluster: a real kube-apiserver with no nodes, and optionally its kube-controller-manager. */
import { randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { ObjectName } from '../api/objects.js';
import { SERVICE_ACCOUNTS } from '../api/resources.js';
import { Client } from '../kube/client.js';
import { NoAnswerError } from '../kube/errors.js';
import { connect } from '../kube/http.js';
import type { Binaries } from './binaries.js';
import { writeKubeconfig, type Access } from './kubeconfig.js';
import { LOOPBACK } from './ports.js';
import { Daemon, outputOf, run, type ProcessOptions, type Result } from './process.js';
import { until } from './wait.js';

/** Those that need no nodes. Nothing else touches a workload's status, so a test can play that part. */
const CONTROLLERS = [
  'clusterrole-aggregation',
  'garbagecollector',
  'namespace',
  'root-ca-cert-publisher',
  'serviceaccount',
  'serviceaccount-token',
  'ttl-after-finished',
];
const START_TIMEOUT = 180_000;
const SILENCE = 500;
const TOKEN_LIFETIME = '8760h';

/** What the clusters of a fleet share. The directory holds ca.crt, tls.crt, tls.key and sa.key. */
export interface Site {
  directory: string;
  binaries: Binaries;
  etcdUrl: string;
  ca: string;
}

export interface ClusterOptions {
  name: string;
  port: number;
  controllerManager: boolean;
  apiServerFlags: string[];
}

export class LocalCluster implements Access {
  readonly name: string;
  readonly url: string;
  readonly ca: string;
  /** An administrator's token. It survives a wipe. */
  readonly token = randomBytes(16).toString('hex');
  /** An administrator's client. */
  readonly client: Client;
  /** The path of an administrator's kubeconfig for this cluster alone. */
  readonly kubeconfig: string;
  #apiServer?: Daemon;
  #controllerManager?: Daemon;
  #frozen = false;
  #wipes = 0;

  constructor(
    private readonly site: Site,
    private readonly options: ClusterOptions,
  ) {
    this.name = options.name;
    this.url = `https://${LOOPBACK}:${options.port}`;
    this.ca = site.ca;
    this.client = this.clientFor(this.token);
    this.kubeconfig = this.kubeconfigFor(this.token);
    writeFileSync(join(site.directory, `${this.name}.tokens`), `${this.token},admin,admin,system:masters\n`);
  }

  /** The latest process. */
  get apiServer(): Daemon | undefined {
    return this.#apiServer;
  }

  get state(): 'running' | 'frozen' | 'stopped' {
    if (!this.#apiServer?.running) return 'stopped';
    return this.#frozen ? 'frozen' : 'running';
  }

  /** Starts or thaws it, with whatever it had stored, and resolves when it is ready. */
  async start(): Promise<void> {
    this.thaw();
    if (!this.#apiServer?.running) this.#apiServer = this.#spawnApiServer();
    // The built-in namespaces appear a moment after readiness.
    for (const path of ['/readyz', '/api/v1/namespaces/kube-system', '/api/v1/namespaces/default']) {
      const wait = { daemon: this.#apiServer, timeout: START_TIMEOUT, interval: 100 };
      await until(`${this.name} is ready`, () => this.client.text(path), wait);
    }
    if (!this.#controllerManager?.running) await this.restartControllerManager();
  }

  /** Kills it: connections are refused. */
  async stop(): Promise<void> {
    await Promise.all([this.#controllerManager?.stop(), this.#apiServer?.stop()]);
  }

  /** Suspends it: connections open, and then nothing answers. */
  async freeze(): Promise<void> {
    this.#frozen = true;
    this.#apiServer?.signal('SIGSTOP');
    // The signal takes effect once one thread has been scheduled to take it. Until then the others go on answering.
    const client = this.clientFor(this.token);
    const isSilent = (): Promise<boolean> =>
      client.text('/livez', { timeout: SILENCE }).then(
        () => false,
        (error) => error instanceof NoAnswerError,
      );
    await until(`${this.name} is frozen`, isSilent).finally(() => client.close());
  }

  thaw(): void {
    this.#frozen = false;
    this.#apiServer?.signal('SIGCONT');
  }

  /** Replaces it with an empty cluster at the same address. */
  async wipe(): Promise<void> {
    await this.stop();
    this.#wipes++;
    await this.start();
  }

  /** The garbage collector looks for new kinds only when it starts and every 30 s, so call this after adding a CRD. */
  async restartControllerManager(): Promise<void> {
    const { binaries, directory } = this.site;
    if (!this.options.controllerManager || !binaries.controllerManager) return;
    await this.#controllerManager?.stop();
    const flags = [
      `--kubeconfig=${this.kubeconfig}`,
      `--controllers=${CONTROLLERS.join(',')}`,
      '--service-account-private-key-file=sa.key',
      '--root-ca-file=ca.crt',
      '--leader-elect=false',
      '--secure-port=0',
      '--kube-api-qps=500',
      '--kube-api-burst=500',
    ];
    const name = `the kube-controller-manager of ${this.name}`;
    const daemon = new Daemon(name, [binaries.controllerManager, ...flags], { cwd: directory });
    this.#controllerManager = daemon;
    const firstWork = { namespace: 'default', name: 'default' };
    await until(`${name} works`, () => this.client.get(SERVICE_ACCOUNTS, firstWork), {
      daemon,
      timeout: START_TIMEOUT,
    });
  }

  kubectl(args: string[], options?: ProcessOptions): Promise<Result> {
    const { binaries, directory } = this.site;
    const cache = `--cache-dir=${join(directory, `${this.name}-kubectl-cache-${this.#wipes}`)}`;
    return run(binaries.kubectl, [`--kubeconfig=${this.kubeconfig}`, cache, ...args], options);
  }

  /** A token for a ServiceAccount, from the TokenRequest API. */
  async tokenFor({ namespace, name }: Required<ObjectName>): Promise<string> {
    const args = ['create', 'token', name, `--namespace=${namespace}`, `--duration=${TOKEN_LIFETIME}`];
    return (await outputOf(this.kubectl(args))).trim();
  }

  clientFor(token: string): Client {
    const headers = { authorization: `Bearer ${token}` };
    return new Client(connect({ server: this.url, ca: this.ca, headers: () => headers }));
  }

  /** Writes a kubeconfig that uses the token, and returns its path. */
  kubeconfigFor(token: string): string {
    const path = join(this.site.directory, `${this.name}-${randomBytes(4).toString('hex')}.kubeconfig`);
    return writeKubeconfig(path, [{ name: this.name, url: this.url, ca: this.ca, token }]);
  }

  #spawnApiServer(): Daemon {
    const { binaries, directory, etcdUrl } = this.site;
    const flags = [
      `--etcd-servers=${etcdUrl}`,
      `--etcd-prefix=/${this.name}/${this.#wipes}`,
      `--bind-address=${LOOPBACK}`,
      `--advertise-address=${LOOPBACK}`,
      `--secure-port=${this.options.port}`,
      '--tls-cert-file=tls.crt',
      '--tls-private-key-file=tls.key',
      '--client-ca-file=ca.crt',
      `--token-auth-file=${this.name}.tokens`,
      '--authorization-mode=RBAC',
      `--service-account-issuer=${this.url}`,
      '--service-account-key-file=sa.key',
      '--service-account-signing-key-file=sa.key',
      '--service-cluster-ip-range=10.96.0.0/16',
      // An Endpoints object may not hold a loopback address.
      '--endpoint-reconciler-type=none',
      // It would refuse every Pod when no kube-controller-manager creates the default ServiceAccount.
      '--disable-admission-plugins=ServiceAccount',
      '--allow-privileged',
      ...this.options.apiServerFlags,
    ];
    return new Daemon(`the kube-apiserver of ${this.name}`, [binaries.apiServer, ...flags], { cwd: directory });
  }
}
