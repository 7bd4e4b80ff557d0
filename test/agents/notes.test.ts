import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import { expect, onTestFinished, test } from 'vitest';
import { claude } from '../../src/agents/claude/index.ts';
import { jobFiles } from '../../src/workers/folder.ts';
import { Ear, tellAttempt } from '../../src/workers/notes.ts';

test('a note is either taken or withdrawn, and a withdrawn one never arrives', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'slipway-notes-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const files = jobFiles(folder);
  const beforeTheSupervisor = tellAttempt(folder, 'FIRST');
  const ear = new Ear({ files, marker: '', stop: new AbortController().signal, log() {} });
  expect(await beforeTheSupervisor).toBe(true);

  const justTooLate = tellAttempt(folder, 'SECOND');
  ear.close();
  expect(await justTooLate).toBe(false);

  const input = new PassThrough();
  ear.begin(claude.transcript({}).dialogue, input, 'PROMPT');
  expect(await tellAttempt(folder, 'THIRD')).toBe(true);
  writeFileSync(files.begun, '');
  expect(await tellAttempt(folder, 'to a supervisor that holds no lock, and so has died')).toBe(false);
  ear.close();
  const messages = String(input.read()).trim().split('\n');
  expect(messages.map((line) => line.match(/PROMPT|FIRST|SECOND|THIRD|died/g))).toEqual([
    ['PROMPT', 'FIRST'],
    ['THIRD'],
  ]);
});
