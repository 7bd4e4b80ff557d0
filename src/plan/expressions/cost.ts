import { type Context, createContext, Script } from 'node:vm';
import type { ASTNode } from '@marcbachmann/cel-js';

// What evaluating a plan's expressions, patterns and schemas may cost.

const MOST_SECONDS = 5;
const MOST_STEPS = 20_000_000;
const MOST_CHARACTERS = 100_000_000;
/** What one item of a list or a map counts as, beside text. */
export const CHARACTERS_AN_ITEM = 10;

let timed: { script: Script; context: Context } | undefined;

/** For work whose steps cannot be counted, such as a regular expression's. Only `vm` can interrupt it. */
export function inTime<Result>(work: () => Result): Result {
  timed ??= { script: new Script('work()'), context: createContext() };
  timed.context.work = work;
  try {
    return timed.script.runInContext(timed.context, { timeout: MOST_SECONDS * 1000 });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
    throw new Error(`it takes over ${MOST_SECONDS} seconds; simplify it`);
  } finally {
    timed.context.work = undefined;
  }
}

export function requireSize(characters: number): void {
  if (characters <= MOST_CHARACTERS) return;
  throw new Error(`it makes a value of over ${MOST_CHARACTERS.toLocaleString('en')} characters; pass a file instead`);
}

type Evaluator = (this: ASTNode, ...context: unknown[]) => unknown;

/** These make a new text or list, which costs by its length. */
const MAKERS = ['+', 'call', 'rcall'];

/**
 * Has the nodes of one expression count their steps, which bounds its memory too. The library has no hook for that, and
 * replaces a node's `evaluate` on its first use.
 */
export function meter(nodes: ASTNode[]): void {
  // A macro is a call too, so without these no node is evaluated twice, and no value grows.
  if (!nodes.some(({ op }) => MAKERS.includes(op))) return;
  let steps = 0;
  let spent: Error | undefined;
  const charge = (cost: number) => {
    steps += cost;
    if (steps <= MOST_STEPS) return;
    // `exists` and `all` go on past an error, so this may be thrown for each of their items.
    spent ??= new Error(`it takes over ${MOST_STEPS.toLocaleString('en')} steps; simplify it, or use a command`);
    throw spent;
  };
  for (const node of nodes) {
    let { evaluate } = node as ASTNode & { evaluate: Evaluator };
    const makes = MAKERS.includes(node.op);
    const counted: Evaluator = (evaluator, ast, context) => {
      charge(1);
      const used = evaluate;
      const value = used.call(node, evaluator, ast, context);
      // On its first use it has called its replacement, which was charged.
      if (used !== evaluate) return value;
      if (makes && typeof value === 'string') charge(value.length / CHARACTERS_AN_ITEM);
      else if (makes && (Array.isArray(value) || value instanceof Uint8Array)) charge(value.length);
      return value;
    };
    Object.defineProperty(node, 'evaluate', {
      get: () => counted,
      set: (own: Evaluator) => {
        evaluate = own;
      },
    });
  }
}
