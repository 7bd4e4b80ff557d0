import { once } from 'node:events';
import { createRequire } from 'node:module';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';

const { version } = createRequire(import.meta.url)('../../package.json');

/** What a tool throws, the SDK hands to the model as a failed call. */
export const newServer = (instructions?: string): McpServer =>
  new McpServer({ name: 'slipway', version }, { instructions });

export const asReply = (text: string) => ({ content: [{ type: 'text' as const, text }] });

/** Serves on stdin and stdout. Calls that are under way when stdin ends are still answered. */
export async function serve(server: McpServer): Promise<void> {
  await server.connect(new StdioServerTransport());
  await once(process, 'beforeExit');
}
