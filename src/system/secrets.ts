const SECRET_NAME = /SECRET|PASSWORD|PASSWD|CREDENTIAL|API_?KEY|(^|_)(TOKEN|PASS|PAT)$/i;
/** Many of these name a cache or a setting. */
const KEY_NAME = /_KEY$/i;
/** These say where a secret is kept, or how it is sent. */
const ABOUT_ONE = /_(NAME|FILE|PATH|DIR|STORE|HELPER|PROVIDER|BACKEND|HEADER)$/i;
const URL_PASSWORD = /^[a-z][\w+.-]*:\/\/[^:/@\s]*:([^@/\s]+)@/i;

const SHORTEST = 8;

export type Mask = (text: string) => string;
type Variable = [name: string, value: string | undefined];

/** Takes the secrets among these variables out of a text, also where JSON has escaped them. What `names` hold is none. */
export const maskFor = (variables: Variable[], names: string[] = []): Mask => maskOver(secretsAmong(variables), names);

export const secretsAmong = (variables: Variable[]): string[] =>
  variables.flatMap(([name, value]) => (value && value.length >= SHORTEST ? secretsIn(name, value) : []));

export function maskOver(found: string[], names: string[]): Mask {
  const secrets = found.filter((secret) => !names.some((name) => name.includes(secret)));
  const forms = [...new Set(secrets.flatMap((secret) => [secret, JSON.stringify(secret).slice(1, -1)]))];
  forms.sort((a, b) => b.length - a.length);
  return (text) => forms.reduce((masked, form) => masked.replaceAll(form, '***'), text);
}

/** Output is masked line by line, so each line of a private key is a secret by itself. */
function secretsIn(name: string, value: string): string[] {
  const isNamed = !ABOUT_ONE.test(name) && (SECRET_NAME.test(name) || (KEY_NAME.test(name) && value.length >= 20));
  return [...(isNamed ? value.split('\n') : []), URL_PASSWORD.exec(value)?.[1] ?? '']
    .map((line) => line.trim())
    .filter(isTelling);
}

/** Masking a path, a number or a word such as "postgres" would garble the output, and hide nothing. */
const isTelling = (value: string): boolean =>
  value.length >= SHORTEST && /[a-z]/i.test(value) && !/^[a-z]{0,11}$|^[~.]?\/[\w .-]+\//i.test(value);

/** With the mask over every text in it. */
export const masked = <Value>(value: Value, mask: Mask): Value =>
  JSON.parse(JSON.stringify(value), (_, part) => (typeof part === 'string' ? mask(part) : part));
