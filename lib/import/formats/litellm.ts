import { ABSENT, type JsonNode, parseJson } from "@/lib/json/node";
import type { JsonContext } from "@/lib/json/scanner";
import { buildArrayText, buildObjectText } from "@/lib/json/text";
import { CHAT_SHAPE_FORMAT } from "@/lib/log/format-traits";
import { mayBeClaude } from "@/lib/model/api-route";
import { translateChatUsage } from "../api/chat-reply";
import { readHeaders } from "../api/headers";
import { readTime } from "../api/times";
import type { HttpCall, ParsedRequest, RawResponse } from "../call";
import { hasMessagesApiFields, isChatRequest, opensWithSystemPrompt } from "../translations/chat";
import { isChatCallToClaude } from "./chat-call";
import type { Format, LocatedRecord, Reading } from "./format";
import { readHttpCall } from "./http-call";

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

/** Nothing but the token counts is kept of a reply in OpenAI's shape to a Messages API call, because it has lost the order of its blocks. */
function keepUsageOnly(reply: JsonNode, json: JsonContext): JsonNode {
  const usage = translateChatUsage(reply.get("usage"));
  return usage === undefined ? ABSENT : parseJson(buildObjectText({ usage }), json);
}

function readResponse(row: JsonNode): RawResponse {
  const error = row.get("error_information").or(row.get("metadata").unquoted().get("error_information"));
  if (row.get("status").string() === "failure") {
    const status = Number(error.get("error_code").string() || error.get("error_code").number()) || 500;
    return { status, body: row.get("error_str").or(error.get("error_message")), id: row.any("request_id", "id").string() };
  }
  return { status: 200, body: row.get("response").unquoted(), id: row.any("request_id", "id").string() };
}

const isRedacted = (body: JsonNode): boolean => body.get("messages").first().get("content").string() === "redacted-by-litellm";

function readMessagesRow(found: LocatedRecord, { collector }: Reading): void {
  const row = found.node;
  const request = readRequest(row, collector.json);
  if (!request.body.exists || isRedacted(request.body)) {
    collector.passOverCall(found, "litellmBodyless", row.text() ?? "");
    return;
  }
  const draft = collector.addRequest(found, { ...request, ...readRowFacts(row), format: litellm.id });
  const response = readResponse(row);
  const reply = row.get("response").unquoted();
  if (response.status === 200 && !reply.get("content").isArray) response.body = keepUsageOnly(reply, collector.json);
  draft.answer = collector.storeResponse(response);
}

function readRowFacts(row: JsonNode): Pick<ParsedRequest, "headers" | "startedAt"> {
  const headers = readHeaders(row.get("proxy_server_request").unquoted().get("headers"));
  return { headers, startedAt: readTime(row.get("startTime")) };
}

/** The proxy's own copy of the body, or else the messages with the settings that LiteLLM logs beside them. */
function readChatBody(row: JsonNode, json: JsonContext): JsonNode {
  const logged = row.get("proxy_server_request").unquoted();
  const sent = logged.get("body").or(logged);
  const isSent = sent.get("messages").isArray;
  const members = (isSent ? sent : row.get("model_parameters").unquoted()).memberTexts();
  if (!isSent) members.set("messages", row.get("messages").unquoted().text());
  if (row.get("model").string()) members.set("model", row.get("model").text());
  return parseJson(buildObjectText(members), json);
}

function readChatRow(found: LocatedRecord, reading: Reading): void {
  const { collector } = reading;
  const row = found.node;
  const body = readChatBody(row, collector.json);
  const call: HttpCall = {
    ...readRowFacts(row),
    format: CHAT_SHAPE_FORMAT,
    body,
    // LiteLLM logs a stream as its `stream_chunk_builder` joins it, which leaves out a thinking block whose text is empty.
    caveats: body.get("stream").or(row.get("stream")).text() === "true" ? ["sketched_reply"] : [],
    response: readResponse(row),
  };
  if (body.get("messages").first().exists && !isRedacted(body)) readHttpCall(found, call, reading);
  else if (isChatCallToClaude(call, body, null, collector)) collector.passOverCall(found, "litellmBodyless", row.text() ?? "");
  else collector.passOver(found, "openai");
}

/** The proxy's spend log gives a failed call no call type, so its body must show the route. */
function inferCallType(row: JsonNode, json: JsonContext): string {
  const logged = row.get("call_type").string() ?? "";
  if (logged !== "" || row.get("status").string() !== "failure") return logged;
  const body = readChatBody(row, json);
  if (hasMessagesApiFields(body)) return "anthropic_messages";
  const isChat = isChatRequest(body) || opensWithSystemPrompt(body);
  return isChat || !mayBeClaude(row.get("model").string() ?? "") ? "acompletion" : "anthropic_messages";
}

function readRow(found: LocatedRecord, reading: Reading): void {
  const { collector } = reading;
  const row = found.node;
  const callType = inferCallType(row, collector.json);
  if (callType === "anthropic_messages") readMessagesRow(found, reading);
  else if (/^a?completion$/.test(callType)) readChatRow(found, reading);
  else if (!/completion|responses/.test(callType)) collector.passOver(found, null);
  else if (!mayBeClaude(row.get("model").string() ?? "")) collector.passOver(found, "openai");
  else if (callType.includes("responses")) collector.passOverAndExplainCall(found, "responsesApi", row.text() ?? "");
  else collector.passOverCall(found, null, row.text() ?? "");
}

/** LiteLLM's spend logs and logging payloads, of calls to its `/v1/messages` and `/chat/completions` routes. */
export const litellm: Format = {
  id: "litellm",
  name: "LiteLLM",
  cannotProve: [
    "LiteLLM logs a request before it translates it, so an edit by the gateway cannot be seen. It also leaves out input_transformations, and may cut long text.",
    "Where LiteLLM logs a reply in OpenAI's shape, only its token counts are used, so a change made before the reply was first sent back cannot be seen.",
  ],
  recognises: ({ node }) => node.has("call_type") && (node.has("startTime") || node.has("spend")),
  open: (reading) => ({ read: (found) => readRow(found, reading) }),
};
