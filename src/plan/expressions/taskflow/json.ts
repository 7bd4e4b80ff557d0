import { parseJson } from '../../answers/returns.ts';

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function fencedBlocks(text: string): { tag: string; body: string }[] {
  const closed = text.split('```').filter((_, index, { length }) => index % 2 === 1 && index < length - 1);
  return closed.map((block) => {
    const [head = '', tag = ''] = /^([\w+#-]*)[ \t]*\r?\n?/.exec(block) ?? [];
    return { tag: tag.toLowerCase(), body: block.slice(head.length) };
  });
}

/** The JSON in a reply: all of it, a block tagged `json`, another block, or what its first bracket opens. */
export function jsonIn(text: string): unknown {
  const blocks = fencedBlocks(text).sort((a, b) => Number(b.tag === 'json') - Number(a.tag === 'json'));
  const start = text.search(/[[{]/);
  const span = start < 0 ? '' : text.slice(start, text.lastIndexOf(text[start] === '[' ? ']' : '}') + 1);
  for (const candidate of [text, ...blocks.map(({ body }) => body), span]) {
    const value = parseJson(candidate.trim());
    if (value !== undefined) return value;
  }
  return undefined;
}

/** The fields of the object in a reply. It has none if the reply holds no object. */
export function fieldsIn(text: string): Record<string, unknown> {
  const value = jsonIn(text);
  return isObject(value) ? value : {};
}

const LIST_KEYS = ['items', 'results', 'list', 'data', 'findings'];

export function listIn(text: string): unknown[] | undefined {
  const value = jsonIn(text);
  return (isObject(value) ? LIST_KEYS.map((key) => value[key]) : [value]).find(Array.isArray);
}
