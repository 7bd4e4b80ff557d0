import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { planFromText } from '../../formats/read.ts';
import { readText } from '../../formats/syntax/text.ts';
import type { Plan } from '../../plan/plan.ts';
import { fileError } from '../../plan/problem.ts';
import { RefusalError } from '../errors.ts';
import type { Brief } from './index.ts';

/** Tells a goal from a checklist's file, and reads the latter. */
export async function briefOf(argument: string): Promise<{ brief: Brief; before?: Plan }> {
  if (argument.trim() === '') throw new RefusalError('The goal is empty. Say what to build, or name a checklist.');
  if (!existsSync(argument) && !looksLikePath(argument)) return { brief: { goal: argument.trim() } };
  const text = await readText(argument, { keepsBom: true });
  if (text === undefined)
    throw fileError(argument, 'there is no such file; check the path, or write a goal as several words');
  const before = await planFromText(text, argument, process.cwd());
  const { checklist, format } = before;
  if (!checklist || checklist.status)
    throw fileError(argument, `this is already a plan (${format}); give a Markdown checklist, or a goal`);
  return { brief: { file: argument, text, checklist }, before };
}

/** A mistyped path must not be paid for as a goal. A sentence may well end in a file's name. */
function looksLikePath(text: string): boolean {
  if (/^[!-~]+$/.test(text)) return /[/\\]|\.\w+$/.test(text) || existsSync(`${text}.md`);
  if (!/\.(md|markdown)$/i.test(text)) return false;
  return (
    !/\s/.test(text) ||
    /^(\.{0,2}|~)\//.test(text) ||
    (dirname(text) !== '.' && existsSync(dirname(text))) ||
    /^\S+\//.test(text)
  );
}
