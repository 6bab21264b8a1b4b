import { cleanUrl } from "@/lib/credentials/request-head";
import type { JsonNode } from "@/lib/json/node";
import { CHAT_SHAPE_FORMAT } from "@/lib/log/format-traits";
import { mayBeClaude, parseRoute, type Route } from "@/lib/model/api-route";
import { isChatReply } from "../api/chat-reply";
import { isConverseRequest } from "../api/converse";
import { findCredentials } from "../api/secrets";
import type { DraftRequest, HttpCall } from "../call";
import { describeSkippedRecord, looksLikeCallToClaude } from "../lost-records";
import type { SourceLine } from "../source";
import { hasMessagesApiFields, isChatRequest, opensWithSystemPrompt } from "../translations/chat";
import { decodeReplyOfChatCall, isChatCallToClaude, storeChatCall } from "./chat-call";
import type { Reading } from "./format";

const OPENAI_MODEL = /^(?:openai\/)?(?:gpt|o\d|chatgpt)/;

/** Reads a status code in any of its spellings: `200`, `"200 OK"` or `{code: 200}`. */
export function readStatus(response: JsonNode): number | null {
  const status = response.any("status_code", "statusCode", "code", "status");
  return status.get("code").or(status).number() ?? (Number.parseInt(status.string() ?? "", 10) || null);
}

/** Whether a logged response is a chat completion, or a stream of its chunks. */
function hasChatReply({ response }: HttpCall): boolean {
  if (!response || Buffer.isBuffer(response.body)) return false;
  const body = response.body.unquoted();
  return isChatReply(body) || isChatReply(body.first()) || /^data: ?\{.*"choices":/m.test(body.string()?.slice(0, 4096) ?? "");
}

/** Whether the call is in OpenAI's chat shape, and still to be translated. A gateway can use any path. */
function isChatCall(call: HttpCall, route: Route, body: JsonNode): boolean {
  // A call that states its endpoint is from an export or a tracer, and in the Messages API's shape unless its reply is not.
  if (call.endpoint) return hasChatReply(call) && !hasMessagesApiFields(body);
  if (route.kind !== "unknown") return route.kind === "openai";
  if (!body.get("messages").isArray) return false;
  if (call.format === CHAT_SHAPE_FORMAT) return true;
  if (hasMessagesApiFields(body)) return false;
  if (hasChatReply(call) || isChatRequest(body)) return true;
  const hasReply = Boolean(call.response && (Buffer.isBuffer(call.response.body) || call.response.body.has("content")));
  return !hasReply && !call.headers?.has("anthropic-version") && opensWithSystemPrompt(body);
}

/** Whether the call is to OpenAI's Responses API, whose conversation is in `input`. */
function isResponsesCall({ url, endpoint }: HttpCall, body: JsonNode): boolean {
  if (endpoint || body.has("messages")) return false;
  return url ? /\/responses\/?$/.test(cleanUrl(url)) : body.has("model", "input");
}

/** Whether a body in the Messages API's shape went to Claude, for when the URL does not decide. */
function isToClaude(body: JsonNode, call: HttpCall): boolean {
  if (!body.get("messages").isArray) return false;
  const model = body.any("model", "modelId").string() ?? call.model;
  if (model && mayBeClaude(model)) return true;
  if (model && OPENAI_MODEL.test(model)) return false;
  if (isConverseRequest(body)) return !model;
  if (body.any("anthropic_version", "max_tokens", "thinking", "system").exists) return true;
  return !model && body.get("messages").first().has("role", "content");
}

/** Bedrock's token-counting request wraps the body that it counts. Any other body is returned unchanged. */
function unwrapCountedBody(body: JsonNode, { collector }: Reading): JsonNode {
  const encoded = body.get("input", "invokeModel", "body").string();
  return encoded === null ? body.get("input", "converse").or(body) : collector.decodeRequestBody(Buffer.from(encoded, "base64"));
}

/** Skips a call, and records a gap if it seems to be to Claude. Skipping another vendor's call loses nothing. */
function passOverUnknown(where: SourceLine, body: JsonNode, { collector }: Reading): null {
  const text = body.text() ?? "";
  if (looksLikeCallToClaude(text)) collector.passOverCall(where, null, text);
  else collector.passOver(where, OPENAI_MODEL.test(body.get("model").string() ?? "") ? "openai" : null);
  return null;
}

function storeCall(where: SourceLine, call: HttpCall, body: JsonNode, { collector }: Reading): DraftRequest {
  // A Converse request is stored in the Messages API's shape, so its URL is the only remaining sign that it used Converse.
  const url = call.url ?? (isConverseRequest(body) ? "/converse" : null);
  const draft = collector.addRequest(where, { ...call, url, body });
  draft.answer = call.response && collector.storeResponse({ credentials: findCredentials(call, body), ...call.response });
  return draft;
}

/**
 * The common path for every format that logs HTTP calls. Imports the call if it is to Claude, skips it if it is other traffic,
 * and reports a problem if it is to Claude but unreadable. Returns the draft, or null for a batch or a skipped call.
 *
 * A body in OpenAI's chat shape is translated, and gets that format. A reader that knows the shape passes `CHAT_SHAPE_FORMAT` and no
 * `endpoint`.
 */
export function readHttpCall(where: SourceLine, call: HttpCall, reading: Reading): DraftRequest | null {
  const { collector, batches } = reading;
  // An export states the endpoint, and each of its lines is a single request even if the URL is a batch's.
  const route = call.endpoint ? ({ kind: "messages", model: null } as const) : parseRoute(call.url ?? null);
  const passOver = (lookalike: "openai" | null): null => {
    collector.passOver(where, lookalike);
    return null;
  };
  if (route.kind === "batch_results") {
    batches.readResults(where, call);
    return null;
  }
  if (call.method && call.method.toUpperCase() !== "POST") return passOver(null);
  if (route.model && !mayBeClaude(route.model)) return passOver(null);

  const body = unwrapCountedBody(collector.decodeRequestBody(call.body), reading);
  if (route.kind === "batch") {
    batches.readCreation(where, call, body);
    return null;
  }
  const isChat = isChatCall(call, route, body);
  const isResponses = isResponsesCall(call, body);
  const chatReply = isChat || isResponses ? decodeReplyOfChatCall(call, collector) : null;
  if ((isChat || isResponses) && !isChatCallToClaude(call, body, chatReply, collector)) return passOver("openai");
  if (isResponses) {
    collector.passOverAndExplainCall(where, "responsesApi", body.text() ?? "");
    return null;
  }
  if (route.kind === "unknown" && !isChat) {
    if (!isToClaude(body, call)) return passOverUnknown(where, body, reading);
  } else if (!body.get("messages").isArray) {
    // Bedrock serves the old Text Completions API at the same URL.
    if (body.has("prompt")) return passOver(null);
    const fault = body.isObject ? "has no list of messages" : "is missing, cut off or not JSON";
    collector.addProblem(where, `The body of this request ${fault}. It was skipped.`, {
      ...describeSkippedRecord(body.text() ?? ""),
      sessionId: call.sessionHint,
    });
    return null;
  }
  if (/^\[\w+\]$/.test(body.get("messages").first().string() ?? "")) {
    // Node's `util.inspect` and some tracers write "[Object]" for deeply nested values.
    collector.addProblem(where, "This request has placeholders such as [Object] instead of its messages. It was skipped.", {
      reason: "record_skipped",
      sessionId: call.sessionHint,
    });
    return null;
  }
  const draft = isChat
    ? storeChatCall(where, call, { body, reply: chatReply }, collector)
    : storeCall(where, call, body, reading);
  if (draft.answer?.unreadable)
    collector.addProblem(where, "The response to this request is cut off or is not valid JSON. Only the request was read.", {
      reason: "record_skipped",
      beside: [draft],
    });
  return draft;
}
