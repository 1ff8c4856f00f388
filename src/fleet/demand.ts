/** How much is asked of the clusters at once. */
import { PAGE_SIZE } from '../kube/client.js';
import type { Pace } from './turnstile.js';

/** From this many members on, a plan and its orders cost so much that work is gathered and held back. */
export const LARGE_FLEET = 50;

/** The answers to two thousand requests at once would take seconds, in which probes time out and the lease is lost. */
export const REQUEST_PACE: Pace = { perTurn: 64, milliseconds: 0 };
/** So would a thousand handshakes, here or in a proxy that all members share. */
export const CONNECTION_PACE: Pace = { perTurn: 10, milliseconds: 100 };

/** Enough to keep a nearby server busy. More would only queue inside it, where a fresh edit cannot overtake them. */
const NEARBY = 12;
/** One more for each this many milliseconds of round trip. */
const DISTANCE_STEP = 4;
const WIDEST = 32;
const NARROWEST = 2;
/** Each request under way takes memory, so lanes narrow as the fleet grows. */
const REQUESTS_IN_ALL = 400;
/** At a start, all members are listed at once. */
const LISTED_IN_ALL = 50_000;

/** How many requests may be under way to the host, or to one of that many members. */
export function laneWidth(roundTrip: number, members = 0): number {
  const share = REQUESTS_IN_ALL / (members + 1);
  return Math.floor(Math.max(NARROWEST, Math.min(WIDEST, share, NEARBY + roundTrip / DISTANCE_STEP)));
}

/** How many copies or parents are asked for at a time, in a fleet of that size. */
export function pageSize(members: number): number {
  return Math.min(PAGE_SIZE, Math.ceil(LISTED_IN_ALL / members));
}
