const FALSE_WORDS = ['', 'false', '0', 'no', 'off', 'null'];

export function isTrue(value: unknown): boolean {
  if (typeof value === 'string') return !FALSE_WORDS.includes(value.trim().toLowerCase());
  return typeof value === 'object' && value !== null ? Object.keys(value).length > 0 : Boolean(value);
}

const isNumeric = (value: unknown) =>
  (typeof value === 'number' || (typeof value === 'string' && value.trim() !== '')) && Number.isFinite(Number(value));

/** JavaScript's spelling, which `String` would look up in an object that has a key `toString`. */
function spelled(value: unknown): string {
  if (Array.isArray(value)) return value.map(spelled).join();
  return typeof value === 'object' && value !== null ? '[object Object]' : String(value ?? '');
}

export function compare(left: unknown, operator: string, right: unknown): boolean {
  const comparable = isNumeric(left) && isNumeric(right) ? Number : spelled;
  const [a, b] = [comparable(left), comparable(right)];
  if (operator === '!=') return a !== b;
  return a === b ? operator.endsWith('=') : operator.startsWith(a < b ? '<' : '>');
}
