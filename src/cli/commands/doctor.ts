import { diagnose } from '../../engine/project/doctor.ts';
import { EXIT } from '../exit.ts';
import { fleetWishOf, type Options } from '../options.ts';
import { indent, show } from '../print/terminal.ts';

const MARKS = { ok: ['green', '✓'], warning: ['yellow', '!'], problem: ['red', '✗'] } as const;

export async function doctor(options: Options & { temporal?: string; remote?: string }): Promise<void> {
  const findings = await diagnose(process.cwd(), fleetWishOf(options));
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
