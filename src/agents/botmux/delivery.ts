import { asFields, asText } from '../json.ts';
import type { Assignment, Delivery } from '../protocol.ts';
import { type Manifest, readManifest } from './manifest.ts';
import { readWritten, type Site } from './site.ts';

const MOST_OPTIONS = 6;

const blocked = (errorClass: string, why: string): Delivery => ({ type: 'blocked', reason: `${errorClass}: ${why}` });

/** What a worker that ended well has reported. */
export async function readDelivery(site: Site, { returns, sendBack }: Assignment): Promise<Delivery> {
  const manifest = await readManifest(site);
  if (typeof manifest === 'string') return blocked('manifestInvalid', manifest);
  if (manifest.error) return failure(site, manifest.error);

  const { summary: answer, files } = manifest;
  const products = { files, manifest: site.manifest };
  const listed = files.find(({ relativePath }) => relativePath === 'result.json');
  const { value: result = null, fault } = listed
    ? readWritten(listed.path)
    : { fault: 'is not listed in the manifest' };

  const { status, revisitTo: to, reason = '' } = asFields(result);
  if (status === 'revisit') {
    if (typeof to !== 'string' || typeof reason !== 'string') {
      return blocked('resultInvalid', 'a revisit needs a node id in `revisitTo`, and text in `reason` if it has one');
    }
    if (sendBack.includes(to)) return { type: 'sentBack', to, reason, answer, products };
    return blocked(
      'resultInvalid',
      `it asked to revisit ${JSON.stringify(to)}, and may revisit ${sendBack.join(', ') || 'no node'}`,
    );
  }
  const violation = returns && (fault ?? misfit(result, returns));
  return violation
    ? blocked('resultInvalid', `result.json ${violation}`)
    : { type: 'answered', answer, result, products };
}

function failure(site: Site, { code, message, retryable }: NonNullable<Manifest['error']>): Delivery {
  const reason = `workerError (${code.slice(0, 100)}): ${message.slice(0, 2000)}`;
  if (retryable === false) return { type: 'failed', reason };
  const ask = code === 'ASK_HUMAN' ? readAsk(site) : undefined;
  return ask ? { type: 'asked', ...ask } : { type: 'blocked', reason };
}

export function readAsk(site: Site): { question: string; options?: string[] } | undefined {
  const ask = asFields(readWritten(site.ask).value);
  const question = asText(ask.question).trim();
  if (!question) return undefined;
  if (ask.freeText === true) return 'options' in ask ? undefined : { question };
  const options = (Array.isArray(ask.options) ? ask.options : [])
    .map((option) => asText(option).trim())
    .filter(Boolean);
  return options.length >= 2 ? { question, options: options.slice(0, MOST_OPTIONS) } : undefined;
}

const typeOf = (value: unknown) => (value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value);

/** Checks what a botmux schema can say. Any further keyword of a native plan's is left to Slipway's own check. */
function misfit(result: unknown, { type, properties, required }: Record<string, unknown>): string | undefined {
  if (typeOf(result) !== 'object') return type === 'object' ? 'must hold an object' : undefined;
  const fields = new Map(Object.entries(asFields(result)));
  const missing = (Array.isArray(required) ? required : []).filter((key) => !fields.has(key));
  const wrong = Object.entries(asFields(properties)).flatMap(([key, property]) => {
    const { type, enum: values } = asFields(property);
    const [name, value] = [JSON.stringify(key), fields.get(key)];
    if (value === undefined || typeof type !== 'string' || type === 'integer') return [];
    if (typeOf(value) !== type) return `has ${name} of type ${typeOf(value)}, not ${type}`;
    const isUnlisted = type === 'string' && Array.isArray(values) && !values.includes(value);
    return isUnlisted ? `has a value of ${name} that is none of ${JSON.stringify(values)}` : [];
  });
  return [...missing.map((key) => `lacks ${JSON.stringify(key)}`), ...wrong].join(', and ') || undefined;
}
