import { readFile } from 'node:fs/promises';
import { text } from 'node:stream/consumers';
import { parseArgs } from 'node:util';
import { parseCsv } from './csv.js';
import * as registry from './formats/index.js';

const formats = new Map(Object.entries(registry));

try {
  const options = { format: { type: 'string', default: 'table' } };
  const {
    values,
    positionals: [file],
  } = parseArgs({ options, allowPositionals: true });
  const format = formats.get(values.format);
  if (!format) throw new Error(`unknown format ${values.format}; use ${[...formats.keys()].join(', ')}`);
  console.log(format(parseCsv(await (file ? readFile(file, 'utf8') : text(process.stdin)))));
} catch (error) {
  console.error(`tabulate: ${error.message}`);
  process.exitCode = 1;
}
