// An agent for `slipway draft`, which gives each task a file of its own and has every third need the one before.
import { text as textOf } from 'node:stream/consumers';

const lines = (await textOf(process.stdin)).split('\n').filter((line) => line.startsWith('{"id":'));
const tasks = lines.map((line) => JSON.parse(line)).filter((task) => task.classify);
const entries = tasks.map(({ id, text }, index) => [
  id,
  {
    tier: (index % 5) + 1,
    paths: [`src/${index}.ts`],
    needs: index % 3 === 2 ? [tasks[index - 1].id] : [],
    test: /\btests?\b/i.test(text),
  },
]);
console.log(`I have read the list.\n\n\`\`\`json\n${JSON.stringify(Object.fromEntries(entries), null, 1)}\n\`\`\``);
