import { ABSENT, type JsonNode, parseJson } from "@/lib/json/node";
import type { JsonContext } from "@/lib/json/scanner";
import { buildArrayText, buildObjectText } from "@/lib/json/text";
import { mayBeClaude } from "@/lib/model/api-route";
import { readHeaders } from "../api/headers";
import { readTime } from "../api/times";
import type { ParsedRequest, RawResponse } from "../call";
import type { Format } from "./format";

/** The fields that LiteLLM adds to a body. They include the caller's API key and headers, so they are never stored. */
const PROXY_FIELDS =
  /^(?:litellm_\w+|metadata|proxy_server_request|secret_fields|provider_specific_header|user|user_api_key\w*)$/;

type Request = Pick<ParsedRequest, "body" | "unlogged">;

/**
 * The body's members without the proxy's. The body can name a model by the proxy's alias, so the row's real model replaces it.
 */
function readApiMembers(body: JsonNode, row: JsonNode): Map<string, string | undefined> {
  const members = new Map([...body.memberTexts()].filter(([key]) => !PROXY_FIELDS.test(key)));
  return row.get("model").string() ? members.set("model", row.get("model").text()) : members;
}

/**
 * Rebuilds a request from LiteLLM's standard logging payload, which moves a string `system` into the messages and omits a list.
 */
function rebuildFromPayload(row: JsonNode, json: JsonContext): Request {
  const members = readApiMembers(row.get("model_parameters").unquoted(), row);
  const messages = row.get("messages").unquoted().items();
  const first = messages[0] ?? ABSENT;
  if (first.get("role").string() === "system" && first.get("content").isString) {
    members.set("system", first.get("content").text());
    messages.shift();
  }
  if (messages.length === 0) return { body: ABSENT };
  members.set("messages", buildArrayText(messages.map((message) => message.text())));
  return { body: parseJson(buildObjectText(members), json), unlogged: members.has("system") ? [] : ["system"] };
}

function readRequest(row: JsonNode, json: JsonContext): Request {
  const logged = row.get("proxy_server_request").unquoted();
  const body = logged.get("body").or(logged);
  return body.get("messages").isArray
    ? { body: parseJson(buildObjectText(readApiMembers(body, row)), json) }
    : rebuildFromPayload(row, json);
}

/**
 * Converts usage in OpenAI's shape, where `prompt_tokens` includes cached tokens. Nothing else is kept of such a reply, because
 * it has lost the order of its blocks.
 */
function convertOpenAiUsage(usage: JsonNode, json: JsonContext): JsonNode {
  const prompt = usage.get("prompt_tokens").number();
  const output = usage.get("completion_tokens").number();
  if (prompt === null || output === null) return ABSENT;
  const details = usage.get("prompt_tokens_details");
  const read = usage.get("cache_read_input_tokens").or(details.get("cached_tokens")).number() ?? 0;
  const written = usage.get("cache_creation_input_tokens").or(details.get("cache_creation_tokens")).number() ?? 0;
  const counts = buildObjectText({
    input_tokens: String(prompt - read - written),
    cache_read_input_tokens: String(read),
    cache_creation_input_tokens: String(written),
    cache_creation: details.get("cache_creation_token_details").text(),
    output_tokens: String(output),
    inference_geo: usage.get("inference_geo").text(),
    speed: usage.get("speed").text(),
  });
  return parseJson(buildObjectText({ usage: counts }), json);
}

function readResponse(row: JsonNode, json: JsonContext): RawResponse {
  const error = row.get("error_information").or(row.get("metadata").unquoted().get("error_information"));
  if (row.get("status").string() === "failure") {
    const status = Number(error.get("error_code").string() || error.get("error_code").number()) || 500;
    return { status, body: row.get("error_str").or(error.get("error_message")), id: row.any("request_id", "id").string() };
  }
  const body = row.get("response").unquoted();
  const kept = body.get("content").isArray ? body : convertOpenAiUsage(body.get("usage"), json);
  return { status: 200, body: kept, id: row.any("request_id", "id").string() };
}

/** The LiteLLM proxy's spend logs and logging payloads. Only calls to its `/v1/messages` route can be read. */
export const litellm: Format = {
  id: "litellm",
  name: "LiteLLM",
  cannotProve: [
    "LiteLLM logs a request before it translates it, so an edit by the gateway cannot be seen. It also leaves out input_transformations, and may cut long text.",
    "Where LiteLLM logs a reply in OpenAI's shape, only its token counts are used, so a change made before the reply was first sent back cannot be seen.",
  ],
  recognises: ({ node }) => node.has("call_type") && (node.has("startTime") || node.has("spend")),
  open: ({ collector }) => ({
    read(found) {
      const row = found.node;
      const callType = row.get("call_type").string() ?? "";
      const lookalike = /completion|responses/.test(callType) ? "openai" : null;
      if (lookalike && mayBeClaude(row.get("model").string() ?? ""))
        return collector.passOverCall(found, lookalike, row.text() ?? "");
      if (callType !== "anthropic_messages") return collector.passOver(found, lookalike);
      const request = readRequest(row, collector.json);
      const isMasked = request.body.get("messages").first().get("content").string() === "redacted-by-litellm";
      if (!request.body.exists || isMasked) return collector.passOverCall(found, "litellmBodyless", row.text() ?? "");
      const headers = readHeaders(row.get("proxy_server_request").unquoted().get("headers"));
      const draft = collector.addRequest(found, {
        ...request,
        format: litellm.id,
        headers,
        startedAt: readTime(row.get("startTime")),
      });
      draft.answer = collector.storeResponse(readResponse(row, collector.json));
    },
  }),
};
