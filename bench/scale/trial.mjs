// One measurement, in a process of its own, in the current folder. It prints milliseconds and megabytes as JSON.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { graphOf, tasksOf } from './shapes.mjs';

const slipway = () => import('../../dist/index.js');

async function timed(work) {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

const peakMemory = () => process.resourceUsage().maxRSS / 1024;

function requireDone({ tasks, status }) {
  const open = tasks.filter((task) => task.status !== 'done' && task.id !== 'open');
  if (open.length > 0) throw new Error(`The run is ${status}, with ${JSON.stringify(open[0])}`);
}

const trials = {
  async commits(size) {
    const { openDatabase } = await import('../../dist/system/sqlite.js');
    const database = openDatabase('bare.db', 0);
    database.exec('PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE steps (text TEXT)');
    const insert = database.prepare('INSERT INTO steps VALUES (?)');
    return { time: await timed(() => Array.from({ length: size }, () => insert.run('x'.repeat(300)))) };
  },

  /** A question keeps the run open for an edit. */
  async agents(shape, size) {
    const { start } = await slipway();
    const plan = { tasks: { ...tasksOf(shape, size), open: { ask: 'Is that all?' } } };
    const began = performance.now();
    const run = await start(plan, { agent: () => 'Done', jobs: 8 });
    const starting = performance.now() - began;
    requireDone(await run.wait());
    const time = performance.now() - began;
    const memory = peakMemory();
    const edit = (command) => timed(() => run.edit({ version: 1, commands: [command] }));
    const medianOf = async (commandFor) => {
      const times = [];
      for (let index = 0; index < 25; index++) times.push(await edit(commandFor(`new${index}`)));
      return times.sort((a, b) => a - b)[12];
    };
    const first = await edit({ op: 'add', node: { id: 'first', value: 'x' } });
    const edits = {
      add: await medianOf((id) => ({ op: 'add', node: { id, prompt: 'Do', needs: 'first' } })),
      reparent: await medianOf((id) => ({ op: 'reparent', id, deps: ['open'] })),
      amend: await medianOf((id) => ({ op: 'amend', id, text: 'Otherwise' })),
      cancel: await medianOf((id) => ({ op: 'cancel', id })),
      drop: await medianOf((id) => ({ op: 'drop', id, dependents: 'drop' })),
    };
    for (let index = 0; index < 100; index++)
      await edit({ op: 'add', node: { id: `late${index}`, prompt: 'Do', needs: ['first', 'open'] } });
    edits['reparent with 100 tasks after it'] = await edit({ op: 'reparent', id: 'first', deps: ['open'] });
    await run.resume();
    return { time, starting, memory, first, edits };
  },

  async replay() {
    const [{ Run }, { findProject }] = await Promise.all(
      ['run/index', 'project/home'].map((name) => import(`../../dist/engine/${name}.js`)),
    );
    const run = Run.open(await findProject('.'));
    return { time: await timed(() => run.refresh()), memory: peakMemory() };
  },

  async langgraph(shape, size) {
    const { Annotation, START, StateGraph } = await import('@langchain/langgraph');
    const { SqliteSaver } = await import('@langchain/langgraph-checkpoint-sqlite');
    const checkpointer = SqliteSaver.fromConnString('langgraph.db');
    checkpointer.db.exec('PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL');
    const time = await timed(async () => {
      const graph = new StateGraph(
        Annotation.Root({ done: Annotation({ reducer: (a, b) => a + b, default: () => 0 }) }),
      );
      for (const [id, needs] of graphOf(shape, size))
        graph.addNode(id, () => ({ done: 1 })).addEdge(needs.length > 1 ? needs : (needs[0] ?? START), id);
      const settings = { configurable: { thread_id: 'run' }, recursionLimit: size + 1, durability: 'sync' };
      const { done } = await graph.compile({ checkpointer }).invoke({ done: 0 }, settings);
      if (done !== size) throw new Error(`LangGraph did ${done} of ${size}`);
    });
    return { time };
  },

  /** The checks after the trial at the start, when all the agents return at the same instant. */
  async together(size) {
    const { start } = await slipway();
    const tally = join(process.env.HOME, 'checks');
    const waiting = [];
    const agent = ({ task, cwd }) =>
      new Promise((answer) => {
        writeFileSync(join(cwd, task), '');
        if (waiting.push(answer) === size) for (const one of waiting) one('Done');
      });
    const run = await start(
      { tasks: tasksOf('layers', size) },
      { agent, jobs: size, check: `echo >> '${tally}'; sleep 1` },
    );
    requireDone(await run.wait());
    return { checks: readFileSync(tally).length - 1 };
  },
};

const [name, ...given] = JSON.parse(process.argv[2]);
console.log(JSON.stringify(await trials[name](...given)));
