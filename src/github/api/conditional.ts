const MOST_REMEMBERED = 5000;

type Fetch = (url: string, init: RequestInit) => Promise<Response>;

/** Asks again with the ETag of the last reply. GitHub does not count a 304 against the rate limit. */
export function conditional(send: Fetch): Fetch {
  const replies = new Map<string, { body: string; headers: Headers }>();
  return async (url, init) => {
    if (init.method !== 'GET') return send(url, init);
    const known = replies.get(url);
    const headers = new Headers(init.headers);
    if (known) headers.set('if-none-match', known.headers.get('etag') ?? '');
    const reply = await send(url, { ...init, headers });
    const isNew = reply.status === 200 && reply.headers.has('etag') && !reply.redirected;
    const latest = reply.status === 304 ? known : isNew && { body: await reply.text(), headers: reply.headers };
    if (!latest) return reply;

    replies.delete(url);
    if (!mayGrowUnseen(url, latest.body, latest.headers)) replies.set(url, latest);
    if (replies.size > MOST_REMEMBERED) replies.delete(replies.keys().next().value as string);
    // Paging reads the reply's address, which the constructor does not take.
    return Object.defineProperty(new Response(latest.body, { headers: latest.headers }), 'url', { value: url });
  };
}

/** A last page that is full keeps its ETag when another page comes after it. */
function mayGrowUnseen(url: string, body: string, headers: Headers): boolean {
  const size = Number(new URL(url).searchParams.get('per_page'));
  return size > 0 && !headers.get('link')?.includes('rel="next"') && JSON.parse(body).length === size;
}
