import { once } from 'node:events';
import { createRequire } from 'node:module';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { type Caller, toolsOf } from '../engine/toolbox/caller.ts';
import { callTool, replyText, TOOLS } from '../engine/toolbox/definitions.ts';

const { version } = createRequire(import.meta.url)('../../package.json');

/** Serves the caller's tools on stdin and stdout, until stdin ends. */
export async function serveTools(caller: Caller): Promise<void> {
  const server = new McpServer({ name: 'slipway', version });
  for (const name of toolsOf(caller.run, caller.node)) {
    const { description, input } = TOOLS[name];
    // The SDK hands what is thrown to the model, as a failed call.
    server.registerTool(name, { description, inputSchema: input }, async (given) => ({
      content: [{ type: 'text', text: replyText(await callTool(caller, name, given)) }],
    }));
  }
  await server.connect(new StdioServerTransport());
  // Calls that are under way when stdin ends are still answered.
  await once(process, 'beforeExit');
}
