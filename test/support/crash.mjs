// Preloaded into a coordinator, it kills the process at its first commit that moves the run on: just before, or just after.
if (process.argv[1].endsWith('main.js')) {
  const { Journal } = await import('../../dist/store/journal.js');
  const { append } = Journal.prototype;
  const die = () => process.kill(process.pid, 'SIGKILL');
  Journal.prototype.append = function (at, events, replies) {
    const movesOn = events.some(({ type }) => type !== 'resumed');
    if (movesOn && process.env.CRASH === 'before') die();
    const seq = append.call(this, at, events, replies);
    if (movesOn) die();
    return seq;
  };
}
