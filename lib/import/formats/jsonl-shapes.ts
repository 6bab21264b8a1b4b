import { ABSENT, type JsonNode } from "@/lib/json/node";
import type { JsonContext } from "@/lib/json/scanner";
import { explainApiError } from "@/lib/model/api-error";
import { isConverseReply } from "../api/converse";
import { failureOf } from "../api/failure";
import { readHeaders } from "../api/headers";
import { readTime } from "../api/times";
import type { HttpCall, RawResponse } from "../call";
import { statusOf } from "./http-call";
import type { PairingKeys } from "./reply-pairing";

/** The near misses of our own format that home-made loggers write. */

const TIME_KEYS = ["timestamp", "started_at", "startedAt", "start_time", "time", "ts", "created_at", "@timestamp"];
const SESSION_KEYS = ["session", "session_id", "sessionId", "conversation_id", "conversationId"];
const LINK_KEYS = ["request_id", "requestId", "call_id", "id"];
const REQUEST_KEYS = ["request", "req", "request_body", "requestBody"];
const RESPONSE_KEYS = ["response", "res", "response_body", "responseBody"];
const BODY_KEYS = ["body", "json", "data", "payload", "params", "kwargs"];
const STREAM_KEYS = ["sse_events", "events", "stream_events", "body_raw", "chunks"];
const URL_KEYS = ["url", "uri", "path", "endpoint"];

const label = (node: JsonNode): string | null => node.string() ?? (node.number() === null ? null : (node.text() ?? null));

function isRequestBody(node: JsonNode): boolean {
  return node.get("messages").isArray;
}

function isResponseBody(node: JsonNode): boolean {
  const type = node.get("type").string();
  if (type === "error") return node.get("error").isObject;
  const isMessage = type === "message" || node.has("role", "stop_reason");
  return (isMessage && node.get("content").isArray) || isConverseReply(node);
}

export function isStreamEvent(node: JsonNode): boolean {
  return /^(?:message_(?:start|delta|stop)|content_block_(?:start|delta|stop)|ping)$/.test(node.get("type").string() ?? "");
}

export function linkOf(record: JsonNode): PairingKeys {
  return { id: label(record.any(...LINK_KEYS)), session: label(record.any(...SESSION_KEYS)) };
}

/** The member of a record that is the request: its body, or an object around the body. */
export function requestOf(record: JsonNode): JsonNode {
  if (isRequestBody(record)) return record;
  const request = record.any(...REQUEST_KEYS);
  if (request.exists) return request;
  return isRequestBody(record.any(...BODY_KEYS).unquoted()) ? record : ABSENT;
}

export function responseOf(record: JsonNode): RawResponse | null {
  const member = record.any(...RESPONSE_KEYS).unquoted();
  const alone = !member.exists && !requestOf(record).exists;
  const response = alone ? record : member;
  const wrapped = response.isObject && !isResponseBody(response);
  const stream = wrapped ? response.any(...STREAM_KEYS) : ABSENT;
  const inner = stream.first().exists || stream.string() ? stream : response.any(...BODY_KEYS);
  const status = (wrapped ? statusOf(response) : null) ?? statusOf(record);
  // An object with nothing but a status and headers has no body. Any other is the body, such as a gateway's error.
  const own = response.isObject && !response.any("error", "message", "choices", "input_tokens").exists ? ABSENT : response;
  const bytes = wrapped && !alone ? response.get("body_base64").string() : null;
  const body = wrapped ? inner.or(own) : response.or(record.get("error"));
  if (
    alone &&
    !isResponseBody(body.unquoted()) &&
    !(body.isString && /^event: message_start/m.test(body.string() ?? "")) &&
    !isStreamEvent(body.first())
  )
    return null;
  // A client's own error, such as a timeout, is no response from the API.
  if (!response.exists && status === null && !isResponseBody(body)) return null;
  const headers = readHeaders(response.get("headers").or(record.get("response_headers")));
  return { status, headers, body: bytes === null ? body : Buffer.from(bytes, "base64") };
}

/** For a record without a response: the exception that its logger caught, under a key such as `error` or `exc_info`. */
export function findCaughtFailure(record: JsonNode, json: JsonContext): RawResponse | null {
  for (const [key, caught] of record.members()) {
    if (!/^err|error|^exc|^fail/i.test(key) || !(caught.isObject || caught.isString)) continue;
    // The rest of an error object can hold the request's headers, so only its type and message are taken.
    const words = caught.string() ?? explainApiError(caught.text() ?? "").message;
    const status = statusOf(caught) ?? 0;
    const failure =
      failureOf(words, status >= 400 && status < 600 ? status : null, json) ??
      (/invalid_request|bad.?request/i.test(caught.any("type", "name").string() ?? "") ? failureOf(words, 400, json) : null);
    if (failure) return failure;
  }
  return null;
}

export function callOf(record: JsonNode, format: string): HttpCall {
  const request = requestOf(record).unquoted();
  const either = (...keys: string[]): JsonNode => record.any(...keys).or(request.any(...keys));
  return {
    format,
    method: either("method")
      .string()
      ?.match(/^(?:GET|HEAD|OPTIONS|PUT|PATCH|DELETE)$/i)?.[0],
    url: request
      .any(...URL_KEYS)
      .or(record.any(...URL_KEYS))
      .string(),
    headers: readHeaders(request.get("headers").or(record.any("request_headers", "headers"))),
    body: isRequestBody(request) || !request.isObject ? request : request.any(...BODY_KEYS),
    model: record.any("model", "modelId").string(),
    startedAt: readTime(request.any(...TIME_KEYS).or(record.any(...TIME_KEYS))),
    sessionHint: label(either(...SESSION_KEYS)),
    response: responseOf(record),
  };
}
