import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { makeWorld } from '../support/world.ts';

test('a traced run is one trace across a resume, with a span for each attempt and check', async () => {
  const spans = [];
  const collector = createServer(async (request, response) => {
    const { resourceSpans } = await json(request);
    spans.push(...resourceSpans.flatMap(({ scopeSpans }) => scopeSpans.flatMap((scope) => scope.spans)));
    response.end('{}');
  });
  await once(collector.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => collector.close());
  const tasks = { a: { run: 'test $SLIPWAY_ATTEMPT = 2 && touch a' } };
  const world = makeWorld({ 'plan.json': JSON.stringify({ check: 'true', tasks }) });
  world.env.OTEL_EXPORTER_OTLP_ENDPOINT = `http://127.0.0.1:${collector.address().port}`;
  await world.slipway('run', 'plan.json', '--trace');
  expect((await world.slipway('resume', '--retry')).code).toBe(0);

  const endingOf = ({ attributes }) => attributes.find(({ key }) => key === 'slipway.ending')?.value.stringValue;
  expect(spans.map((span) => [span.name, endingOf(span), span.status.code])).toEqual([
    ['check', 'merged', 0],
    ['attempt a', 'failed', 2],
    ['run plan', undefined, 0],
    ['attempt a', 'succeeded', 0],
    ['check', 'merged', 0],
    ['run plan', undefined, 0],
  ]);
  expect(new Set(spans.map(({ traceId }) => traceId)).size).toBe(1);
  expect(spans[1].parentSpanId).toBe(spans[2].spanId);
});
