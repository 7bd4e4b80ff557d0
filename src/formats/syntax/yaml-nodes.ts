import { type Alias, isAlias, isMap, isScalar, isSeq, type Node, type Scalar, type YAMLMap } from 'yaml';
import { fileError } from '../../plan/problem.ts';
import type { Mapping, Source } from '../../plan/source.ts';
import { shown } from '../../plan/wording.ts';
import { type Findings, MOST_DEPTH, TOO_DEEP } from './findings.ts';

const MOST_ALIASED_VALUES = 500_000;
const MOST_ALIASED_CHARACTERS = 50_000_000;
const QUOTE_IT = 'put the text in quotes';

/** Turns YAML nodes into a Source, expanding aliases and `<<` merges within bounds. */
export class Converter {
  readonly #findings: Findings;
  readonly #lineAt: (offset: number) => number;
  readonly #anchors = new Map<string, Node>();
  /** An anchor's name may be used again, so an alias keeps the node that it meant where it stood. */
  readonly #targets = new Map<Alias, Node | undefined>();
  #openAliases = 0;
  #aliasedValues = 0;
  #aliasedCharacters = 0;

  constructor(findings: Findings, lineAt: (offset: number) => number) {
    this.#findings = findings;
    this.#lineAt = lineAt;
  }

  convert(node: unknown, line: number, depth: number): Source {
    if (depth > MOST_DEPTH) this.#refuse(line, TOO_DEEP);
    if (this.#openAliases > 0) this.#countAliased(node, line);
    if (isAlias(node)) return this.#alias(node, line, depth);
    if (!isScalar(node) && !isSeq(node) && !isMap(node)) return { kind: 'scalar', line, value: null, text: '' };
    if (node.anchor && this.#openAliases === 0) this.#anchors.set(node.anchor, node);
    if (node.tag?.startsWith('!')) {
      // Unreported, `if: ! inputs.dry` would lose its `!` and mean the opposite.
      return this.#misread(line, `YAML takes ${shown(node.tag)} for a tag; ${QUOTE_IT}`);
    }
    if (isScalar(node)) return this.#scalar(node, line);
    if (isMap(node)) return this.#mapping(node, line, depth);
    const items = node.items.map((item) => this.convert(item, this.#lineOf(item, line), depth + 1));
    return { kind: 'list', line, items };
  }

  #scalar({ value, source, type, comment }: Scalar, line: number): Source {
    const text = source ?? String(value);
    if (type === 'PLAIN' && typeof value === 'string' && /^\w/.test(comment ?? '') && this.#openAliases === 0) {
      const cut = shown(`#${comment?.split('\n')[0]}`);
      this.#findings.note(line, `YAML takes ${cut} for a comment. If it is not one, ${QUOTE_IT}.`);
    }
    // A commit id such as 12e4567 reads as an infinite number.
    const typed = value === null || typeof value === 'boolean' || Number.isFinite(value);
    return { kind: 'scalar', line, value: typed ? value : text, text, block: type === 'BLOCK_LITERAL' };
  }

  #mapping(node: YAMLMap, line: number, depth: number): Mapping {
    const entries = new Map<string, Source>();
    const written = new Map<string, number>();
    let last: unknown;
    for (const pair of node.items) {
      const keyLine = this.#lineOf(pair.key, line);
      const key = this.convert(pair.key, keyLine, depth + 1);
      const value = this.convert(pair.value, keyLine, depth + 1);
      const isCutOff = node.flow && pair.value === null && isScalar(last) && last.type === 'PLAIN';
      last = pair.value ?? last;
      if (key.kind !== 'scalar') this.#findings.report('', key, 'a key must be plain text; put it in quotes');
      else if (isCutOff) {
        const message = `inside { } a comma ends the text, so YAML takes ${shown(key.text)} for a key; ${QUOTE_IT}`;
        this.#findings.report('', key, message);
      } else if (written.has(key.text)) {
        const message = `duplicate key ${shown(key.text)}, first used at line ${written.get(key.text)}`;
        this.#findings.report('', key, `${message}; rename or remove one`);
      } else if (key.text === '<<' && isScalar(pair.key) && pair.key.type === 'PLAIN') this.#merge(value, entries);
      else {
        written.set(key.text, keyLine);
        entries.set(key.text, value);
      }
    }
    return { kind: 'mapping', line, entries };
  }

  #merge(value: Source, entries: Map<string, Source>): void {
    for (const base of value.kind === 'list' ? value.items : [value]) {
      if (base.kind !== 'mapping')
        this.#findings.report('', base, '`<<` merges mappings; give it one, as in `<<: *base`');
      else for (const [key, item] of base.entries) if (!entries.has(key)) entries.set(key, item);
    }
  }

  #alias(alias: Alias, line: number, depth: number): Source {
    if (!this.#targets.has(alias)) this.#targets.set(alias, this.#anchors.get(alias.source));
    const target = this.#targets.get(alias);
    if (!target) {
      return this.#misread(
        line,
        `YAML takes ${shown(`*${alias.source}`)} for an alias that has no anchor; ${QUOTE_IT}`,
      );
    }
    this.#openAliases++;
    const source = this.convert(target, line, depth + 1);
    this.#openAliases--;
    return source.kind === 'scalar' ? { ...source, block: false } : source;
  }

  #countAliased(node: unknown, line: number): void {
    this.#aliasedValues++;
    this.#aliasedCharacters += (isScalar(node) && node.source?.length) || 0;
    if (this.#aliasedValues > MOST_ALIASED_VALUES || this.#aliasedCharacters > MOST_ALIASED_CHARACTERS) {
      this.#refuse(line, 'aliases expand to more than a plan can hold; use fewer aliases of aliases');
    }
  }

  /** Reports text that YAML took for something else. What stands in for it is not reported again. */
  #misread(line: number, message: string): Source {
    this.#findings.report('', { line }, message);
    return { kind: 'scalar', line, value: undefined, text: '', reported: true };
  }

  #lineOf(node: unknown, otherwise: number): number {
    const offset = (node as Node | null)?.range?.[0];
    return offset === undefined ? otherwise : this.#lineAt(offset);
  }

  #refuse(line: number, message: string): never {
    throw fileError(this.#findings.file, message, line);
  }
}
