import { type JsonNode, parseJson } from "@/lib/json/node";
import type { JsonContext } from "@/lib/json/scanner";
import { buildArrayText, buildObjectText } from "@/lib/json/text";
import { rebuildErrorResponse } from "../api/failure";
import { readTime } from "../api/times";
import type { HttpCall } from "../call";
import { buildUsage } from "../translations/rebuilt";
import type { Format } from "./format";
import { readHttpCall } from "./http-call";

/** A call with request options is logged as a list of arguments, of which the first is the body. */
function readInputs(run: JsonNode): JsonNode {
  const inputs = run.get("inputs").unquoted();
  return inputs.get("args").first().or(inputs);
}

/**
 * LangSmith's wrapper moves the system prompt to the front of `messages`, with its blocks joined into one text. This moves it
 * back.
 */
function readRequest(inputs: JsonNode, json: JsonContext): JsonNode {
  const first = inputs.get("messages").first();
  const wasMoved = first.get("role").string() === "system" && !inputs.has("system") && !first.has("output_config");
  if (!wasMoved) return inputs;
  const messages = inputs.get("messages").items().slice(1);
  const members = inputs.memberTexts().set("system", first.get("content").text());
  members.set("messages", buildArrayText(messages.map((message) => message.text())));
  return parseJson(buildObjectText(members), json);
}

function buildUsageText(metadata: JsonNode): string | undefined {
  const readDetail = (...keys: string[]): number =>
    metadata
      .get("input_token_details")
      .any(...keys)
      .number() ?? 0;
  const writtenForHour = readDetail("ephemeral_1hr_input_tokens", "ephemeral_1h_input_tokens");
  const written = Math.max(readDetail("cache_creation"), readDetail("ephemeral_5m_input_tokens") + writtenForHour);
  const prompt = metadata.get("input_tokens").number();
  const output = metadata.get("output_tokens").number();
  return JSON.stringify(buildUsage({ prompt, output, read: readDetail("cache_read"), written, writtenForHour }));
}

function readResponse(run: JsonNode, streamed: boolean, json: JsonContext): Pick<HttpCall, "response" | "caveats"> {
  const error = run.get("error").string();
  if (error) return { response: rebuildErrorResponse(error, null, json) };
  const outputs = run.get("outputs").unquoted();
  const reply = outputs.get("content").isArray ? outputs : outputs.any("message", "outputs", "output");
  if (!reply.get("content").isArray) return { response: null };
  const members = reply.memberTexts().set("type", '"message"').set("usage_metadata", undefined);
  members.set(
    "usage",
    reply.get("usage").text() ?? buildUsageText(reply.get("usage_metadata").or(outputs.get("usage_metadata"))),
  );
  // From a stream, the wrapper assembles only text and the input of the client's own tools.
  return {
    response: { status: 200, body: parseJson(buildObjectText(members), json) },
    caveats: streamed ? ["sketched_reply"] : [],
  };
}

/** The LangSmith runs that `wrapAnthropic` writes. */
export const langsmith: Format = {
  id: "langsmith",
  name: "LangSmith runs",
  cannotProve: [
    "LangSmith logs a call's arguments and joins the blocks of the system prompt into one text, so an edit by a gateway, or a change in how the prompt is split into blocks, cannot be seen.",
  ],
  recognises({ node }) {
    const inputs = readInputs(node);
    return (
      node.get("run_type").string() === "llm" && inputs.has("model", "max_tokens") && inputs.get("messages").first().has("role")
    );
  },
  open: (reading) => ({
    read(found) {
      const { node } = found;
      const { json } = reading.collector;
      const reply = node.get("outputs").unquoted().get("content").items();
      const hasEmptySignature = reply.some((block) => block.get("signature").string() === "");
      const call = {
        format: langsmith.id,
        body: readRequest(readInputs(node), json),
        startedAt: readTime(node.get("start_time")),
        sessionHint: node.get("extra", "metadata").any("thread_id", "session_id", "conversation_id").string(),
        repeat: 0,
        ...readResponse(node, hasEmptySignature || readInputs(node).get("stream").text() === "true", json),
      };
      readHttpCall(found, call, reading);
    },
  }),
};
