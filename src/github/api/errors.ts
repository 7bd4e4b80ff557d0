export const TOKEN_ADVICE = 'Set GITHUB_TOKEN or GH_TOKEN, or run `gh auth login`.';
const ACCESS_ADVICE = "Check the token's access: a run has to write issues and pull requests.";

/** Octokit gives a network's failure the status 500. */
export const httpStatus = (error: unknown): number => (error as { status?: number }).status ?? 0;

/** GitHub is down, or out of reach, so the next request would fail too. */
export function isOutage(error: unknown): boolean {
  const { cause } = error as Error;
  return httpStatus(error) >= 500 || httpStatus(error) === 429 || (cause !== undefined && isOutage(cause));
}

/** For `catch`: these statuses are an answer, and no fault. */
export const nothingOn =
  (...statuses: number[]) =>
  (error: unknown): undefined => {
    if (!statuses.includes(httpStatus(error))) throw error;
    return undefined;
  };

/** A failed request in a sentence or two. */
export function explain(error: unknown): string {
  const { message, response } = error as Error & { response?: unknown };
  const status = httpStatus(error);
  if (status === 0) return message;
  if (status === 401) return `GitHub does not accept the token. ${TOKEN_ADVICE}`;
  // A proxy answers with a whole page.
  const words = message
    .replace(/ - https?:\S+$/, '')
    .replace(/\s+/g, ' ')
    .slice(0, 300)
    .replace(/\.$/, '');
  if (!response) return `GitHub cannot be reached: ${words}. Check the network, and GITHUB_API_URL if you have set it.`;
  const isLimited = isOutage(error) || /rate limit/i.test(words);
  const remedy = isLimited ? ' Try again later.' : status === 403 || status === 404 ? ` ${ACCESS_ADVICE}` : '';
  return `GitHub answered ${status}: ${words}.${remedy}`;
}
