import type { Adapter, Exit, TurnResult } from './agent.ts';

export const codex: Adapter = {
  title: 'Codex',
  program: 'codex',
  install: 'npm install --global @openai/codex',
  loginStatus: ['login', 'status'],
  keyVariables: ['CODEX_API_KEY'],
  launch: (turn) => ({
    args: [
      'exec',
      '--json',
      '--sandbox=workspace-write',
      ...(turn.conversation ? ['resume', '--', turn.conversation.id] : []),
      '-',
    ],
  }),
  transcript() {
    let answer: string | undefined;
    return {
      read(line) {
        const event = line.startsWith('{') ? JSON.parse(line) : {};
        if (event.item?.type === 'agent_message') answer = event.item.text;
        return [];
      },
      hopeless: () => false,
      end: (exit: Exit): TurnResult => ({
        verdict: answer === undefined ? { type: 'failed', reason: exit.stderr } : { type: 'answered', answer },
        usage: { inputTokens: 0, outputTokens: 0, usd: null },
      }),
    };
  },
};
