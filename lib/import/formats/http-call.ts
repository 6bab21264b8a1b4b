import type { JsonNode } from "@/lib/json/node";
import { mayBeClaude, parseRoute } from "@/lib/model/api-route";
import { isConverseRequest } from "../api/converse";
import { findCredentials } from "../api/secrets";
import type { DraftRequest, HttpCall, RawResponse } from "../call";
import { describeSkippedRecord, looksLikeCallToClaude } from "../lost-records";
import type { SourceLine } from "../source";
import type { Reading } from "./format";

/** Reads a status code in any of its spellings: `200`, `"200 OK"` or `{code: 200}`. */
export function readStatus(response: JsonNode): number | null {
  const status = response.any("status_code", "statusCode", "code", "status");
  return status.get("code").or(status).number() ?? (Number.parseInt(status.string() ?? "", 10) || null);
}

function isOpenAiShaped(body: JsonNode, response: RawResponse | null): boolean {
  if (response && !Buffer.isBuffer(response.body) && response.body.has("choices")) return true;
  if (body.get("tools").first().has("function")) return true;
  if (body.any("max_completion_tokens", "stream_options", "response_format", "reasoning_effort").exists) return true;
  const firstRole = body.get("messages").first().get("role").string();
  if (firstRole !== "system" && firstRole !== "developer") return false;
  // The Messages API has system-role messages too, so a leading one is not proof by itself.
  return body
    .get("messages")
    .items()
    .some((message) => message.any("tool_calls", "tool_call_id").exists);
}

/** Classifies a request by its body, for when the URL does not decide. A gateway can use any path, and any name for a model. */
function classifyTraffic(body: JsonNode, call: HttpCall): "claude" | "openai" | "other" {
  if (!body.get("messages").isArray) return "other";
  if (isOpenAiShaped(body, call.response)) return "openai";
  const model = body.any("model", "modelId").string() ?? call.model;
  if (model && mayBeClaude(model)) return "claude";
  if (model && /^(?:openai\/)?(?:gpt|o\d|chatgpt)/.test(model)) return "openai";
  if (isConverseRequest(body)) return model ? "other" : "claude";
  if (body.any("anthropic_version", "max_tokens", "thinking", "system").exists) return "claude";
  return !model && body.get("messages").first().has("role", "content") ? "claude" : "other";
}

/** Bedrock's token-counting request wraps the body that it counts. Any other body is returned unchanged. */
function unwrapCountedBody(body: JsonNode, { collector }: Reading): JsonNode {
  const encoded = body.get("input", "invokeModel", "body").string();
  return encoded === null ? body.get("input", "converse").or(body) : collector.decodeRequestBody(Buffer.from(encoded, "base64"));
}

/**
 * The common path for every format that logs HTTP calls. Imports the call if it is to Claude, skips it if it is other traffic,
 * and reports a problem if it is to Claude but unreadable. Returns the draft, or null for a batch or a skipped call.
 */
export function readHttpCall(where: SourceLine, call: HttpCall, reading: Reading): DraftRequest | null {
  const { collector, batches } = reading;
  // An export states the endpoint, and each of its lines is a single request even if the URL is a batch's.
  const route = call.endpoint ? ({ kind: "messages", model: null } as const) : parseRoute(call.url ?? null);
  const passOver = (lookalike: "openai" | null): null => {
    collector.passOver(where, lookalike);
    return null;
  };
  /** Skips the call, and records a gap if it seems to be to Claude. Skipping another vendor's call loses nothing. */
  const passOverUnreadable = (body: JsonNode, lookalike: "openai" | null): null => {
    const text = body.text() ?? "";
    if (!looksLikeCallToClaude(text)) return passOver(lookalike);
    collector.passOverCall(where, lookalike, text);
    return null;
  };
  if (route.kind === "batch_results") {
    batches.readResults(where, call);
    return null;
  }
  if (call.method && call.method.toUpperCase() !== "POST") return passOver(null);
  if (route.kind === "openai") return passOverUnreadable(collector.decodeRequestBody(call.body), "openai");
  if (route.model && !mayBeClaude(route.model)) return passOver(null);

  const body = unwrapCountedBody(collector.decodeRequestBody(call.body), reading);
  if (route.kind === "batch") {
    batches.readCreation(where, call, body);
    return null;
  }
  if (route.kind !== "messages" && route.kind !== "count_tokens") {
    const traffic = classifyTraffic(body, call);
    if (traffic !== "claude") return passOverUnreadable(body, traffic === "openai" ? traffic : null);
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
  // A Converse request is stored in the Messages API's shape, so its URL is the only remaining sign that it used Converse.
  const url = call.url ?? (isConverseRequest(body) ? "/converse" : null);
  const draft = collector.addRequest(where, { ...call, url, body });
  draft.answer = call.response && collector.storeResponse({ credentials: findCredentials(call, body), ...call.response });
  if (draft.answer?.unreadable)
    collector.addProblem(where, "The response to this request is cut off or is not valid JSON. Only the request was read.", {
      reason: "record_skipped",
      beside: [draft],
    });
  return draft;
}
