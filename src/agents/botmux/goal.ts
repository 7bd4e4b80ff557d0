import type { Assignment } from '../protocol.ts';
import { KINDS } from './manifest.ts';
import { nodeId, type Site } from './site.ts';

/** The text of goal.txt. Paths are spelled out beside their variables, for an agent that may not run a shell. */
export function goalText(assignment: Assignment, site: Site): string {
  const { prompt, instructions, loop, returns } = assignment;
  const sections = [
    `# Workflow node ${nodeId(assignment)}`,
    `## Goal\n${prompt}`,
    instructions && `## Node-specific instructions\n${instructions}`,
    loop && `## Loop context\n${loopContext(loop)}`,
    `## How to complete this node\n${howToComplete(site)}`,
    returns && `## Structured result\n${structuredResult(returns)}`,
    `## If you cannot finish\n${CANNOT_FINISH}`,
    `## Asking a human\n${howToAsk(site)}`,
  ];
  return `${sections.filter(Boolean).join('\n\n')}\n`;
}

const json = (value: unknown) => `\`\`\`json\n${JSON.stringify(value)}\n\`\`\``;

const loopContext = ({ id, round, rounds }: NonNullable<Assignment['loop']>) => `\
This node is in the loop "${id}", in iteration ${round} of at most ${rounds}.
Inputs from "previous.ID" are what the iteration before left. Report what you find, even if that means another iteration.`;

const MANIFEST = {
  schemaVersion: 1,
  status: 'ok',
  summary: 'What you did, in a line or two.',
  files: [{ name: 'report', path: 'report.md', kind: 'markdown', bytes: 1234, sha256: '…', mime: 'text/markdown' }],
};

const howToComplete = ({ inputs, work, manifest }: Site) => `\
1. Read ${inputs} ($BOTMUX_GOAL_INPUTS_PATH), and the files that its "inputs" list. Those from "human" answer a question \
of yours. Those from "revisit" say why a later node wants this one done again. What is under "omitted" will not come: do \
not wait for it or make it up.
2. Put everything that you produce in ${work} ($BOTMUX_GOAL_OUTPUT_DIR). Later nodes get only what is there.
3. Last of all, write ${manifest} ($BOTMUX_GOAL_MANIFEST_PATH) in this shape, and stop:

${json(MANIFEST)}

List at least one file. "path" is relative to the output directory and stays inside it. "kind" is one of \
${KINDS.join(', ')}. "bytes" and "sha256" (lower-case hex) are checked, so measure them with \`wc -c\` and \`sha256sum\` \
or \`shasum -a 256\`. A directory has the "sha256" "". A file may have a short "preview".`;

const structuredResult = (schema: unknown) => `\
Also write result.json in the output directory, and list it in the manifest with the "path" "result.json". It must fit this schema:

${json(schema)}`;

const failure = (code: string, message: string) => ({
  ...MANIFEST,
  status: 'fail',
  summary: '',
  files: [],
  error: { code, message, retryable: true },
});

const CANNOT_FINISH = `\
Write a manifest that says so. When a person can clear the way, as with a login wall, do not wait at a prompt: report it \
as retryable. Set "retryable" to false only when another attempt is pointless.

${json(failure('AUTH_REQUIRED', 'What a person has to do.'))}`;

const howToAsk = ({ ask }: Site) => `\
For a decision that only a person can make, write ${ask} (ask.json in $BOTMUX_GOAL_ATTEMPT_DIR), as either
{"question": "…", "options": ["…", "…"]}, with two to six options, or {"question": "…", "freeText": true}.
Then write this manifest and stop. The node starts again with the answer among its inputs.

${json(failure('ASK_HUMAN', 'The question.'))}`;
