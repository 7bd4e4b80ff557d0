import fc from 'fast-check';
import { expect, test } from 'vitest';
import { constant } from '../../src/formats/foreign/cel.ts';
import { translateCondition } from '../../src/formats/taskflow/conditions.ts';
import { evaluate } from '../../src/plan/expressions/expression.ts';

const inputs = { n: '12', zero: 0, word: 'ship it', off: ' OFF ', none: null, yes: true, empty: [], list: [1, 2] };

function outcome(text) {
  const cel = translateCondition(text, (path) => `taskflowValue(inputs, ${constant(path)})`);
  return cel && evaluate(cel, { inputs, task: () => undefined });
}

// A naive evaluator, which works on the tree that the text is printed from.

function truth(value) {
  if (typeof value === 'string') return !/^\s*(|false|0|no|off|null)\s*$/i.test(value);
  return Array.isArray(value) ? value.length > 0 : Boolean(value);
}

const COMPARE = {
  '==': (a, b) => a === b,
  '!=': (a, b) => a !== b,
  '<': (a, b) => a < b,
  '<=': (a, b) => a <= b,
  '>': (a, b) => a > b,
  '>=': (a, b) => a >= b,
};

function naive({ sign, left, right, value }) {
  if (!sign) return value;
  if (sign === '!') return !truth(naive(left));
  const sides = [naive(left), naive(right)];
  if (sign === '&&') return sides.every(truth);
  if (sign === '||') return sides.some(truth);
  const areNumbers = sides.every((side) => !Array.isArray(side) && /^-?\d+(\.\d+)?$/.test(String(side)));
  return COMPARE[sign](...sides.map((side) => (areNumbers ? Number(side) : String(side ?? ''))));
}

const [OR, AND, NOT, COMPARISON, ATOM] = [0, 1, 2, 3, 4];

/** With no more brackets than it needs. */
function printed({ sign, left, right, text }, gap, least = OR) {
  if (!sign) return text;
  const level = { '||': OR, '&&': AND, '!': NOT }[sign] ?? COMPARISON;
  const side = (node) => printed(node, gap, level === COMPARISON ? ATOM : level);
  const bare = (sign === '!' ? [sign, side(left)] : [side(left), sign, side(right)]).join(gap);
  return level < least ? `(${gap}${bare}${gap})` : bare;
}

const atom = fc.oneof(
  fc.constantFrom(...Object.keys(inputs), 'absent').map((name) => ({ text: `{args.${name}}`, value: inputs[name] })),
  fc.constantFrom(true, false, null, 0, 9, 12, -1.5, 'no', 'cart').map((value) => ({ text: String(value), value })),
  fc
    .tuple(fc.constantFrom('', '12', '9', 'ship it', 'a || b', '?', '{x}', `"'\\`, '1,2'), fc.constantFrom('"', "'"))
    .map(([value, quote]) => ({ text: quote + value.replace(/["'\\]/g, '\\$&') + quote, value })),
);

const { tree } = fc.letrec((tie) => ({
  tree: fc.oneof(
    { maxDepth: 4 },
    atom,
    fc.record({ sign: fc.constant('!'), left: tie('tree') }),
    fc.record({ sign: fc.constantFrom('&&', '||'), left: tie('tree'), right: tie('tree') }),
    fc.record({ sign: fc.constantFrom(...Object.keys(COMPARE)), left: tie('tree'), right: tie('tree') }),
  ),
}));

const options = { seed: 1, numRuns: 1000 };

test('a condition means what a naive evaluator says', () => {
  const agrees = (node, gap) => {
    expect(outcome(printed(node, gap))).toBe(truth(naive(node)));
  };
  fc.assert(fc.property(tree, fc.constantFrom('', ' ', '\n\t'), agrees), options);
});

test('any text is true, false or malformed', () => {
  const piece = fc.oneof(
    atom.map(({ text }) => text),
    fc.constantFrom(...'()!{}"\'\\ ', '&&', '||', '==', '<', '1e999', '99999999999999999999'),
    fc.string({ unit: 'binary', maxLength: 2 }),
  );
  const decides = (pieces) => {
    expect([true, false, undefined]).toContain(outcome(pieces.join('')));
  };
  fc.assert(fc.property(fc.array(piece, { maxLength: 6 }), decides), options);
});
