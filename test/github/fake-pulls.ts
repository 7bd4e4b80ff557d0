import { invalid, NOT_FOUND, REPO, REPOS } from './fake-issues.ts';
import { complete } from './openapi.ts';

const PULL = `${REPOS}/pulls/{pull_number}`;

/** The fake's pull requests and checks. `remote` has `headOf(branch)`, and for merging `canMerge` and `merge`. */
export function fakePulls(remote, issues) {
  const pulls = [];
  const logs = new Map();
  /** `checks` gives a commit's check runs and statuses, and `refuses` why a pull request cannot be merged. */
  const rules = { checks: (_sha) => [], refuses: (_pull) => undefined };
  const shaOf = (pull) => pull.sha ?? remote.headOf(pull.head);
  const sentPull = (schema, pull, more = {}) =>
    complete(schema, {
      ...{ number: pull.number, title: pull.title, body: pull.body, state: pull.state },
      html_url: `https://github.test/${REPO}/pull/${pull.number}`,
      head: { ref: pull.head, sha: shaOf(pull) },
      base: { ref: pull.base },
      ...more,
    });
  const onPull =
    (reply) =>
    ({ pull_number }, _, fields) => {
      const pull = pulls.find(({ number }) => number === Number(pull_number));
      return pull ? reply(pull, fields) : NOT_FOUND;
    };

  function merge(pull) {
    Object.assign(pull, { sha: shaOf(pull), state: 'closed', merged: true });
    remote.merge(pull.base, pull.sha);
    for (const [, number] of pull.body.matchAll(/Closes #(\d+)/g)) issues.set({ [number]: { closed: 'completed' } });
  }

  function sentCheck({ name, conclusion = null, summary = null, log }, sha) {
    const id = log ? [...new Set([...logs.keys(), log])].indexOf(log) + 1 : 0;
    if (log) logs.set(log, id);
    const app = log ? complete('nullable-integration', { slug: 'github-actions' }) : null;
    const status = conclusion ? 'completed' : 'in_progress';
    return complete('check-run', { id, name, head_sha: sha, status, conclusion, app, output: { summary } });
  }

  const handlers = {
    [`GET ${REPOS}/pulls`]: (_, { head, state = 'open' }) => [
      200,
      pulls
        .filter((pull) => `acme:${pull.head}` === head && [pull.state, 'all'].includes(state))
        .map((pull) => sentPull('pull-request-simple', pull)),
    ],
    [`POST ${REPOS}/pulls`]: (_, __, fields) => {
      if (!remote.headOf(fields.head) || !remote.headOf(fields.base)) return invalid('There is no such branch');
      if (fields.body.length > 65_536) return invalid('Body is too long');
      if (pulls.some(({ head, state }) => head === fields.head && state === 'open'))
        return invalid(`A pull request already exists for acme:${fields.head}.`);
      pulls.push({ ...fields, number: 500 + pulls.length, state: 'open' });
      return [201, sentPull('pull-request', pulls.at(-1))];
    },
    [`GET ${PULL}`]: onPull((pull) => {
      const mergeable = pull.state === 'open' ? remote.canMerge(pull.base, shaOf(pull)) : null;
      const state = mergeable === false ? 'dirty' : rules.refuses(pull) ? 'blocked' : 'clean';
      return [200, sentPull('pull-request', pull, { merged: pull.merged === true, mergeable, mergeable_state: state })];
    }),
    [`PATCH ${PULL}`]: onPull((pull, fields) => [200, sentPull('pull-request', Object.assign(pull, fields))]),
    [`PUT ${PULL}/merge`]: onPull((pull, { sha }) => {
      const isMergeable = pull.state === 'open' && remote.canMerge(pull.base, shaOf(pull));
      const message = isMergeable ? rules.refuses(pull) : 'Pull Request is not mergeable';
      if (message) return [405, { message }];
      if (sha !== shaOf(pull)) return [409, { message: 'Head branch was modified' }];
      merge(pull);
      return [200, { sha: remote.headOf(pull.base), merged: true, message: 'Pull Request successfully merged' }];
    }),
    [`GET ${REPOS}/commits/{ref}/check-runs`]: ({ ref }) => {
      const runs = rules.checks(ref).flatMap((check) => (check.name ? sentCheck(check, ref) : []));
      return [200, { total_count: runs.length, check_runs: runs }];
    },
    [`GET ${REPOS}/commits/{ref}/status`]: ({ ref }) => {
      const statuses = rules
        .checks(ref)
        .flatMap((check) => (check.context ? complete('simple-commit-status', check) : []));
      return [200, complete('combined-commit-status', { sha: ref, statuses })];
    },
    [`GET ${REPOS}/actions/jobs/{job_id}/logs`]: ({ job_id }) => [302, undefined, { location: `/logs/${job_id}` }],
  };
  return { handlers, pulls, rules, merge, log: (id) => [...logs.keys()][id - 1] };
}
