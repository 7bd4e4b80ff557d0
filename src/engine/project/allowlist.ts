import { readdirSync } from 'node:fs';
import { basename } from 'node:path';
import type { Rule } from '../../agents/agent.ts';
import { userRules } from '../../agents/index.ts';
import { commandsIn } from '../../agents/shell-commands.ts';
import { projectFile, scriptsOf } from './tooling.ts';
import { STARTERS, TOOLSETS, type Toolset } from './toolsets.ts';

/** The scripts and targets that belong to everyday work. */
const EVERYDAY = /^(build|compile|test|lint|format|fmt|check|type-?check|generate|gen|codegen)\b[\w:.-]*$/;
const HARMFUL =
  /(?<![a-z]|--(?=release))((un)?publish|push|deploy|release|upload|delete|del|remove|rm|rmdir|rimraf|unlink|uninstall|clean|prune|purge|destroy|drop|reset)(?![a-z])/i;
/** They reach other machines or databases. */
const REMOTE =
  /^(gh|gh-pages|glab|docker|podman|kubectl|helm|terraform|pulumi|aws|gcloud|gsutil|az|vercel|netlify|wrangler|firebase|supabase|fly|flyctl|heroku|curl|wget|ssh|scp|rsync|psql|mysql|redis-cli|sudo)$/;
/** They change history, end processes or run whatever follows, so a harmless start says nothing. */
const OPEN_ENDED = /^(git|jj|env|xargs|find|timeout|time|nohup|exec|eval|(ba|z|da)?sh|p?kill(all)?|dd|shred|mv)$/;
/** What follows one of these is a program of its own. */
const LAUNCHER = /^(npx|bunx|uvx|pnpx|node|python3?|ruby|php|\S+ (run|exec|dlx|x|tool))$/;
const PLAIN_WORDS = /^[\w./][\w@./-]*( [\w@%+=:,./-]+)*$/;

/**
 * The commands that agents are likely to need in the project at `root`, besides `lines`, its setup and check. Those, and
 * the code spans of the `prompts`, show tools that it has no files for yet.
 */
export function proposeAllowed(root: string, lines: string[] = [], prompts: string[] = []): string[] {
  const given = lines.flatMap(commandsIn);
  const spans = prompts.flatMap((prompt) => Array.from(prompt.matchAll(/`([^`\n]+)`/g), ([, span = '']) => span));
  const mentioned = [...given, ...spans.flatMap(commandsIn)];
  const present = toolsetsIn(root);
  const toolsets = TOOLSETS.filter((set) => present.includes(set) || mentioned.some((line) => uses(line, set)));
  const recipes = (runner: string) =>
    runner === 'make' ? targetsIn(root) : scriptsOf(projectFile(root, 'package.json'));
  const fromTools = toolsets.flatMap((set) => {
    const { runner } = set;
    const commands = commandsOf(set, !present.includes(set));
    if (!runner) return commands;
    const names = mentioned.flatMap(
      (line) => (startsWith(line, runner) && line.slice(runner.length + 1).split(' ')[0]) || [],
    );
    const everyday = [...recipes(runner).keys(), ...names].filter((name) => EVERYDAY.test(name));
    return [...commands, ...everyday.map((name) => `${runner} ${name}`)];
  });
  const runsHarm = (command: string) =>
    TOOLSETS.some(({ runner, programs }) => {
      const [program = '', ...words] = command.split(' ');
      return runner && Object.hasOwn(programs, program) && words.some((word) => doesHarm(word, recipes(runner)));
    });

  const rules = userRules(root);
  const proposed = [...new Set([...fromTools, ...rules.filter(({ allows }) => allows).flatMap(narrowed)])].filter(
    (command) => !HARMFUL.test(command) && !runsHarm(command) && !rules.some((rule) => forbids(rule, command)),
  );
  const isCovered = (command: string) =>
    given.includes(command) || [...given, ...proposed].some((other) => command.startsWith(`${other} `));
  return proposed.filter((command) => !isCovered(command));
}

const reachesOut = (word: string): boolean => REMOTE.test(basename(word));
const startsWith = (line: string, words: string) => `${line} `.startsWith(`${words} `);

function toolsetsIn(root: string): Toolset[] {
  const files = readdirSync(root);
  const has = (name: string) => files.some((file) => (name[0] === '*' ? file.endsWith(name.slice(1)) : file === name));
  const found = TOOLSETS.filter((set) => set.files.some(has));
  const isPlainNpm = has('package.json') && !found.some(({ runner }) => runner?.endsWith(' run'));
  return isPlainNpm ? [...found, ...TOOLSETS.filter(({ programs }) => programs.npm)] : found;
}

function commandsOf({ programs }: Toolset, isNew: boolean): string[] {
  return Object.entries(programs).flatMap(([program, subcommands]) =>
    [...subcommands, ...((isNew && STARTERS[program]) || [])].map((words) => `${program} ${words}`.trim()),
  );
}

/** A program's name alone is not enough, as `go` and `make` begin sentences too. */
const uses = (line: string, set: Toolset): boolean =>
  [...commandsOf(set, true), ...(set.runner ? [set.runner] : [])].some((command) => startsWith(line, command));

/** An allowed command takes any arguments, so a rule that would cover a whole tool is cut to its part in the table. */
function narrowed({ command, isExact }: Rule): string[] {
  if (!PLAIN_WORDS.test(command)) return [];
  const words = command.split(' ');
  if (words.some((word) => reachesOut(word) || OPEN_ENDED.test(basename(word)))) return [];
  const known = TOOLSETS.flatMap((set) => commandsOf(set, true));
  if (known.some((one) => startsWith(command, one))) return [command];
  const isScript = TOOLSETS.some(({ runner }) => runner === words.slice(0, -1).join(' '));
  const isWholeProgram = words.length === 1 || (LAUNCHER.test(words.slice(0, -1).join(' ')) && !isScript);
  const isBroad = isWholeProgram || words.at(-1)?.startsWith('-') || LAUNCHER.test(command);
  if (isBroad) return isExact ? [] : known.filter((one) => startsWith(one, command));
  return isExact && !TOOLSETS.some((set) => uses(command, set)) ? [] : [command];
}

/** Also when the rule is the narrower of the two, as the command could be continued into it. */
function forbids({ command: pattern, allows }: Rule, command: string): boolean {
  if (allows) return false;
  const parts = pattern.split('*').map((part) => part.replace(/[^\w\s]/g, '\\$&'));
  return new RegExp(`^${parts.join('.*')}( |$)`).test(command) || startsWith(pattern, command);
}

/** Looks through the scripts or targets that it calls, and those that npm runs around it. */
function doesHarm(name: string, recipes: Map<string, string>): boolean {
  const reached = new Set([name]);
  for (const one of reached) {
    const recipe = recipes.get(one) ?? '';
    if (HARMFUL.test(recipe) || recipe.split(/[^\w./-]+/).some(reachesOut)) return true;
    for (const next of [`pre${one}`, `post${one}`, ...recipe.split(/[^\w:.-]+/)])
      if (recipes.has(next)) reached.add(next);
  }
  return false;
}

/** Each with its prerequisites and its recipe. */
function targetsIn(root: string): Map<string, string> {
  const rules = projectFile(root, 'Makefile').matchAll(/^([\w.-]+) *:(?!=)(.*(?:\r?\n(?:[\t#].*)?)*)/gm);
  return new Map(Array.from(rules, ([, name = '', recipe = '']) => [name, recipe.replace(/#.*/g, '')]));
}
