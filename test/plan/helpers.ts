import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { readPlan } from '../../src/formats/read.ts';
import { PlanError } from '../../src/plan/problem.ts';

export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'slipway-plan-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

/** A file with no extension, since only content may tell its format. */
export function fileWith(content) {
  const file = join(scratchFolder(), 'plan');
  writeFileSync(file, content);
  return file;
}

export const read = (content) => readPlan(fileWith(content));

/** The problems that `action` throws, each as `line: message`. */
export async function thrownBy(action) {
  try {
    await action();
    return [];
  } catch (error) {
    if (!(error instanceof PlanError)) throw error;
    return error.problems.map(({ line, message }) => `${line}: ${message}`);
  }
}

export const faultsOf = (content) => thrownBy(() => read(content));

/** Matches a list of exactly as many messages as there are patterns. */
export const matching = (...patterns) => patterns.map((pattern) => expect.stringMatching(pattern));
