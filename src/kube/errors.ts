/** The two ways in which a request fails: it was refused, or nobody knows what became of it. */
import { isJsonObject } from '../api/json.js';

export interface StatusCause {
  reason?: string;
  message?: string;
  field?: string;
}

interface StatusBody {
  message?: string;
  reason?: string;
  details?: { kind?: string; name?: string; causes?: StatusCause[] };
}

const LONGEST_PLAIN_ANSWER = 500;

function statusIn(text: string): StatusBody {
  try {
    const body: unknown = JSON.parse(text);
    if (isJsonObject(body) && typeof body.message === 'string') return body;
  } catch {
    // Proxies and unknown paths answer in plain text.
  }
  return { message: text.trim().slice(0, LONGEST_PLAIN_ANSWER) };
}

/** The server answered with an error. */
export class ApiError extends Error {
  override name = 'ApiError';
  readonly reason?: string;
  readonly details: NonNullable<StatusBody['details']>;

  constructor(
    readonly status: number,
    text: string,
    /** From the Retry-After header, in milliseconds. */
    readonly retryAfter?: number,
  ) {
    const body = statusIn(text);
    super(body.message || `HTTP ${status}`);
    this.reason = body.reason;
    this.details = body.details ?? {};
  }
}

/** No answer came, so a write may or may not have happened, or may still. */
export class NoAnswerError extends Error {
  override name = 'NoAnswerError';
}

export function hasStatus(error: unknown, ...statuses: number[]): error is ApiError {
  return error instanceof ApiError && statuses.includes(error.status);
}

/** Whether a write that failed in this way might land all the same. Gateways and timeouts give up on work that goes on. */
export function mayStillLand(error: unknown): boolean {
  if (error instanceof NoAnswerError) return (error.cause as { code?: string } | undefined)?.code !== 'ECONNREFUSED';
  return hasStatus(error, 502, 503, 504) || (hasStatus(error, 500) && /time(d )?out|deadline/i.test(error.message));
}

/** Annotations past their limit are invalid, and etcd's own limit shows as a fault of the server. */
export function isTooLarge(error: unknown): boolean {
  if (hasStatus(error, 422)) return !!error.details.causes?.some(({ reason }) => reason === 'FieldValueTooLong');
  return hasStatus(error, 413) || (hasStatus(error, 500) && /too large|larger than max/.test(error.message));
}

export function messageOf(error: unknown): string {
  if (error instanceof AggregateError && !error.message) return messageOf(error.errors[0]);
  return error instanceof Error ? error.message : String(error);
}

/** Resolves to undefined in place of an error with one of these statuses. */
export async function unless<T>(statuses: number[], request: Promise<T>): Promise<T | undefined> {
  try {
    return await request;
  } catch (error) {
    if (hasStatus(error, ...statuses)) return undefined;
    throw error;
  }
}
