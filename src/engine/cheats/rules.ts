import { bearsOnCheck, isRunByCheck, loosenedCheck } from './check.ts';
import type { Edit, Flag } from './flag.ts';
import { SHELL } from './languages.ts';
import { mayHoldTests, weakenedTests } from './tests.ts';

/** Whether a change to the file is worth reading. `check` is the words of the check. */
export const matters = (path: string, check: Set<string>): boolean => mayHoldTests(path) || bearsOnCheck(path, check);

export function flagsFor(edits: Edit[], check: Set<string>): Flag[] {
  const programs = edits.map(({ path }) => path).filter((path) => isRunByCheck(path, check) && !SHELL.test(path));
  return [...weakenedTests(edits, programs), ...loosenedCheck(edits, check)];
}
