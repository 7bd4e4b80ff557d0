import { fileURLToPath } from 'node:url';
import { describe, expect, test } from 'vitest';
import { claude } from '../../src/agents/claude/index.ts';
import { codex } from '../../src/agents/codex/index.ts';
import { stage } from './stage.ts';

const ECHO_SERVER = fileURLToPath(new URL('echo-server.mjs', import.meta.url));
const ODD = `it's "odd" (a, b) [c]`;
const write = (path) => ({ write: { path, content: 'new\n' } });

describe.each([claude, codex])('$title', (adapter) => {
  test("has its instructions beside the repository's, also when the conversation goes on", async () => {
    const { run, write, requests } = await stage(adapter, {});
    write('one/AGENTS.md', 'Indent with three spaces.');
    const instructions = `--Answer in rhyme.\n${ODD} \\ \x7f é`;
    const { conversation } = await run('Hello.', { instructions });
    await run('Go on.', { instructions, conversation });

    for (const { system, input } of [requests()[0], requests().at(-1)]) {
      const parts = system ?? input.filter((item) => item.role === 'developer').flatMap((item) => item.content);
      expect(parts.filter((part) => part?.text.includes(instructions))).toHaveLength(1);
    }
    expect(JSON.stringify(requests().at(-1))).toContain('Indent with three spaces.');
  });

  test.each(['read', 'edit'])('with %s access, writes its folders and reads the readable ones', async (access) => {
    // A permission profile of Codex's refuses a folder whose name looks like a pattern.
    const parent = adapter === codex && access === 'read' ? ODD.replace('[c]', '') : ODD;
    const [out, given] = [`${parent}/out`, `${parent}/given`];
    const look = adapter === claude ? { tool: { name: 'Read', input: {} } } : { shell: 'cat ../*/given/in.txt' };
    const turns = [
      look,
      write(`../${out}/deep/a.txt`),
      write(`../${given}/b.txt`),
      write('../two/c.txt'),
      write('d.txt'),
      { shell: 'touch ../two/e.txt' },
    ];
    const { run, write: put, read, path, exists, requests } = await stage(adapter, { WORK: turns });
    if (look.tool) look.tool.input.file_path = path(`${given}/in.txt`);
    put(`${out}/.keep`, '');
    put(`${given}/in.txt`, 'HANDED_OVER');
    // What the user allows elsewhere must not widen a turn's access.
    put('home/.codex/config.toml', `sandbox_mode = "danger-full-access"\n${read('home/.codex/config.toml')}`);

    const { conversation } = await run('Hello.');
    const turn = await run('WORK', { access, folders: [path(out)], readable: [path(given)], conversation });
    expect(turn.verdict).toEqual({ type: 'answered', answer: 'Done.' });
    expect(JSON.stringify(requests().at(-1))).toContain('HANDED_OVER');
    expect([`${out}/deep/a.txt`, `${given}/b.txt`, 'two/c.txt', 'one/d.txt', 'two/e.txt'].map(exists)).toEqual([
      true,
      false,
      false,
      access === 'edit',
      false,
    ]);
  });

  test.for(['read', 'edit', 'full'])('with %s access, calls its tool server', async (access, { skip }) => {
    skip(access === 'full' && adapter === claude && process.getuid() === 0, 'Claude Code refuses full access to root');
    const { run, requests } = await stage(adapter, { CALL: [{ tool: { name: 'echo' } }] });
    const { conversation } = await run('Hello.');
    const toolServer = { argv: [process.execPath, ECHO_SERVER, ODD], env: { WORD: ODD } };
    const turn = await run('CALL', { access, toolServer, conversation });
    expect(turn.texts('denied')).toEqual([]);
    expect(JSON.stringify(requests().at(-1))).toContain(Buffer.from(`${ODD}|${ODD}`).toString('hex'));
  });
});
