// Writes fixtures/openapi.json: the routes that the fake serves, cut out of GitHub's OpenAPI description without its prose.
// Usage: node test/github/extract-openapi.mjs generated/api.github.com.json, from the npm package @octokit/openapi.
import { readFileSync, writeFileSync } from 'node:fs';

const ROUTES = [
  'get',
  'get /actions/jobs/{job_id}/logs',
  'get /collaborators/{username}/permission',
  'get /commits/{ref}/check-runs',
  'get /commits/{ref}/status',
  'get /issues',
  'patch /issues/comments/{comment_id}',
  'delete /issues/comments/{comment_id}',
  'get /issues/{issue_number}',
  'get /issues/{issue_number}/comments',
  'post /issues/{issue_number}/comments',
  'post /issues/{issue_number}/labels',
  'delete /issues/{issue_number}/labels/{name}',
  'get /issues/{issue_number}/dependencies/blocked_by',
  'get /issues/{issue_number}/sub_issues',
  'get /pulls',
  'post /pulls',
  'get /pulls/{pull_number}',
  'patch /pulls/{pull_number}',
  'put /pulls/{pull_number}/merge',
];
const KEYWORDS = ['type', 'format', 'enum', 'required', 'minimum', 'maximum', 'maxLength', 'pattern'];

const whole = JSON.parse(readFileSync(process.argv[2], 'utf8'));
const follow = (node) =>
  node.$ref
    ? node.$ref
        .split('/')
        .slice(1)
        .reduce((at, key) => at[key], whole)
    : node;
const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([key, one]) => [key, change(one)]));
const $defs = {};

/** As JSON Schema, which has no `nullable`. */
function schemaOf(node) {
  if (node.$ref) {
    const name = node.$ref.split('/').at(-1);
    if (!(name in $defs)) {
      $defs[name] = {};
      $defs[name] = schemaOf(follow(node));
    }
    return { $ref: `#/$defs/${name}` };
  }
  const schema = Object.fromEntries(Object.entries(node).filter(([key]) => KEYWORDS.includes(key)));
  for (const key of ['allOf', 'anyOf', 'oneOf']) if (node[key]) schema[key] = node[key].map(schemaOf);
  if (node.items) schema.items = schemaOf(node.items);
  if (node.properties) schema.properties = mapValues(node.properties, schemaOf);
  return node.nullable ? { anyOf: [{ type: 'null' }, schema] } : schema;
}

function operationOf({ parameters, requestBody, responses }) {
  const json = (part) => {
    const schema = part && follow(part).content?.['application/json']?.schema;
    return schema ? schemaOf(schema) : {};
  };
  const query = parameters.map(follow).filter((parameter) => parameter.in === 'query');
  const properties = Object.fromEntries(query.map(({ name, schema }) => [name, schemaOf(schema)]));
  return {
    query: { type: 'object', properties, additionalProperties: false },
    body: json(requestBody),
    responses: mapValues(responses, json),
  };
}

const routes = Object.fromEntries(
  ROUTES.map((route) => {
    const [method, rest = ''] = route.split(' ');
    const path = `/repos/{owner}/{repo}${rest}`;
    return [`${method.toUpperCase()} ${path}`, operationOf(whole.paths[path][method])];
  }),
);
const credit = `From GitHub's OpenAPI description ${whole.info.version}, (c) GitHub, under the MIT licence.`;
writeFileSync(new URL('fixtures/openapi.json', import.meta.url), `${JSON.stringify({ credit, routes, $defs })}\n`);
