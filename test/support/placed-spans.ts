import { otlp, type TestSpan } from "./traces";

/** A span in the trace `trace`, from and to these seconds. */
export type PlacedSpan = [span: TestSpan, trace: number, from: number, to: number];

const toNanos = (second: number) => `${1_790_000_000 + second}000000000`;

export function placedOtlp(placed: PlacedSpan[], service = "checkout") {
  const batch = otlp(
    placed.map(([span]) => span),
    { "service.name": service },
  );
  for (const [index, [, trace, from, to]] of placed.entries())
    Object.assign(batch.resourceSpans[0].scopeSpans[index].spans[0], {
      traceId: String(trace).padStart(32, "0"),
      startTimeUnixNano: toNanos(from),
      endTimeUnixNano: toNanos(to),
    });
  return batch;
}

export const ownSpan = (attributes: object): TestSpan => ({ scope: "app", name: "ask", attributes: { ...attributes } });

/** A program's own span, which names Claude and counts tokens. */
export const OWN_CALL = ownSpan({ model: "claude-fable-5-1", input_tokens: 12 });
