import { jsonLines } from "../read";
import type { Call } from "../traces";
import type { Writer } from "./writer";

/** LangSmith's `wrap_anthropic`, 0.11. */

function outputsOf({ type, usage, content, ...fields }) {
  const calls = content.filter((block) => block.type === "tool_use");
  const read = usage.cache_read_input_tokens ?? 0;
  const usage_metadata = {
    input_tokens: usage.input_tokens + read,
    output_tokens: usage.output_tokens,
    input_token_details: read ? { cache_read: read } : undefined,
  };
  if (calls.length === 0) return { ...fields, content, usage_metadata };
  return {
    ...fields,
    content: content.map((block) => block.text ?? "").join("") || null,
    usage_metadata,
    tool_calls: calls.map(({ id, name, input }) => ({
      id,
      type: "function",
      function: { name, arguments: JSON.stringify(input) },
    })),
  };
}

export function langsmithRunInPython({ time, body: { system, ...body }, reply, error }: Call) {
  return {
    run_type: "llm",
    start_time: time,
    extra: { metadata: { ls_provider: "anthropic", ls_model_name: body.model }, runtime: { runtime: "python" } },
    inputs: { ...body, messages: [...(system ? [{ role: "system", content: system }] : []), ...body.messages] },
    outputs: reply && outputsOf(reply),
    error:
      error && `BadRequestError("Error code: 400 - {'error': {'message': '${error}'}}")\n\nTraceback (most recent call last):`,
  };
}

export const writeLangsmith = (calls: Call[]) => jsonLines(calls.map(langsmithRunInPython));

export const LANGSMITH_WRITERS: Writer[] = [{ format: "langsmith", shape: "Python", write: writeLangsmith }];
