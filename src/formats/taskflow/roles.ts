export interface Role {
  instructions: string;
  /** Absent: all of them. */
  tools?: string[];
  model?: string;
  thinking?: string;
}

const reading = (instructions: string): Role => ({ instructions: `${instructions} Change no file.`, tools: ['read'] });
const probing = (instructions: string): Role => ({
  instructions: `${instructions} You may run commands, but change no file.`,
  tools: ['read', 'bash'],
});
const editing = (instructions: string): Role => ({ instructions });

export const DEFAULT_ROLE = 'analyst';

/** The agent names that a flow can use without a file. */
export const BUILT_IN_ROLES: Record<string, Role> = {
  analyst: probing('Work out what is being asked, what is known and what is open. Answer from evidence.'),
  critic: reading('Look for the weak points of the plan or claim before you. Say which matter most, and why.'),
  'doc-writer': editing('Write documentation that is short, and true to the code as it stands.'),
  executor: editing('Make the change that is asked for and no other, check it, and say what you changed.'),
  'executor-code': editing('Make a change that spans several files. Read the callers first, and run the tests after.'),
  'executor-fast': editing('Make a small, mechanical change with the least editing that does it.'),
  'executor-ui': editing("Make a change to the user interface, with the project's own components and styles."),
  'final-arbiter': reading('Weigh the conflicting findings before you, and give one decision with its grounds.'),
  'plan-arbiter': reading('Decide whether the plan before you can be carried out as it is. If not, say what it lacks.'),
  planner: reading('Turn the goal into ordered steps, each with the files it touches and a way to check it.'),
  recover: editing('Earlier work was cut short. Find out how far it got, and finish it.'),
  reviewer: probing('Review the work for defects, worst first, each with its file and line.'),
  'risk-reviewer': probing('Review the work for what could break in use: data, concurrency, compatibility, rollback.'),
  scout: probing('Find the code that bears on the question, and report paths and facts briefly.'),
  'security-reviewer': probing(
    'Review the work for vulnerabilities. For each, say how it is reached and how to close it.',
  ),
  'test-engineer': editing('Write tests that would catch real faults, run them, and report what they show.'),
  verifier: probing('Run the checks that show whether the work does what it claims, and report exactly what happened.'),
  'visual-explorer': reading('Describe the designs or screens before you exactly enough to build from.'),
};

const EFFORTS: Record<string, string> = { off: 'low', none: 'low', minimal: 'low', max: 'xhigh', ultra: 'xhigh' };

/** A model and a level of thinking, as Claude Code and Codex name them. */
export function modelChoice({ model, thinking }: Pick<Role, 'model' | 'thinking'>) {
  return {
    model: model?.replace(/^(anthropic|openai|openai-codex)\//, '').trim() || undefined,
    effort: thinking && Object.hasOwn(EFFORTS, thinking) ? EFFORTS[thinking] : thinking || undefined,
  };
}

export function isReadOnly(tools: string[] = []): boolean {
  return tools.length > 0 && !tools.some((tool) => /^(bash|edit|write)$/i.test(tool));
}
