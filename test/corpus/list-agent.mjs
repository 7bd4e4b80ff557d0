// Does each box of its prompt by writing a file, apart from those that `$HOME/script.json` has it treat otherwise.
import { appendFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';

const { HOME, SLIPWAY_TASK } = process.env;
const { yours = [], verified = [], found = [], needs = {} } = JSON.parse(readFileSync(`${HOME}/script.json`, 'utf8'));
const riders = Array.from(readFileSync(0, 'utf8').matchAll(/^- Task (\S+):/gm), ([, id]) => id);
appendFileSync(`${HOME}/turns`, `${SLIPWAY_TASK}\n`);

for (const id of [SLIPWAY_TASK, ...riders]) {
  const say = (outcome) => console.log(`OUTCOME ${id}: ${outcome}`);
  const lacking = needs[id] && !existsSync(`done/${needs[id]}`);
  if (lacking || yours.includes(id)) {
    if (id === SLIPWAY_TASK) say(lacking ? `needs ${needs[id]} - it has the type` : 'yours - it takes a person');
    break;
  }
  if (verified.includes(id)) say('verified - looked, and it holds');
  else if (found.includes(id)) say('already done - in the repository');
  else {
    mkdirSync('done', { recursive: true });
    writeFileSync(`done/${id}`, '');
    say('changed - wrote it');
  }
}
