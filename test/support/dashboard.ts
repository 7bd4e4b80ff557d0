/** Starts `slipway ui` in the world, and resolves once it listens. */
export async function serve(world, port = 0) {
  const server = world.start('ui', '--no-open', '--port', String(port));
  const url = new URL(await server.prints(/http:\S+(?=\n)/));
  const token = url.searchParams.get('token');
  const call = async (path, body?) => {
    const init = body && { method: 'POST', body: JSON.stringify(body) };
    const reply = await fetch(url.origin + path, { ...init, headers: { authorization: `Bearer ${token}` } });
    return { status: reply.status, ...(await reply.json().then((json) => ({ json }))) };
  };
  /** The route of a run. */
  const routeOf = async (id) => {
    const { project } = (await call('/api/runs')).json.runs.find(({ run }) => run === id);
    return `/api/runs/${project}/${id}`;
  };
  return { ...server, url, token, call, routeOf };
}
