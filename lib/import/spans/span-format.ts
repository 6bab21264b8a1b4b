import type { HttpCall } from "../call";
import type { Lookalike } from "../explanations";
import type { FormatFacts } from "../formats/format";
import type { TraceSpan } from "./span";

/** How one instrumentation writes a model call as a span. */
export interface SpanFormat extends FormatFacts {
  /** Whether the span is one call to a model, as against a step, a tool or a whole run. */
  recognises(span: TraceSpan): boolean;
  /** Whichever names its model and its provider. */
  modelKeys: string[];
  /** The call, or why the span does not hold it. Time, session and tags are the same for all, and are added. */
  read(span: TraceSpan): Omit<HttpCall, "format"> | Lookalike;
}
