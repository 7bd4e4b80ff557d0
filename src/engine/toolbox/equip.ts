import { join } from 'node:path';
import { TOOL_SERVER } from '../../agents/agent.ts';
import type { AgentFunction, TaskTools } from '../../agents/function.ts';
import type { Work } from '../../core/state.ts';
import { extended } from '../../plan/extended.ts';
import type { Prompt } from '../../plan/subject.ts';
import { TOOL_COMMAND, writeLauncher } from '../../workers/tools.ts';
import type { Equipment } from '../attempt/equipment.ts';
import type { Run } from '../run/index.ts';
import { callerOf, toolsOf } from './caller.ts';

/** What lets the agent of the node's current attempt reach its tools. */
export function equip(run: Run, node: Work, { agent, tools, verbatim }: Prompt): Equipment {
  const names = toolsOf(run, node);
  const { type } = run.agent(agent).agent;
  if (names.length === 0 || type === 'function') return {};
  const env = { SLIPWAY_CALLER: callerOf(run, node).folder };
  const telling = (how: string) =>
    tools?.length && !verbatim ? [`## Tools\nSlipway gives you these tools: ${names.join(', ')}. ${how}`] : [];

  if (type === 'adapter') {
    const toolServer = { argv: [...TOOL_COMMAND, 'mcp'], env };
    return { turn: { toolServer }, sections: telling(`They are on the MCP server "${TOOL_SERVER}".`) };
  }
  return {
    env: { ...env, SLIPWAY_TOOL: writeLauncher(join(run.layout.folder, 'slipway-task')) },
    sections: telling('They are shell commands. Run `"$SLIPWAY_TOOL" --help` to see how to call them.'),
  };
}

/** The function, with the tools of the node's current attempt in each request. */
export function withTools(run: Run, node: Work, agent: AgentFunction): AgentFunction {
  return (request) => {
    const caller = callerOf(run, node);
    const call = async (name: string, input: unknown) =>
      (await import('./definitions.ts')).callTool(caller, name, input);
    const tools = toolsOf(run, node).map((name) => [name, (input: unknown) => call(name, input)]);
    return agent(extended(request, { tools: Object.fromEntries(tools) as Partial<TaskTools> }));
  };
}
