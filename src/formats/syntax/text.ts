import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { fileError } from '../../plan/problem.ts';

export const MOST_MEGABYTES = 16;
export const MOST_BYTES = MOST_MEGABYTES * 2 ** 20;

const REASONS: Record<string, string> = {
  EISDIR: 'this is a folder; name a file inside it, such as tasks.md',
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
    throw fileError(file, REASONS[code] ?? `cannot read this file: ${message}`);
  }
  if (text.includes('\0')) throw fileError(file, 'this file holds NUL bytes, so it is not text; save it as UTF-8');
  return text;
}
