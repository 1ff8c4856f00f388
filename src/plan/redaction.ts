/** Keeps a Secret's values out of messages. Servers and their webhooks quote what they refuse. */
import { isJsonObject } from '../api/json.js';
import { isKind, SECRETS } from '../api/resources.js';
import type { Desired } from './render.js';

const MASK = '(hidden)';
/** Shorter text is only hidden where it stands alone, or ordinary words would be cut up. */
const DISTINCT_LENGTH = 6;

export function redact(message: string, desired: Desired): string {
  const data = isKind(desired.resource, SECRETS) && desired.object.data;
  if (!isJsonObject(data)) return message;
  const encoded = Object.values(data) as string[];
  return redactValues(message, [...encoded, ...encoded.map((value) => Buffer.from(value, 'base64').toString())]);
}

export function redactValues(message: string, values: string[]): string {
  const forms = values.flatMap((value) => [
    value,
    JSON.stringify(value).slice(1, -1),
    ...value.split('\n').map((line) => line.trim()),
  ]);
  let result = message.replace(
    /(Invalid|Unsupported|Duplicate) value: (\[\]byte\{[^}]*\}|map\[.*\}|\{.*\})/g,
    `$1 value: ${MASK}`,
  );
  for (const form of forms.filter((each) => each && message.includes(each)).sort((a, b) => b.length - a.length)) {
    const alone = new RegExp(`(?<![\\w-])${form.slice(0, DISTINCT_LENGTH).replace(/[^\w]/g, '\\$&')}(?![\\w-])`, 'g');
    result = result.replaceAll(form.length < DISTINCT_LENGTH ? alone : form, MASK);
  }
  return result;
}
