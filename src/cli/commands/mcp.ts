import { serveRuns } from '../../mcp/run-server.ts';
import { validatorOf } from '../options.ts';

export const mcp = (): Promise<void> => serveRuns(process.cwd(), validatorOf({}));
