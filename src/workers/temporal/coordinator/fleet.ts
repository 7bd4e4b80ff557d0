import { Client, Connection } from '@temporalio/client';
import { push, type Route } from '../parcel.ts';
import { settingsFor } from '../settings.ts';
import { type FleetTerms, queueFor, refsOf } from '../wire.ts';

const ACTIVITY_QUEUE = 2;
const PATIENCE = 10_000;

/** A coordinator's way to the workers: Temporal, and the git remote. */
export class Fleet {
  readonly client: Client;
  isClosed = false;
  /** The workers that left the latest request for room unanswered. */
  readonly silent = new Set<string>();
  readonly #published = new Map<string, Promise<void>>();

  constructor(
    readonly terms: FleetTerms,
    /** The folder that all paths of the run's jobs start with. */
    readonly root: string,
    readonly route?: Route,
  ) {
    const connection = Connection.lazy(settingsFor(terms.address).options);
    this.client = new Client({ connection, namespace: terms.namespace });
  }

  /** Puts a commit on the remote, once for all the jobs that start from it, and gives its ref there. */
  async publish(route: Route, commit: string): Promise<string> {
    const ref = `${refsOf(this.terms.nonce)}/in/${commit}`;
    const pushed = this.#published.get(ref) ?? push(route, commit, ref);
    this.#published.set(ref, pushed);
    await pushed.catch((error) => {
      this.#published.delete(ref);
      throw error;
    });
    return ref;
  }

  /** The identities of the workers that have asked for work lately. */
  async roster(queue = queueFor({})): Promise<string[]> {
    const { pollers = [] } = await this.briefly(() =>
      this.client.workflowService.describeTaskQueue({
        namespace: this.terms.namespace,
        taskQueue: { name: queue },
        taskQueueType: ACTIVITY_QUEUE,
      }),
    );
    return pollers.flatMap(({ identity }) => identity ?? []).sort();
  }

  /** Jobs are standalone activities, which an old server lacks and a newer one may have turned off. */
  async takesJobs(): Promise<boolean> {
    const { namespace } = this.terms;
    const { namespaceInfo } = await this.briefly(() => this.client.workflowService.describeNamespace({ namespace }));
    return namespaceInfo?.capabilities?.standaloneActivities === true;
  }

  /** For a request that a person waits for. */
  briefly<T>(request: () => Promise<T>): Promise<T> {
    return this.client.withDeadline(Date.now() + PATIENCE, request);
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await this.client.connection.close();
  }
}

export const namespaceAt = (address: string): string => settingsFor(address).namespace;
