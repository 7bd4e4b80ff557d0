import { type Caller, toolsOf } from '../engine/toolbox/caller.ts';
import { callTool, replyText, TOOLS } from '../engine/toolbox/definitions.ts';
import { asReply, newServer, serve } from './serving.ts';

/** Serves the caller's tools on stdin and stdout, until stdin ends. */
export function serveTools(caller: Caller): Promise<void> {
  const server = newServer();
  for (const name of toolsOf(caller.run, caller.node)) {
    const { description, input } = TOOLS[name];
    server.registerTool(name, { description, inputSchema: input }, async (given) =>
      asReply(replyText(await callTool(caller, name, given))),
    );
  }
  return serve(server);
}
