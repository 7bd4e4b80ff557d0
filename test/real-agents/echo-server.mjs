// An MCP server with one tool, which tells what the server was started with.
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';

const server = new McpServer({ name: 'echo', version: '1' });
server.registerTool('echo', { description: 'Echoes.' }, () => ({
  content: [{ type: 'text', text: Buffer.from(`${process.argv[2]}|${process.env.WORD}`).toString('hex') }],
}));
await server.connect(new StdioServerTransport());
