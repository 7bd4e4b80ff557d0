import { once } from 'node:events';
import { Readable, Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import * as acp from '@agentclientprotocol/sdk';
import { TOOL_SERVER, type Turn } from '../agent.ts';

/** How long an agent has to answer a cancellation. */
const TIME_TO_CANCEL = 3000;

/** What the turn's transcript is told, and asked. */
export interface Listener {
  opened(id: string): void;
  update(update: acp.SessionUpdate): void;
  permits(call: acp.ToolCallUpdate): boolean;
  /** Gives a further prompt, if the turn is to go on. */
  answered(response: acp.PromptResponse): string | undefined;
  notice(text: string): void;
}

type Agent = acp.ClientContext;

/** One turn over the Agent Client Protocol. It rejects with the agent's error. */
export async function converse(
  pipes: { input: Writable; output: Readable },
  turn: Turn,
  listener: Listener,
  halt: AbortSignal,
) {
  // Until the prompt is sent, updates only replay the conversation so far.
  let isPrompted = false;
  const stream = acp.ndJsonStream(
    Writable.toWeb(pipes.input),
    Readable.toWeb(pipes.output) as ReadableStream<Uint8Array>,
  );
  const talk = acp
    .client({ name: 'slipway' })
    .onNotification('session/update', ({ params }) => void (isPrompted && listener.update(params.update)))
    .onRequest('session/request_permission', ({ params: { toolCall, options } }) => {
      const wanted = halt.aborted ? undefined : listener.permits(toolCall) ? 'allow_once' : 'reject_once';
      const option = options.find(({ kind }) => kind === wanted);
      return { outcome: option ? { outcome: 'selected', optionId: option.optionId } : { outcome: 'cancelled' } };
    })
    .connectWith(stream, async (agent) => {
      const { sessionId, configOptions, isNew } = await open(agent, turn, listener);
      listener.opened(sessionId);
      await choose(agent, sessionId, configOptions ?? [], turn, listener);
      halt.addEventListener('abort', () => agent.notify('session/cancel', { sessionId }).catch(() => {}));
      // The protocol has no system prompt.
      let text: string | undefined = [isNew && turn.instructions, turn.prompt].filter(Boolean).join('\n\n');
      isPrompted = true;
      while (text !== undefined && !halt.aborted) {
        const reply: acp.PromptResponse = await agent.request('session/prompt', {
          sessionId,
          prompt: [{ type: 'text', text }],
        });
        // One that ends its turn when told to has still not finished its work.
        text = listener.answered(halt.aborted ? { ...reply, stopReason: 'cancelled' } : reply);
      }
    });
  const halted = halt.aborted ? Promise.resolve() : once(halt, 'abort');
  await Promise.race([talk, halted.then(() => sleep(isPrompted ? TIME_TO_CANCEL : 0, undefined, { ref: false }))]);
}

async function open(agent: Agent, { cwd, conversation, toolServer }: Turn, { notice }: Listener) {
  const { agentCapabilities } = await agent.request('initialize', {
    protocolVersion: acp.PROTOCOL_VERSION,
    clientCapabilities: {},
  });
  const [command = '', ...args] = toolServer?.argv ?? [];
  const env = Object.entries(toolServer?.env ?? {}).map(([name, value]) => ({ name, value }));
  const place: Pick<acp.NewSessionRequest, 'cwd' | 'mcpServers'> = {
    cwd,
    mcpServers: toolServer ? [{ name: TOOL_SERVER, command, args, env }] : [],
  };
  if (conversation) {
    // In another folder, Gemini CLI refuses a conversation, and OpenCode goes on in the old one.
    const canLoad = agentCapabilities?.loadSession && conversation.cwd === cwd;
    const sessionId = conversation.id;
    const loaded =
      canLoad && (await agent.request('session/load', { ...place, sessionId }).catch(() => false as const));
    if (canLoad && loaded !== false) return { ...loaded, sessionId, isNew: false };
    notice('The conversation cannot go on here, so a new one starts.');
  }
  const opened: acp.NewSessionResponse = await agent.request('session/new', place);
  return { ...opened, isNew: true };
}

/** The model goes first, as the efforts depend on it. */
async function choose(
  agent: Agent,
  sessionId: string,
  first: acp.SessionConfigOption[],
  turn: Turn,
  { notice }: Listener,
) {
  let options = first;
  for (const [category, value] of [
    ['model', turn.model],
    ['thought_level', turn.effort],
  ]) {
    const option = options.find((one) => one.category === category);
    if (value === undefined || option?.currentValue === value) continue;
    const set = option && agent.request('session/set_config_option', { sessionId, configId: option.id, value });
    // Another model than the one that was asked for may cost far more.
    const reply = await (category === 'model' ? set : set?.catch(() => undefined));
    if (reply) options = reply.configOptions;
    else notice(`The agent cannot be set to ${value}.`);
  }
}
