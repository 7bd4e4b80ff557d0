import { complete } from './openapi.ts';

export const REPO = 'acme/shop';
export const REPOS = '/repos/{owner}/{repo}';
export const NOT_FOUND = [404, { message: 'Not Found' }];

const ISSUE = `${REPOS}/issues/{issue_number}`;
const LONGEST_BODY = 65_536;
const PEOPLE = {
  owner: { association: 'OWNER', permission: 'admin' },
  writer: { association: 'CONTRIBUTOR', permission: 'write' },
  reader: { association: 'MEMBER', permission: 'read' },
  stranger: { association: 'NONE', permission: 'none' },
  'helper[bot]': { association: 'NONE', permission: 'none', type: 'Bot' },
};

export const invalid = (message) => [
  422,
  { message: 'Validation Failed', documentation_url: '', errors: [{ code: 'custom', message }] },
];

const fullName = (name) => (typeof name === 'number' ? `${REPO}#${name}` : name);
const signed = (login = 'owner') => ({
  user: complete('simple-user', { login, type: PEOPLE[login].type ?? 'User' }),
  author_association: PEOPLE[login].association,
});

/** The fake's issues, labels and comments. What comes through the API is written by `viewer.login`. */
export function fakeIssues(viewer) {
  const issues = new Map();
  let lastComment = 0;
  const numbered = (comment) => ({ id: ++lastComment, ...comment });
  const touch = (issue) => Object.assign(issue, { updatedAt: new Date().toISOString().replace(/\.\d+/, '') });

  function sentIssue(name) {
    const { by, labels = [], closed, links = [], pull, updatedAt, ...rest } = issues.get(fullName(name));
    const [repo, number] = fullName(name).split('#');
    return complete('issue', {
      number: Number(number),
      repository_url: `https://api.github.test/repos/${repo}`,
      title: rest.title ?? `Story ${number}`,
      body: rest.body ?? null,
      labels: labels.map((label) => ({ name: label })),
      updated_at: updatedAt,
      state: closed ? 'closed' : 'open',
      state_reason: pull ? null : (closed ?? null),
      issue_dependencies_summary: { blocked_by: 0, blocking: 0, total_blocked_by: links.length, total_blocking: 0 },
      ...(pull && {
        pull_request: {
          ...{ url: null, html_url: null, diff_url: null, patch_url: null },
          merged_at: closed === 'completed' ? '2020-01-01T00:00:00Z' : null,
        },
      }),
      ...signed(by),
    });
  }
  const sentComment = ({ id, body, by }) =>
    complete('issue-comment', { id, body, html_url: `https://github.test/comment/${id}`, ...signed(by) });
  const sentLabels = ({ labels }) => labels.map((name) => complete('label', { name }));
  const onIssue =
    (reply) =>
    ({ owner, repo, issue_number, ...values }, _, fields) => {
      const name = `${owner}/${repo}#${issue_number}`.toLowerCase();
      return issues.has(name) ? reply(issues.get(name), { name, values, fields }) : NOT_FOUND;
    };
  const onComment =
    (reply) =>
    ({ comment_id }, _, fields) => {
      const isIt = ({ id }) => id === Number(comment_id);
      const issue = [...issues.values()].find(({ comments }) => comments.some(isIt));
      return issue ? reply(touch(issue), issue.comments.find(isIt), fields) : NOT_FOUND;
    };

  const handlers = {
    [`GET ${REPOS}/collaborators/{username}/permission`]: ({ username }) => [
      200,
      complete('repository-collaborator-permission', { permission: PEOPLE[decodeURIComponent(username)].permission }),
    ],
    [`GET ${REPOS}/issues`]: (_, { state = 'open', since = '' }) => [
      200,
      [...issues]
        .filter(([name, { updatedAt }]) => name.startsWith(`${REPO}#`) && updatedAt >= since)
        .map(([name]) => sentIssue(name))
        .filter((issue) => state === 'all' || issue.state === state),
    ],
    [`GET ${ISSUE}`]: onIssue((_, { name }) => [200, sentIssue(name)]),
    [`GET ${ISSUE}/comments`]: onIssue(({ comments }) => [200, comments.map(sentComment)]),
    [`GET ${ISSUE}/sub_issues`]: onIssue(({ subs = [] }) => [200, subs.map(sentIssue)]),
    [`GET ${ISSUE}/dependencies/blocked_by`]: onIssue(({ links = [] }) => [200, links.map(sentIssue)]),
    [`POST ${ISSUE}/comments`]: onIssue((issue, { fields: { body } }) => {
      if (body.length > LONGEST_BODY) return invalid('Body is too long');
      touch(issue).comments.push(numbered({ body, by: viewer.login }));
      return [201, sentComment(issue.comments.at(-1))];
    }),
    [`PATCH ${REPOS}/issues/comments/{comment_id}`]: onComment((_, comment, { body }) =>
      body.length > LONGEST_BODY ? invalid('Body is too long') : [200, sentComment(Object.assign(comment, { body }))],
    ),
    [`DELETE ${REPOS}/issues/comments/{comment_id}`]: onComment((issue, comment) => {
      issue.comments = issue.comments.filter((other) => other !== comment);
      return [204];
    }),
    [`POST ${ISSUE}/labels`]: onIssue((issue, { fields }) => {
      touch(issue).labels = [...new Set([...issue.labels, ...fields.labels])];
      return [200, sentLabels(issue)];
    }),
    [`DELETE ${ISSUE}/labels/{name}`]: onIssue((issue, { values }) => {
      const rest = issue.labels.filter((label) => label.toLowerCase() !== decodeURIComponent(values.name));
      return rest.length < issue.labels.length
        ? [200, sentLabels(Object.assign(touch(issue), { labels: rest }))]
        : NOT_FOUND;
    }),
  };

  const issue = (name) => issues.get(fullName(name));
  return {
    handlers,
    issue,
    /** Files issues, or changes some of their fields. A key is a number, or OWNER/REPO#N. */
    set(changes) {
      for (const [key, fields] of Object.entries(changes)) {
        const name = fullName(Number(key) || key);
        const { comments, ...rest } = { labels: [], comments: [], ...touch({ ...issues.get(name) }), ...fields };
        issues.set(name, { ...rest, comments: comments.map((comment) => (comment.id ? comment : numbered(comment))) });
      }
    },
    comment: (name, body, by = 'owner') => void touch(issue(name)).comments.push(numbered({ body, by })),
  };
}
