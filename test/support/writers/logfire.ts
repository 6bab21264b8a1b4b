import { jsonLines } from "../read";
import { blocksOf, type Call, otlp, PYTHON_RESOURCE, type TestSpan } from "../traces";
import { countInputTokens, withSdkError } from "./python-call";
import type { Writer } from "./writer";

const json = JSON.stringify;
const listTexts = (content) => blocksOf(content).flatMap(({ type, text }) => (type === "text" ? text : []));

const toParts = (content) =>
  blocksOf(content).map(
    (block) =>
      ({
        text: { type: "text", content: block.text },
        image: { type: "blob", modality: "image", content: block.source?.data, media_type: block.source?.media_type },
        tool_use: { type: "tool_call", id: block.id, name: block.name, arguments: block.input },
        tool_result: { type: "tool_call_response", id: block.tool_use_id, response: listTexts(block.content).join(" ") },
      })[block.type] ?? block,
  );

function sketch({ content }) {
  const calls = content.filter(({ type }) => type === "tool_use");
  const tool_calls = calls.map(({ id, name, input }) => ({ id, function: { arguments: json({ input }), name } }));
  return { message: { role: "assistant", content: listTexts(content).at(-1), tool_calls } };
}

export interface LogfireOptions {
  versions?: (1 | "latest")[];
  streamed?: boolean;
  /** False for an SDK or a platform whose `usage` has no `output_tokens_details`. */
  countsThinking?: boolean;
}

/** A streamed call has two spans, and the second starts when the stream has ended. */
export function logfire(
  call: Call,
  { versions = [1], streamed = false, countsThinking = true }: LogfireOptions = {},
): TestSpan[] {
  const { body, reply } = call;
  const { model, messages, system, tools, ...settings } = body;
  const sent = { ...settings, messages, model, stream: streamed || undefined, system, tools };
  const request = {
    request_data: json(versions.includes(1) ? sent : { model }),
    "gen_ai.request.model": model,
    "gen_ai.operation.name": "chat",
    "gen_ai.tool.definitions": json(tools),
    ...(versions.includes("latest") && {
      "gen_ai.input.messages": json(messages.map(({ role, content }) => ({ role, parts: toParts(content) }))),
      "gen_ai.system_instructions": json(toParts(system)),
    }),
    "logfire.span_type": "span",
  };
  const span = { scope: "logfire.anthropic", name: "Message with {request_data[model]!r}", call: withSdkError(call) };
  if (!reply) return [{ ...span, attributes: request }];

  const thinking_tokens = reply.content.some(({ type }) => type.endsWith("thinking")) ? 600 : 0;
  const stop_reason = reply.stop_reason ?? "end_turn";
  const responseData = streamed ? { combined_chunk_content: listTexts(reply.content).join("") } : sketch(reply);
  const output = [{ role: "assistant", parts: toParts(reply.content), finish_reason: stop_reason }];
  const answered = {
    ...request,
    response_data: versions.includes(1) ? json(responseData) : undefined,
    "gen_ai.output.messages": versions.includes("latest") ? json(output) : undefined,
    "gen_ai.usage.input_tokens": countInputTokens(reply.usage),
    "gen_ai.usage.output_tokens": reply.usage.output_tokens,
    "gen_ai.usage.raw": json({ ...reply.usage, output_tokens_details: countsThinking ? { thinking_tokens } : undefined }),
  };
  const ids = { "gen_ai.response.id": reply.id, "gen_ai.response.finish_reasons": json([stop_reason]) };
  if (!streamed) return [{ ...span, attributes: { ...answered, ...ids } }];
  const end = { ...answered, duration: 8, "logfire.span_type": "log" };
  return [
    { ...span, attributes: request },
    { ...span, name: "streaming response", call: { ...call, ms: call.ms + 8000 }, attributes: end },
  ];
}

const SHAPES: Record<string, LogfireOptions> = {
  "version 1": {},
  "version 1, streamed": { streamed: true },
  "version 1, without thinking tokens": { countsThinking: false },
  latest: { versions: ["latest"] },
  "latest, streamed": { versions: ["latest"], streamed: true },
  "both versions": { versions: [1, "latest"] },
};

export const LOGFIRE_WRITERS: Writer[] = Object.entries(SHAPES).map(([shape, options]) => ({
  format: "logfire",
  shape,
  isBlind: options.versions?.includes(1) === false,
  write: (calls) => jsonLines(calls.map((call) => otlp(logfire(call, options), PYTHON_RESOURCE))),
}));
