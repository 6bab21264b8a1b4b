import { computeHash } from "@/lib/base/hash";
import { type ApiErrorKind, explainApiError } from "@/lib/model/api-error";
import type { UnreadableCall } from "../formats/format";
import type { SpanPlace } from "./call-places";
import type { TraceSpan } from "./span";

/**
 * Notices a refused call that has no span of its own.
 *
 * Problem: Python's tracers start the span of `messages.stream()` only once the stream is open, so a 400 leaves none. The trace
 * then holds only the calls that succeeded, and would read as healthy. But the exception goes on to fail the program's own spans.
 *
 * So a span that failed with the API's words about thinking is a suspect, as in `call-places.ts`. Only a failed call of the same
 * trace clears it, and not the successful calls within it.
 */

export const UNTRACED_REFUSAL: UnreadableCall = {
  problem:
    "A span failed with the API's 400 about thinking, but the refused call has no span of its own, as with `messages.stream()` in Python. Log the calls with `prefixscope record` or Python's `capture()`.",
};

const ERRORS_ABOUT_THINKING: ApiErrorKind[] = [
  "prefix_mismatch",
  "signature_invalid",
  "signature_missing",
  "thinking_modified",
  "thinking_text_missing",
  "thinking_expected",
  "summary_modified",
];

export function failedOverThinking(span: TraceSpan): boolean {
  return span.failed && ERRORS_ABOUT_THINKING.includes(explainApiError(span.errorText.slice(0, 20_000)).kind);
}

/** A trace's failures have a place of their own, which covers all times, since a program can log an error long after the call. */
export function toFailurePlace({ trace }: SpanPlace): SpanPlace {
  return { trace: computeHash(`${trace} failed`), from: 0, to: Number.MAX_SAFE_INTEGER };
}
