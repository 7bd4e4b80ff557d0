// Preloaded, it makes the seconds of one job's supervisor pass a thousand times as fast. HURRY is a part of its folder's path.
if (process.argv[1].endsWith('supervisor.js') && new RegExp(process.env.HURRY).test(process.argv[2])) {
  const { setInterval } = globalThis;
  globalThis.setInterval = (act, delay) => setInterval(act, delay >= 1000 ? delay / 1000 : delay);
}
