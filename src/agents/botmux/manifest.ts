import { isAbsolute, join } from 'node:path';
import * as z from 'zod';
import { measure, type Product } from '../products.ts';
import { readWritten, type Site } from './site.ts';

const LONGEST_TEXT = 4096;
const MOST_FAULTS = 10;

export const KINDS = ['markdown', 'json', 'text', 'code', 'log', 'binary', 'directory'] as const;

const word = z.string().regex(/\S/, { error: 'must not be blank' });
// As a stream, the decoder holds back a character that was cut in two.
const clipped = z
  .string()
  .transform((text) => new TextDecoder().decode(Buffer.from(text).subarray(0, LONGEST_TEXT), { stream: true }));

const entry = z.object({
  name: word,
  path: word.refine((path) => !isAbsolute(path) && !path.includes('\0'), { error: 'must be relative to work/' }),
  kind: z.enum(KINDS),
  bytes: z.int().nonnegative(),
  sha256: z.string(),
  mime: word,
  preview: clipped.optional(),
});

const common = { schemaVersion: z.literal(1), summary: clipped };
const manifest = z.discriminatedUnion('status', [
  z.object({
    ...common,
    status: z.literal('ok'),
    files: z.array(entry).min(1, { error: 'must list a file when the status is "ok"' }),
    error: z.never({ error: 'must be left out when the status is "ok"' }).optional(),
  }),
  z.object({
    ...common,
    status: z.literal('fail'),
    files: z.array(entry),
    error: z.object({ code: word, message: word, retryable: z.boolean().optional() }),
  }),
]);

export type Manifest = Pick<z.output<typeof manifest>, 'summary' | 'error'> & { files: Product[] };

/** The worker's manifest, checked against the files that it lists, or what is wrong with it. */
export async function readManifest(site: Site): Promise<Manifest | string> {
  const { value, fault } = readWritten(site.manifest);
  if (fault) return `manifest.json ${fault}`;
  const { data, error } = manifest.safeParse(value);
  if (error) return listed(error.issues.map(({ path, message }) => `${z.core.toDotPath(path) || 'it'}: ${message}`));

  const faults: string[] = [];
  for (const file of data.files) {
    const mismatch = await mismatchOf(file, site.work);
    if (mismatch) faults.push(`${JSON.stringify(file.path)} ${mismatch}`);
  }
  if (faults.length > 0) return listed(faults);
  const files = data.files.map(({ path, mime, ...rest }) => ({
    ...rest,
    path: join(site.work, path),
    relativePath: path,
  }));
  return { summary: data.summary, error: data.error, files };
}

async function mismatchOf(
  { path, kind, bytes, sha256 }: z.output<typeof entry>,
  work: string,
): Promise<string | undefined> {
  const actual = await measure(work, path);
  if (typeof actual === 'string') return actual;
  if (actual.kind === 'directory') {
    return kind === 'directory' && sha256 === ''
      ? undefined
      : 'is a directory, so it needs the kind "directory" and an empty sha256';
  }
  if (actual.bytes !== bytes) return `has ${actual.bytes} bytes, not ${bytes}`;
  return actual.sha256 === sha256 ? undefined : `has the sha256 ${actual.sha256}`;
}

const listed = (faults: string[]) => `in manifest.json, ${faults.slice(0, MOST_FAULTS).join('; ').slice(0, 2000)}`;
