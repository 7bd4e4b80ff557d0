import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Dialogue } from '../agents/agent.ts';
import { namesIn, writeWhole } from '../system/files.ts';
import { isLocked } from '../system/lock.ts';
import { jobFiles } from './folder.ts';
import type { Shift } from './process.ts';

// A note is a file. Its sender offers it, and then either the supervisor takes it or the sender withdraws it: each by a
// rename, so only one of them can. A note that was taken stays until the agent has read it.
const OFFERED = '.offered';
const TAKEN = '.taken';

const POLL = 50;
/** How long a supervisor may take to start. */
const PATIENCE = 10_000;

/**
 * Hands a note to the attempt in `folder`, from any process. After true, the agent reads it before its turn ends, and if
 * that is cut short first, at the start of the next. After false, it never will.
 */
export async function tellAttempt(folder: string, note: string): Promise<boolean> {
  const { notes, deaf, stop, report, begun, lock } = jobFiles(folder);
  const deadline = Date.now() + PATIENCE;
  const isTooLate = () =>
    [deaf, stop, report].some(existsSync) || (existsSync(begun) && !isLocked(lock)) || Date.now() > deadline;
  if (isTooLate()) return false;
  mkdirSync(notes, { recursive: true });
  const offer = join(notes, `${Date.now()}-${randomUUID()}${OFFERED}`);
  writeWhole(offer, note);
  while (existsSync(offer) && !isTooLate()) await sleep(POLL);
  return !move(offer, `${offer}.withdrawn`);
}

/** Gives an attempt the notes that the one before it took, and did not live to read. */
export function inheritNotes(earlier: string, folder: string): void {
  const [from, to] = [jobFiles(earlier).notes, jobFiles(folder).notes];
  for (const name of named(from, TAKEN)) {
    mkdirSync(to, { recursive: true });
    move(join(from, name), join(to, name));
  }
}

/** The notes in a job's folder that its agent has not read, for one who passes them on. */
export function unreadNotes(folder: string) {
  const { notes } = jobFiles(folder);
  return [...named(notes, TAKEN), ...named(notes, OFFERED)].map((name) => {
    const [file, id] = [join(notes, name), name.slice(0, name.lastIndexOf('.'))];
    const take = () => move(file, join(notes, id + TAKEN));
    return { id, file, take };
  });
}

/** The supervisor's side. It takes notes from the attempt's start, and keeps them for the prompt until an agent is there. */
export class Ear {
  readonly #shift: Shift;
  /** The notes in each message that the agent has not read yet, by the message's id. */
  readonly #unread = new Map<string, string[]>();
  #watch: NodeJS.Timeout | undefined;
  #agent: { dialogue: Dialogue; input: NodeJS.WritableStream } | undefined;

  constructor(shift: Shift) {
    this.#shift = shift;
    this.#open();
  }

  /** Starts the agent's turn, with the notes so far at the end of its prompt. */
  begin(dialogue: Dialogue, input: NodeJS.WritableStream, prompt: string): void {
    this.#open();
    this.#agent = { dialogue, input };
    this.#send(named(this.#shift.files.notes, TAKEN), prompt);
  }

  /** To be called after each line that the agent prints. */
  heed(): void {
    for (const [id, names] of this.#unread) {
      if (!this.#agent?.dialogue.hasRead(id)) continue;
      for (const name of names) rmSync(join(this.#shift.files.notes, name), { force: true });
      this.#unread.delete(id);
    }
    if (this.#agent?.dialogue.isOver()) this.close();
  }

  close(): void {
    clearInterval(this.#watch);
    this.#agent?.input.end();
    this.#agent = undefined;
    writeFileSync(this.#shift.files.deaf, '');
  }

  #open(): void {
    clearInterval(this.#watch);
    rmSync(this.#shift.files.deaf, { force: true });
    this.#watch = setInterval(() => this.#take(), POLL);
  }

  #take(): void {
    const { files, stop } = this.#shift;
    for (const offer of stop.aborted ? [] : named(files.notes, OFFERED)) {
      const name = offer.replace(OFFERED, TAKEN);
      if (move(join(files.notes, offer), join(files.notes, name))) this.#send([name]);
    }
  }

  #send(names: string[], prompt?: string): void {
    if (!this.#agent) return;
    const notes = names.map((name) => readFileSync(join(this.#shift.files.notes, name), 'utf8'));
    for (const note of notes) this.#shift.log({ type: 'notice', text: `Context for the agent: ${note}` });
    const text = [prompt ?? [], notes.map(introduced), prompt === undefined ? GO_ON : []].flat().join('\n\n');
    const id = randomUUID();
    this.#unread.set(id, names);
    this.#agent.input.write(this.#agent.dialogue.message(id, text));
  }
}

const introduced = (note: string): string => `Context from whoever steers this run:\n\n${note}`;

/** A note that comes during the agent's last words gets a reply of its own, which then is the task's answer. */
const GO_ON =
  'Take it into account, and go on with your task. Only your last message counts as your answer, so give that in full, ' +
  'in the form that the task asks for, even if you have given it already.';

const named = (folder: string, ending: string): string[] =>
  namesIn(folder)
    .filter((name) => name.endsWith(ending))
    .sort();

/** False when another process has moved it first. */
function move(from: string, to: string): boolean {
  try {
    renameSync(from, to);
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return false;
    throw error;
  }
}
