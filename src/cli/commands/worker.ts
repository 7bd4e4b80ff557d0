import { serveAsWorker } from '../../engine/machines/serve.ts';
import type { Options } from '../options.ts';
import { plain, printJson, say } from '../print/terminal.ts';

interface WorkerOptions extends Options {
  temporal: string;
  slots: number;
  label?: string[];
  agent?: string[];
}

export async function worker({
  temporal: address,
  slots,
  label: labels = [],
  agent: agents,
  json,
}: WorkerOptions): Promise<void> {
  const stop = new AbortController();
  // A second signal ends it at once.
  const signals = ['SIGINT', 'SIGTERM'] as const;
  const wind = () => {
    for (const name of signals) process.off(name, wind);
    say('Saving the work under way, for other workers to go on with.');
    stop.abort();
  };
  for (const name of signals) process.on(name, wind);
  const tell = (line: string) => say(`${new Date().toLocaleString('sv')}  ${plain(line)}`);
  const { name, ...offer } = await serveAsWorker({ address, slots, labels, agents, signal: stop.signal, say: tell });
  // Not before, or a worker that fails later would print its error as a second value.
  if (json) printJson({ worker: name, address, ...offer });
}
