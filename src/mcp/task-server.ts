import { replyText, TOOLS } from '../engine/toolbox/definitions.ts';
import type { Toolbox } from '../engine/toolbox/index.ts';
import { asReply, newServer, serve } from './serving.ts';

/** Serves an attempt's tools on stdin and stdout, until stdin ends. */
export function serveTools(toolbox: Toolbox): Promise<void> {
  const server = newServer();
  for (const name of toolbox.names) {
    const { description, input } = TOOLS[name];
    server.registerTool(name, { description, inputSchema: input }, async (given) =>
      asReply(replyText(await toolbox.call(name, given))),
    );
  }
  return serve(server);
}
