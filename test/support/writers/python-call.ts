import type { Call, TestSpan } from "../traces";

/** What the writers of Python's GenAI spans share. */

/** The error's body as Python prints a dictionary. */
export const printErrorBody = ({ error, n }: Call) =>
  `{'type': 'error', 'error': {'type': 'invalid_request_error', 'message': '${error}'}, 'request_id': 'req_011CRefused${n}'}`;

export const getErrorStatus = ({ error }: Call) => (error === "Overloaded" ? 529 : 400);

/** The call with its error in the words of Anthropic's Python SDK. */
export const withSdkError = (call: Call): Call =>
  call.error ? { ...call, error: `Error code: ${getErrorStatus(call)} - ${printErrorBody(call)}` } : call;

export const countInputTokens = ({ input_tokens, cache_read_input_tokens = 0, cache_creation_input_tokens = 0 }) =>
  input_tokens + cache_read_input_tokens + cache_creation_input_tokens;

export const replyAttributes = ({ reply }: Call) =>
  reply && {
    "gen_ai.response.model": reply.model,
    "gen_ai.response.id": reply.id,
    "gen_ai.response.finish_reasons": reply.stop_reason && [reply.stop_reason],
    "gen_ai.usage.input_tokens": countInputTokens(reply.usage),
    "gen_ai.usage.output_tokens": reply.usage.output_tokens,
    "gen_ai.usage.cache_read.input_tokens": reply.usage.cache_read_input_tokens,
    "gen_ai.usage.cache_creation.input_tokens": reply.usage.cache_creation_input_tokens,
  };

/** Python's SDK keeps the newest attributes. */
export function limitCount(span: TestSpan, limit: number): TestSpan {
  const entries = Object.entries(span.attributes).filter(([, value]) => value !== undefined);
  return { ...span, attributes: Object.fromEntries(entries.slice(-limit)), dropped: Math.max(0, entries.length - limit) };
}

export function limitLength(span: TestSpan, limit: number): TestSpan {
  const cut = (value) => (typeof value === "string" ? value.slice(0, limit) : value);
  return { ...span, attributes: Object.fromEntries(Object.entries(span.attributes).map(([key, value]) => [key, cut(value)])) };
}
