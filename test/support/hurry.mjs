// Preloaded, it makes the seconds of one job's supervisor pass a thousand times as fast. HURRY is a part of its folder's path.
if (process.argv[1].endsWith('supervisor.js')) {
  const { setInterval } = globalThis;
  const isHurried = () => new RegExp(process.env.HURRY).test(process.cwd());
  globalThis.setInterval = (act, delay) => setInterval(act, delay >= 1000 && isHurried() ? delay / 1000 : delay);
}
