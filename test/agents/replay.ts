/** Feeds events (objects, or raw lines) to an adapter's transcript, and ends it. */
export function replay(adapter, events, { exit, ...settings } = {}) {
  const turn = { prompt: 'Work.', cwd: '/repo', scratch: '/scratch', access: 'edit', allow: [], ...settings };
  const transcript = adapter.transcript(turn);
  const activity = events.flatMap((event) =>
    transcript.read(typeof event === 'string' ? event : JSON.stringify(event)),
  );
  return {
    activity,
    texts: (type) => activity.filter((each) => each.type === type).map((each) => each.text),
    hopeless: transcript.hopeless(),
    ...transcript.end({ code: 0, signal: null, stderr: '', ...exit }),
  };
}
