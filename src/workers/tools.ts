import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { quoted } from '../agents/shell-commands.ts';
import { namesIn, readFrom, readJson, writeJson, writeWhole } from '../system/files.ts';
import { jobFiles } from './folder.ts';

// How an agent reaches Slipway's tools. On a machine with no journal, a call is a file that its worker passes on.

export interface ToolCall {
  id: string;
  name: string;
  input: unknown;
}

export type ToolReply = { value: unknown } | { refused: string };

const POLL = 25;

export const TOOL_COMMAND = [process.execPath, fileURLToPath(new URL('../cli/main.js', import.meta.url)), 'task'];

/** One file that starts this very Node and Slipway, whatever is on the agent's PATH. */
export function writeLauncher(file: string): string {
  const script = `#!/bin/sh\nexec ${TOOL_COMMAND.map(quoted).join(' ')} "$@"\n`;
  // A run may be resumed by another installation.
  if (readFrom(file, 0).toString() !== script) writeWhole(file, script, 0o755);
  return file;
}

const trayOf = (folder: string) => join(jobFiles(folder).scratch, 'calls');

/** Waits for the coordinator, however long that is away. The attempt's end ends the process that waits. */
export async function callFromAfar(folder: string, name: string, input: unknown): Promise<ToolReply> {
  const id = `${Date.now()}-${randomUUID()}`;
  const file = join(trayOf(folder), id);
  mkdirSync(trayOf(folder), { recursive: true });
  writeJson(`${file}.call`, { id, name, input } satisfies ToolCall);
  while (existsSync(`${file}.call`)) await sleep(POLL);
  return readJson(`${file}.reply`) as ToolReply;
}

/** The oldest that has no reply. */
export function waitingCall(folder: string): ToolCall | undefined {
  const tray = trayOf(folder);
  const [name] = namesIn(tray)
    .filter((one) => one.endsWith('.call'))
    .sort();
  return name === undefined ? undefined : readJson(join(tray, name));
}

export function replyTo(folder: string, id: string, reply: ToolReply): void {
  writeJson(join(trayOf(folder), `${id}.reply`), reply);
  rmSync(join(trayOf(folder), `${id}.call`), { force: true });
}
