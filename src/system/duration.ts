/** `800ms`, `45s`, `3m05s`, `1h20m`. */
export function formatDuration(milliseconds: number): string {
  if (milliseconds < 1000) return `${Math.max(0, Math.round(milliseconds))}ms`;
  const seconds = Math.floor(milliseconds / 1000);
  const pair = (large: number, units: string) =>
    `${Math.floor(large / 60)}${units[0]}${String(large % 60).padStart(2, '0')}${units[1]}`;
  if (seconds < 60) return `${seconds}s`;
  return seconds < 3600 ? pair(seconds, 'ms') : pair(Math.floor(seconds / 60), 'hm');
}
