import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';

const HEAP = new URL('../../dist/system/heap.js', import.meta.url).href;

test.each([
  [19_999, [], false],
  [20_000, [], true],
  [20_000, ['--heap-growing-percent=50'], false],
  [20_000, ['--heap_growing_percent=50'], false],
])('for %i tasks in a process started with %j, V8 is told to collect sooner: %s', (tasks, flags, isTold) => {
  // The tag is derived from V8's flags.
  const program = `
    import { cachedDataVersionTag } from 'node:v8';
    import { expectTasks } from ${JSON.stringify(HEAP)};
    const before = cachedDataVersionTag();
    expectTasks(${tasks});
    console.log(cachedDataVersionTag() !== before);`;
  const printed = execFileSync(process.execPath, [...flags, '--input-type=module', '--eval', program], { env: {} });
  expect(JSON.parse(String(printed))).toBe(isTold);
});
