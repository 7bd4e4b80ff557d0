#!/usr/bin/env node
import { CommanderError } from 'commander';
import { EXIT } from './exit.ts';
import { program } from './program.ts';

// A reader that has seen enough, such as `head`, is no reason to abandon a run.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});

try {
  await program.parseAsync();
} catch (error) {
  process.exitCode = await explain(error as Error);
}
// Supervisors are not waited for: they carry on without this process.
await Promise.all(
  [process.stdout, process.stderr].map((stream) => new Promise((flushed) => stream.write('', flushed))),
);
process.exit();

async function explain(error: Error): Promise<number> {
  const isUsage = error instanceof CommanderError;
  if (isUsage && error.exitCode === 0) return EXIT.done;
  const { PlanError, RefusalError } = await import('../engine/errors.ts');
  const { plain, printJson, say } = await import('./print/terminal.ts');
  const problems = error instanceof PlanError ? error.problems : undefined;
  const phase = 'phase' in error ? error.phase : undefined;
  if (process.argv.includes('--json')) printJson({ error: error.message, problems, phase });
  const hasShownHelp = isUsage && error.code === 'commander.help';
  if (!hasShownHelp)
    say(plain(problems ? error.message : `slipway: ${(process.env.SLIPWAY_DEBUG && error.stack) || error.message}`));
  return isUsage || problems || error instanceof RefusalError ? EXIT.badInput : EXIT.notDone;
}
