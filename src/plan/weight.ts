/** How much work it is to build and hash a copy, in bytes of plain text that would take as long. */
import { stringifyJson } from '../api/json.js';

const VALUE_WEIGHT = 64;
export const OPERATION_WEIGHT = 1024;

function countValues(json: unknown): number {
  if (typeof json !== 'object' || json === null) return 1;
  return Object.values(json).reduce((sum: number, child) => sum + countValues(child), 1);
}

/** Its depth must have been checked. */
export function weightOf(json: unknown): number {
  return stringifyJson(json).length + VALUE_WEIGHT * countValues(json);
}
