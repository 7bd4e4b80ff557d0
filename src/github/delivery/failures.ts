import type { Run } from '../../engine/run/index.ts';
import type { Ledger } from '../../formats/mandrel/ledger.ts';
import { fileUnder } from '../../plan/lists.ts';
import { post, rewrite } from '../api/comments.ts';
import type { Issues } from '../api/issues.ts';
import type { Epic } from '../epic/index.ts';
import { numbered, paragraphs, quoted, unmarked } from '../words.ts';

const MARKER = '<!-- ap:structured-comment type="recurring-failure-class" -->';
const MOST_GATES = 20;
const LONGEST_GATE = 160;

interface Failure {
  story: number;
  gate: string;
  at: string;
}

/** Each call gives every time so far that a setup, a check or a Verify command has turned a story back. */
export function failureReader({ journal }: Run): () => Failure[] {
  const failures: Failure[] = [];
  let read = 0;
  return () => {
    for (const { seq, at, events } of journal.entriesAfter(read)) {
      read = seq;
      for (const event of events) {
        if (event.type !== 'objected' || event.objection.gate === undefined || /\(preflight\)$/.test(event.id))
          continue;
        const story = Number(event.id.split('/')[0]);
        failures.push({ story, gate: event.objection.gate, at: new Date(at).toISOString() });
      }
    }
    return failures;
  };
}

/** mandrel's comment on the gates that have failed for two or more stories, kept in place. */
export async function reportFailures(issues: Issues, epic: Epic, own: Failure[], ledger: Ledger): Promise<void> {
  const theirs = [...ledger].flatMap(([story, { failures }]) => failures.map((failure) => ({ story, ...failure })));
  const byGate = new Map<string, Failure[]>();
  for (const failure of [...own.filter(({ story }) => epic.stories.some(({ number }) => number === story)), ...theirs])
    fileUnder(byGate, failure.gate.slice(0, LONGEST_GATE), failure);
  const findings = Array.from(byGate, ([gate, failures]) => {
    const times = failures.map(({ at }) => new Date(at).toISOString()).sort();
    const storyIds = [...new Set(failures.map(({ story }) => story))].sort((a, b) => a - b);
    return { gate, storyIds, firstSeenAt: times[0], lastSeenAt: times.at(-1) };
  })
    .filter(({ storyIds }) => storyIds.length > 1)
    .sort((a, b) => (a.gate < b.gate ? -1 : 1))
    .slice(0, MOST_GATES);
  if (findings.length === 0) return;

  const bullets = findings.map(
    ({ gate, storyIds, firstSeenAt, lastSeenAt }) =>
      `- ${quoted(gate)}: ${storyIds.length} stories (${numbered(storyIds)}), from ${firstSeenAt} to ${lastSeenAt}`,
  );
  const json = unmarked(JSON.stringify({ kind: 'recurring-failure-class', findings })).replaceAll('`', '\\u0060');
  const body = paragraphs(MARKER, '### Recurring failures', bullets.join('\n'), `\`\`\`json\n${json}\n\`\`\``);
  const present = (await issues.marked(epic, MARKER)).at(-1);
  await (present ? rewrite(issues, epic.repo, present, body) : post(issues, epic, body));
}
