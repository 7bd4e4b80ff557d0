import type { IssueName } from '../../formats/mandrel/references.ts';
import { inRepo } from './client.ts';
import { nothingOn } from './errors.ts';
import { at, type Comment, commentOf, type Issues } from './issues.ts';

/** It is never repeated by itself. Whoever posts looks first for what an earlier try has left. */
export async function post(issues: Issues, on: IssueName, body: string): Promise<Comment> {
  const { api, masked } = issues.github;
  issues.forgetComments(on);
  const route = 'POST /repos/{owner}/{repo}/issues/{issue_number}/comments';
  return commentOf((await api.request(route, { ...at(on), body: masked(body) })).data);
}

/** Only if it would change. */
export async function rewrite({ github }: Issues, repo: string, comment: Comment, text: string): Promise<void> {
  const body = github.masked(text);
  if (comment.body.replaceAll('\r', '').trim() === body.trim()) return;
  const route = 'PATCH /repos/{owner}/{repo}/issues/comments/{comment_id}';
  await github.api.request(route, { ...inRepo(repo), comment_id: comment.id, body });
  comment.body = body;
}

export async function remove({ github }: Issues, repo: string, { id }: Comment): Promise<void> {
  const route = 'DELETE /repos/{owner}/{repo}/issues/comments/{comment_id}';
  await github.api.request(route, { ...inRepo(repo), comment_id: id }).catch(nothingOn(404));
}
