import type { Adapter, Exit, TurnResult } from './agent.ts';

export const claude: Adapter = {
  title: 'Claude Code',
  program: 'claude',
  install: 'npm install --global @anthropic-ai/claude-code',
  loginStatus: ['auth', 'status'],
  keyVariables: ['ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN'],
  launch: (turn) => ({
    args: [
      '-p',
      '--output-format=stream-json',
      '--verbose',
      '--permission-mode=acceptEdits',
      ...(turn.conversation ? [`--resume=${turn.conversation.id}`] : []),
    ],
  }),
  transcript() {
    let answer: string | undefined;
    return {
      read(line) {
        const event = line.startsWith('{') ? JSON.parse(line) : {};
        if (event.type === 'result' && !event.is_error) answer = event.result;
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
