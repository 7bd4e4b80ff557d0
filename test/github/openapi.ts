import { readFileSync } from 'node:fs';
import Ajv from 'ajv';
import addFormats from 'ajv-formats';

const { routes, $defs } = JSON.parse(readFileSync(new URL('fixtures/openapi.json', import.meta.url), 'utf8'));
const [exact, coercing] = [false, true].map((coerceTypes) =>
  addFormats(new Ajv({ strict: false, logger: false, coerceTypes })),
);
const compiled = new Map();

function faultsOf(ajv, schema, value) {
  if (!compiled.has(schema)) compiled.set(schema, ajv.compile({ ...schema, $defs }));
  const validate = compiled.get(schema);
  return validate(value) ? [] : [ajv.errorsText(validate.errors)];
}

/** The described route that a request is for, and the values in its path. */
export function routeOf(method, path) {
  for (const route of Object.keys(routes)) {
    const match = new RegExp(`^${route.replace(/\{(\w+)\}/g, '(?<$1>[^/]+)')}$`).exec(`${method} ${path}`);
    if (match) return { route, values: match.groups };
  }
  return {};
}

export const requestFaults = (route, query, body) => [
  ...faultsOf(coercing, routes[route].query, { ...query }),
  ...faultsOf(exact, routes[route].body, body),
];

export function replyFaults(route, status, body) {
  const schema = routes[route].responses[status];
  // The description leaves it out of some routes, such as the edit of a comment, which may just have been deleted.
  if (!schema && status === 404) return [];
  return schema ? faultsOf(exact, schema, body) : [`the status ${status} is not described`];
}

const FILLERS = {
  uri: 'https://github.test/',
  'date-time': '2020-01-01T00:00:00Z',
  string: '',
  integer: 0,
  number: 0,
  boolean: false,
  array: [],
  null: null,
};

function fillerOf(schema) {
  if (schema.$ref) return fillerOf($defs[schema.$ref.split('/').at(-1)]);
  const [choice] = schema.anyOf ?? schema.oneOf ?? schema.allOf ?? [];
  if (choice) return fillerOf(choice);
  if (schema.enum) return schema.enum[0];
  if (schema.type !== 'object') return FILLERS[schema.format in FILLERS ? schema.format : schema.type];
  return Object.fromEntries((schema.required ?? []).map((name) => [name, fillerOf(schema.properties[name])]));
}

/** `fields`, with a dull value for whatever else the named schema requires. */
export function complete(name, fields) {
  const filler = fillerOf($defs[name].anyOf?.at(-1) ?? $defs[name]);
  const merged = ([key, value]) => [key, value?.constructor === Object ? { ...filler[key], ...value } : value];
  return { ...filler, ...Object.fromEntries(Object.entries(fields).map(merged)) };
}
