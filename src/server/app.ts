import { createReadStream } from 'node:fs';
import { Readable } from 'node:stream';
import { type Context, Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { HTTPException } from 'hono/http-exception';
import { secureHeaders } from 'hono/secure-headers';
import { type SSEStreamingApi, streamSSE } from 'hono/streaming';
import { Chronicle } from '../engine/board/chronicle.ts';
import { changesOf, dossierOf, linesReader, productOf } from '../engine/board/dossier.ts';
import { boardOf } from '../engine/board/index.ts';
import { machineReader, openAnywhere, projectNamed } from '../engine/board/machine.ts';
import { PlanError, RefusalError } from '../engine/errors.ts';
import type { Run } from '../engine/run/index.ts';
import { actions } from './actions.ts';
import { ownPagesOnly, requireToken } from './guard.ts';
import { page } from './page.ts';
import { streamBoard, streamLog } from './streams.ts';

const RUN = '/api/runs/:project/:run';
const LARGEST_BODY = 4 << 20;

const open = ({ req }: Context) => openAnywhere(req.param('project') ?? '', req.param('run') ?? '');
const taskIn = (run: Run, { req }: Context) => run.task(req.query('task') ?? '');

/** Gives the handler the run of its route, as it was at the transaction `?at=` if that is given. */
const withRun = (handle: (run: Run, context: Context) => Promise<Response> | Response) => async (context: Context) => {
  const at = context.req.method === 'GET' ? context.req.query('at') : undefined;
  if (at !== undefined && !/^[1-9]\d*$/.test(at))
    throw new RefusalError('`at` is the number of a transaction, from 1.');
  const run = open(context);
  try {
    return await handle(at ? run.asOf(Number(at)) : run, context);
  } finally {
    run.journal.close();
  }
};

const streaming =
  (feed: (stream: SSEStreamingApi, run: Run, context: Context) => Promise<void>) => (context: Context) => {
    const run = open(context);
    return streamSSE(context, (stream) =>
      feed(stream, run, context)
        .catch(({ message }: Error) => stream.writeSSE({ event: 'problem', data: JSON.stringify({ error: message }) }))
        .finally(() => run.journal.close()),
    );
  };

export function newApp(token: string): Hono {
  const app = new Hono();
  const html = page();
  const machine = machineReader();

  app.use(ownPagesOnly, secureHeaders({ strictTransportSecurity: false, xFrameOptions: 'DENY' }));
  app.get('/', (context) => context.html(html));
  app.use('/api/*', requireToken(token), bodyLimit({ maxSize: LARGEST_BODY }), async (context, next) => {
    await next();
    context.header('cache-control', 'no-store');
  });

  app.get('/api/runs', (context) => context.json(machine()));
  app.get(
    RUN,
    withRun((run, context) => context.json(boardOf(new Chronicle(run)))),
  );
  app.get(
    `${RUN}/task`,
    withRun(async (run, context) => context.json(await dossierOf(new Chronicle(run), taskIn(run, context)))),
  );
  app.get(
    `${RUN}/log`,
    withRun((run, context) => context.json({ lines: linesReader(run, taskIn(run, context))() })),
  );
  app.get(
    `${RUN}/diff`,
    withRun(async (run, context) => {
      const nodes = (context.req.queries('task') ?? []).map((id) => run.task(id));
      return context.json({ diff: await changesOf(run, nodes) });
    }),
  );
  app.get(
    `${RUN}/product`,
    withRun((run, context) => {
      const file = productOf(run, taskIn(run, context), Number(context.req.query('index')));
      if (!file)
        throw new RefusalError("The task has no such file in the run's own folder. Its result lists its products.");
      const headers = { 'content-type': 'application/octet-stream', 'content-disposition': 'attachment' };
      return context.body(Readable.toWeb(createReadStream(file)) as ReadableStream, { headers });
    }),
  );
  app.get(
    `${RUN}/live`,
    streaming((stream, run, { req }) => streamBoard(stream, projectNamed(req.param('project') ?? ''), run)),
  );
  app.get(
    `${RUN}/log/live`,
    streaming((stream, run, { req }) => streamLog(stream, run, req.query('task') ?? '')),
  );

  for (const [name, act] of Object.entries(actions)) {
    app.post(
      `${RUN}/${name}`,
      withRun(async (run, context) => {
        const body = await context.req.json().catch(() => Promise.reject(new RefusalError('The body has to be JSON.')));
        return context.json(await act(run, body));
      }),
    );
  }

  app.notFound((context) => context.json({ error: 'There is no such route. docs/dashboard.md lists them.' }, 404));
  app.onError((error, context) => {
    if (error instanceof HTTPException) return error.getResponse();
    return context.json(
      { error: error.message },
      error instanceof RefusalError || error instanceof PlanError ? 400 : 500,
    );
  });
  return app;
}
