/** Times writes, from the user's request until watches show the result in the members. Times are in milliseconds. */
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { timed } from './measures.js';
import type { Sightings } from './sightings.js';
import { spanOf, type Span } from './stages.js';

/** How many users write at once in a burst. */
const USERS = 32;
const PAUSE_BETWEEN_EDITS = 100;

export interface Writer {
  put(name: string, revision: string): Promise<unknown>;
  remove(name: string): Promise<unknown>;
}

export class Subject {
  #revisions = 0;

  constructor(
    readonly namespace: string,
    readonly names: string[],
    readonly writer: Writer,
    readonly seen: { originals: Sightings; copies: Sightings; members: number },
  ) {}

  /** Sends a new revision of every object, without waiting for the copies, and gives the revision. */
  async send() {
    const revision = this.#nextRevision();
    await pLimit(USERS).map(this.names, async (name) => void (await this.writer.put(name, revision)));
    return revision;
  }

  arrival(revision: string, objects = this.names.length) {
    const { copies, members } = this.seen;
    return copies.when(() => copies.count(revision) === objects * members);
  }

  /** Creates or updates every object. */
  burst() {
    return timed(async () => this.arrival(await this.send()));
  }

  edit(name: string) {
    const revision = this.#nextRevision();
    return spanOf(name, () => Promise.all([this.writer.put(name, revision), this.arrival(revision, 1)]));
  }

  /** Edits one object after another, with the system idle in between. */
  async edits(count: number, afterEach = async (_name: string) => {}) {
    const spans: Span[] = [];
    for (let index = 0; index < count; index++) {
      const name = this.names[index % this.names.length];
      await sleep(PAUSE_BETWEEN_EDITS);
      spans.push(await this.edit(name));
      await afterEach(name);
    }
    return spans;
  }

  /** Deletes every object. It counts as done when the host's are gone too. */
  removeAll() {
    return timed(async () => {
      await pLimit(USERS).map(this.names, async (name) => void (await this.writer.remove(name)));
      for (const seen of [this.seen.copies, this.seen.originals]) await seen.when(() => seen.count() === 0);
    });
  }

  async calm() {
    await this.seen.copies.calm();
    await this.seen.originals.calm();
  }

  #nextRevision() {
    return String(++this.#revisions);
  }
}
