import { SEPARATOR } from '../../plan/expressions/taskflow/steps.ts';
import { unlessEmpty } from '../../plan/lists.ts';
import { patternFault } from '../../plan/wording.ts';
import {
  allOf,
  computed,
  concatenation,
  constant,
  constants,
  inserted,
  listOf,
  mapOf,
  not,
  type Part,
} from '../foreign/cel.ts';
import type { Written } from '../native/document.ts';
import { callOf } from './calls.ts';
import { reworksOf } from './frame.ts';
import type { Score } from './schema.ts';
import type { Scope } from './scope.ts';

const HOW_TO_DECIDE = '\n\nFinish with a line of its own that reads either VERDICT: PASS or VERDICT: BLOCK.';
const HOW_TO_SCORE =
  '\n\nAnswer with one JSON object that has "score" (from 0 to 1), "verdict" ("pass" or "block") and "reason".';
const CHECKS_HELD = 'VERDICT: PASS (every eval check held, so no agent was asked)';

/** Exit 0 if the code on stdin compiles. */
const COMPILERS = {
  javascript: { run: ['node', '--input-type=module', '--check'] },
  typescript: {
    run: 'cat > target.ts && PATH="$PROJECT/node_modules/.bin:$PATH" tsc --noEmit --skipLibCheck --target esnext target.ts',
    env: { PROJECT: inserted('run.cwd') },
  },
};

export function gate(scope: Scope): Written {
  const { frame, phase } = scope;
  const rounds = reworksOf(phase);
  const [first, ...others] = frame.targetsOf(phase);
  if (phase.output === 'json') {
    scope.note(
      'a JSON `verdict` blocks only if it holds block, fail, stop, reject or halt: "no" passes, "no failures" blocks',
    );
  }
  // The checks are for the first try alone.
  const isFirstTry = first ? `${frame.task(phase)}.sendBacksMade == 0` : rounds > 0 ? 'round == 1' : 'true';
  const held = phase.eval?.length ? allOf([isFirstTry, ...phase.eval.map((entry) => check(scope, entry))]) : 'false';
  const task = phase.score ? scored(scope, phase.score, held) : asked(scope, held);
  if (rounds === 0) return task;
  if (!first) {
    const output = inserted('taskflowResult([tasks.gate_try], [])');
    const until = 'taskflowPassed([tasks.gate_try])';
    return { loop: { gate_try: task }, until, rounds: rounds + 1, atLimit: 'done', output };
  }
  frame.shared.sendBacks += rounds * (1 + others.length);
  return {
    ...task,
    gate: { pass: `taskflowPassed([self]) || self.sendBacksMade >= ${rounds}`, reason: 'the gate blocked it' },
    sendBack: [first, ...others].map((target) => frame.id(target)),
    sendBacks: rounds,
  };
}

function check(scope: Scope, entry: string): string {
  const [left = '', ...right] = entry.split(' contains ');
  if (right.length === 0) return scope.condition('eval', entry, false);
  const wanted = right.join(' contains ').trim();
  if (/^(["']).*\1$/.test(wanted))
    scope.note(`\`eval\` looks for ${wanted} with its quotes; remove them to look for the text`);
  return allOf([scope.resolves(left), `(${concatenation(scope.parts(left.trim()))}).contains(${constant(wanted)})`]);
}

/** The call of the gate's own task. */
function question(scope: Scope, ...report: Part[]): Written {
  const { task = '', expect } = scope.phase;
  const reminder = expect || /verdict\s*[:=]/i.test(task) ? '' : HOW_TO_DECIDE;
  return callOf(scope, { prompt: [...scope.parts(task), ...report, reminder] });
}

function asked(scope: Scope, held: string): Written {
  if (held === 'false') return question(scope);
  return {
    parallel: { gate_call: { if: not(held), ...question(scope) } },
    output: inserted(
      `tasks.gate_call.status == "skipped" ? ${constant(CHECKS_HELD)} : taskflowResult([tasks.gate_call], [])`,
    ),
    result: 'null',
  };
}

function scored(
  scope: Scope,
  { scorers, target = '{previous.output}', judge, ...rules }: Score,
  held: string,
): Written {
  const text = concatenation(scope.parts(target));
  const resolves = scope.resolves(target);
  if (resolves !== 'true' && !judge && !scope.phase.task)
    scope.note('if `score.target` does not resolve, the gate passes');
  const unlessHeld = held === 'false' ? undefined : not(held);

  const body: Record<string, Written> = {};
  const tests = scorers.map((scorer, index) => {
    if (scorer.type === 'regex') {
      const matched = patternFault(scorer.pattern) ? 'null' : `self.output.matches(${constant(scorer.pattern)})`;
      return mapOf({ ...constants(scorer), matched });
    }
    if (scorer.type !== 'code-compiles') return constant(scorer);
    const id = `gate_compile_${index}`;
    const limits = { workspace: 'temp', retries: 0, timeout: '30s', idleTimeout: '30s', optional: true };
    body[id] = { if: unlessHeld, ...COMPILERS[scorer.language], stdin: inserted(`taskflowCode(${text})`), ...limits };
    return mapOf({ ...constants(scorer), error: `tasks.${id}.status == "done" ? "" : tasks.${id}.error` });
  });
  const compilers = Object.keys(body);
  const spec = mapOf({ scorers: listOf(tests), ...constants(rules), judge: judge && 'true' });
  body.gate_scores = {
    needs: unlessEmpty(compilers),
    if: unlessHeld,
    value: scope.template(target),
    result: `taskflowScore(${resolves === 'true' ? 'self.output' : `${resolves} ? dyn(self.output) : null`}, ${spec})`,
  };

  const report = computed('tasks.gate_scores.result.report');
  const shown = ['## What to judge\n```\n', computed('tasks.gate_scores.output'), '\n```\n\n', report, HOW_TO_SCORE];
  const call = judge
    ? callOf(scope, { prompt: [...scope.parts(judge.task), SEPARATOR, ...shown], agent: judge.agent, isJudge: true })
    : scope.phase.task && question(scope, SEPARATOR, report);
  if (call) body.gate_call = { needs: ['gate_scores'], if: '!tasks.gate_scores.result.decided', ...call };
  const decision = `taskflowDecide(tasks.gate_scores.result, ${call ? 'tasks.gate_call' : 'null'})`;
  const checksHeld = unlessHeld ? `tasks.gate_scores.status == "skipped" ? ${constant(CHECKS_HELD)} : ` : '';
  return { parallel: body, output: inserted(`${checksHeld}${decision}.output`), result: `${decision}.json` };
}
