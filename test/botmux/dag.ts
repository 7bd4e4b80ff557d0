import { createHash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { startPuppets } from '../support/puppets.ts';
import { makeWorld, writeFiles } from '../support/world.ts';

/** A worker that needs no test to play it. */
export const WORKER = `node ${fileURLToPath(new URL('../support/botmux-worker.mjs', import.meta.url))}`;

export const goal = (id, more = {}) => ({ id, type: 'goal', goal: `Do ${id}.`, ...more });
/** A goal node on a bot of its own, which can therefore work beside others. */
export const peer = (id, more = {}) => goal(id, { bot: `${id}-bot`, ...more });
/** Depends on these nodes, and takes their files. */
export const after = (...ids) => ({ depends: ids, inputs: ids.map((from) => ({ from })) });
export const when = (from, key, test) => ({ from, when: { path: `result.${key}`, ...test } });
export const returning = (properties) => ({
  resultSchema: { type: 'object', properties, required: Object.keys(properties) },
});
export const GREEN = returning({ green: { type: 'boolean' } });

/** A loop of `edit` and `check`, until that is green. */
export const loop = (id, more = {}) => ({
  id,
  type: 'loop',
  maxIterations: 3,
  body: { nodes: [goal('edit'), goal('check', { ...after('edit'), ...GREEN })] },
  exit: { node: 'check', when: { path: 'result.green', equals: true } },
  ...more,
});

export const dagOf = (nodes, runId = 'flow') => JSON.stringify({ runId, nodes }, null, 2);

export const entryOf = (path, content) => ({
  name: path.replace(/\.\w+$/, ''),
  path,
  kind: path.endsWith('.json') ? 'json' : 'text',
  bytes: Buffer.byteLength(content),
  sha256: createHash('sha256').update(content).digest('hex'),
  mime: 'text/plain',
});

/** A puppet that knows only what botmux tells its workers. */
function asWorker(puppet) {
  const { env } = puppet;
  const { inputs, omitted } = JSON.parse(readFileSync(env.BOTMUX_GOAL_INPUTS_PATH, 'utf8'));
  const write = (files, fields = {}) => {
    writeFiles(env.BOTMUX_GOAL_OUTPUT_DIR, files);
    const listed = Object.entries(files).map(([path, content]) => entryOf(path, content));
    const manifest = { schemaVersion: 1, status: 'ok', summary: `Did ${puppet.name}.`, files: listed, ...fields };
    writeFileSync(env.BOTMUX_GOAL_MANIFEST_PATH, JSON.stringify(manifest));
  };
  const deliver = (files = { 'out.txt': puppet.name }, fields = {}, code = 0) => {
    write(files, fields);
    return puppet.finish({}, '', code);
  };
  const fail = (error) => deliver({}, { status: 'fail', error: { code: 'BROKEN', message: 'It broke.', ...error } });
  const result = (value, files = {}) => deliver({ 'result.json': JSON.stringify(value), ...files });
  return {
    ...puppet,
    goal: readFileSync(env.BOTMUX_GOAL_PATH, 'utf8'),
    inputs,
    omitted,
    /** Each input as `from name content`. */
    received: () => inputs.map(({ from, name, path }) => `${from} ${name} ${readFileSync(path, 'utf8').trim()}`),
    write,
    deliver,
    fail,
    result,
    revisit: (revisitTo, reason, files) => result({ status: 'revisit', revisitTo, reason }, files),
    ask(question) {
      writeFileSync(join(env.BOTMUX_GOAL_ATTEMPT_DIR, 'ask.json'), JSON.stringify(question));
      return fail({ code: 'ASK_HUMAN', retryable: true });
    },
  };
}

/** Starts a dag.json, whose workers the test then plays one by one. */
export async function startDag(nodes, { runId = 'flow', flags = [], files = {}, wrap = (line) => line } = {}) {
  const puppets = await startPuppets();
  const world = makeWorld({ 'dag.json': dagOf(nodes, runId), ...files });
  const agent = wrap(`${puppets.agent} "$BOTMUX_WORKFLOW_NODE_ID"`);
  const next = async (id) => asWorker(await puppets.next(id));
  return {
    ...world,
    run: world.start('run', 'dag.json', '--json', '--agent-command', agent, ...flags),
    resume: () => world.start('resume', '--json'),
    why: async (id) => (await world.slipway('why', id, '--json')).json.reasons.join('\n'),
    started: puppets.names,
    next,
    /** These workers start, in any order, and deliver. */
    pass: (...ids) => Promise.all(ids.map(async (id) => (await next(id)).deliver())),
  };
}
