import { hash } from 'node:crypto';
import { ROOT_CONTEXT, SpanStatusCode, trace } from '@opentelemetry/api';
import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-http';
import { defaultResource, detectResources, envDetector, resourceFromAttributes } from '@opentelemetry/resources';
import { BatchSpanProcessor, RandomIdGenerator, TracerProvider } from '@opentelemetry/sdk-trace';
import type { Effect } from '../../core/effects.ts';
import type { Input } from '../../core/events.ts';
import { ROOT } from '../../core/graph.ts';
import { actionOf } from '../../plan/subject.ts';
import type { Run } from '../run/index.ts';

export interface Tracer {
  /** Called before the input is committed. */
  ended(effect: Effect, input: Input): void;
  close(): Promise<void>;
}

/** A run is one trace, however often it is resumed. Its spans go where OpenTelemetry's own variables say. */
export function tracerFor(run: Run): Tracer {
  const { id, createdAt } = run.record;
  const digest = hash('sha256', `${run.layout.folder} ${createdAt}`);
  const random = new RandomIdGenerator();
  const provider = new TracerProvider({
    resource: defaultResource()
      .merge(resourceFromAttributes({ 'service.name': 'slipway' }))
      .merge(detectResources({ detectors: [envDetector] })),
    idGenerator: { generateTraceId: () => digest.slice(0, 32), generateSpanId: () => random.generateSpanId() },
    spanProcessors: [new BatchSpanProcessor({ exporter: new OTLPTraceExporter() })],
  });
  const tracer = provider.getTracer('slipway');
  const whole = tracer.startSpan(`run ${id}`, { attributes: { 'slipway.run': id } });
  const inside = trace.setSpan(ROOT_CONTEXT, whole);

  const record = (name: string, startTime: number | undefined, isBad: boolean, facts: Record<string, unknown>) => {
    const named = Object.entries({ run: id, ...facts }).flatMap(([key, value]) =>
      value == null ? [] : [[`slipway.${key}`, value]],
    );
    const span = tracer.startSpan(name, { startTime, attributes: Object.fromEntries(named) }, inside);
    span.setStatus({ code: isBad ? SpanStatusCode.ERROR : SpanStatusCode.UNSET }).end(Date.now());
  };
  return {
    ended(effect, input) {
      if (effect.type === 'attempt' && input.type === 'attemptEnded') {
        const action = actionOf(effect.node);
        const { type, usage } = input.ending;
        record(`attempt ${input.id}`, effect.node.attemptAt, ['failed', 'blocked', 'died'].includes(type), {
          task: input.id,
          attempt: input.attempt,
          ending: type,
          agent: action && 'agent' in action ? action.agent : undefined,
          input_tokens: usage?.inputTokens,
          output_tokens: usage?.outputTokens,
          usd: usage?.usd,
        });
      }
      if (effect.type === 'batch' && input.type === 'batchEnded') {
        const { members, checked, at } = effect.batch;
        const ending = input.result.type === 'merged' && input.result.red ? 'red' : input.result.type;
        const tasks = members.map(({ spec }) => spec.id);
        record(checked && run.record.check ? 'check' : 'merge', at, !['merged', 'interrupted'].includes(ending), {
          tasks,
          ending,
        });
      }
    },
    async close() {
      whole.setAttribute('slipway.status', run.state.nodes.get(ROOT)?.status ?? '').end();
      // A collector that is away costs the run nothing but its spans.
      await provider.shutdown().catch(() => {});
    },
  };
}
