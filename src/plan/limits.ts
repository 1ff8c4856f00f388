/** The sizes past which a parent is refused. Its bytes are bounded by the host's API server. */

export const MAX_DEPTH = 100;
export const MAX_OVERRIDE_ENTRIES = 2000;
export const MAX_OVERRIDE_OPERATIONS = 10_000;
/** Of a parent's copies that differ from each other, together. Each is built and hashed while nothing else runs. */
export const MAX_RENDERED_MIB = 128;
/** A parent's ledger and status must name every targeted member, and still fit in one object. */
export const MAX_TARGETED = 1000;
/** Of their names together. The ledger is an annotation, and all of those share 256 KiB. */
export const MAX_NAME_CHARACTERS = 100_000;
export const MAX_MESSAGE = 400;

export function clipped(message: string, length = MAX_MESSAGE): string {
  // A cut must not split a surrogate pair: the server would store something else, and it would be written again.
  return message.length > length ? `${message.slice(0, length - 3).replace(/[\ud800-\udbff]$/, '')}...` : message;
}
