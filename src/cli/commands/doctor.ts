import { diagnose, type Result } from '../../engine/project/doctor.ts';
import { EXIT } from '../exit.ts';
import { fleetWishOf, type Options } from '../options.ts';
import { indent, show, warn } from '../print/terminal.ts';

const MARKS = { ok: ['green', '✓'], warning: ['yellow', '!'], problem: ['red', '✗'] } as const;

export async function doctor(options: Options & { temporal?: string; remote?: string }): Promise<void> {
  const findings = await diagnose(process.cwd(), github, fleetWishOf(options));
  const ok = findings.every(({ level }) => level !== 'problem');
  show(options, { ok, findings }, (view, paint) =>
    view.findings
      .map(
        ({ level, subject, text }) =>
          `${paint(MARKS[level][0], MARKS[level][1])} ${subject.padEnd(12)}${indent(text, 14).trimStart()}`,
      )
      .join('\n'),
  );
  if (!ok) process.exitCode = EXIT.notDone;
}

/** It sends no request. */
async function github(): Promise<Result> {
  const { connect } = await import('../../github/api/client.ts');
  const { TOKEN_ADVICE } = await import('../../github/api/errors.ts');
  const { hasToken } = await connect(warn);
  return hasToken ? ['ok', 'there is a token'] : ['warning', `--pr and epics need a token. ${TOKEN_ADVICE}`];
}
