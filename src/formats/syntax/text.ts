import { createReadStream } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { fileError } from '../../plan/problem.ts';
import { nearestAmong } from '../../plan/wording.ts';

export const MOST_MEGABYTES = 16;
export const MOST_BYTES = MOST_MEGABYTES * 2 ** 20;

const REASONS: Record<string, string> = {
  EACCES: 'permission to read this file is denied; check its owner and mode',
  ERR_ENCODING_INVALID_ENCODED_DATA: 'this is not UTF-8 text (it may be UTF-16 or Windows-1252); save it as UTF-8',
};

/** The text of a UTF-8 file, or nothing if there is no such file. */
export async function readText(file: string, { keepsBom = false } = {}): Promise<string | undefined> {
  let text: string;
  try {
    // `end` is inclusive, so a file that is too large yields one byte more than the limit.
    const bytes = await buffer(createReadStream(file, { end: MOST_BYTES }));
    if (bytes.length > MOST_BYTES) throw new Error(`it is larger than ${MOST_MEGABYTES} MB; split it up`);
    text = new TextDecoder('utf-8', { fatal: true, ignoreBOM: keepsBom }).decode(bytes);
  } catch (error) {
    const { code = '', message } = error as NodeJS.ErrnoException;
    if (code === 'ENOENT' || code === 'ENOTDIR') return undefined;
    if (code === 'EISDIR') throw fileError(file, `this is a folder; name a file inside it${await exampleIn(file)}`);
    throw fileError(file, REASONS[code] ?? `cannot read this file: ${message}`);
  }
  if (text.includes('\0')) throw fileError(file, 'this file holds NUL bytes, so it is not text; save it as UTF-8');
  return text;
}

/** Like `readText`, for a file that has to be there. */
export async function requireText(file: string, options?: { keepsBom?: boolean }): Promise<string> {
  const text = await readText(file, options);
  if (text !== undefined) return text;
  const nearest = nearestAmong(await namesIn(dirname(file)))(basename(file));
  // A link that leads nowhere is its own nearest name.
  const hint =
    nearest && nearest !== basename(file) ? `did you mean ${join(dirname(file), nearest)}?` : 'check the path';
  throw fileError(file, `there is no such file; ${hint}`);
}

export const withoutBom = (text: string): string => text.replace(/^\ufeff/, '');

const namesIn = (folder: string): Promise<string[]> => readdir(folder).catch(() => []);

async function exampleIn(folder: string): Promise<string> {
  const name = (await namesIn(folder)).find((one) => /^(tasks\.(md|json)|issues\.jsonl|plan\.ya?ml)$/i.test(one));
  return name ? `, such as ${join(folder, name)}` : '';
}
