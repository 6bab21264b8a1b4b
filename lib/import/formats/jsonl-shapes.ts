import { ABSENT, type JsonNode } from "@/lib/json/node";
import type { JsonContext } from "@/lib/json/scanner";
import { explainApiError } from "@/lib/model/api-error";
import { isConverseReply } from "../api/converse";
import { rebuildErrorResponse } from "../api/failure";
import { readHeaders } from "../api/headers";
import { readTime } from "../api/times";
import type { HttpCall, RawResponse } from "../call";
import { readStatus } from "./http-call";
import type { PairingKeys } from "./reply-pairing";

/**
 * Finds the request and the response in a record from a home-made logger. Such loggers come close to our own format but choose
 * their own keys, so each `…_KEYS` list has the spellings to try, in order. These are all read alike:
 *
 *   {"request":{"url":"…","body":BODY},"response":{"status":200,"body":REPLY}}
 *   {"req":BODY,"res":REPLY}
 *   BODY, followed by REPLY on another line
 */

const TIME_KEYS = ["timestamp", "started_at", "startedAt", "start_time", "time", "ts", "created_at", "@timestamp"];
const SESSION_KEYS = ["session", "session_id", "sessionId", "conversation_id", "conversationId"];
const LINK_KEYS = ["request_id", "requestId", "call_id", "id"];
const REQUEST_KEYS = ["request", "req", "request_body", "requestBody"];
const RESPONSE_KEYS = ["response", "res", "response_body", "responseBody"];
const BODY_KEYS = ["body", "json", "data", "payload", "params", "kwargs"];
const STREAM_KEYS = ["sse_events", "events", "stream_events", "body_raw", "chunks"];
const URL_KEYS = ["url", "uri", "path", "endpoint"];

/** Reads an id that may be logged as a string or as a number. */
const readLabel = (node: JsonNode): string | null => node.string() ?? (node.number() === null ? null : (node.text() ?? null));

function isRequestBody(node: JsonNode): boolean {
  return node.get("messages").isArray;
}

const isChatCompletion = (node: JsonNode): boolean => node.get("choices").first().has("message");

/** A stream's last chunk can have usage and no choices. */
export function isChatChunkRecord(node: JsonNode): boolean {
  return node.get("object").string() === "chat.completion.chunk" || node.get("choices").first().has("delta");
}

function isResponseBody(node: JsonNode): boolean {
  const type = node.get("type").string();
  if (type === "error") return node.get("error").isObject;
  const isMessage = type === "message" || node.has("role", "stop_reason");
  return (isMessage && node.get("content").isArray) || isConverseReply(node) || isChatCompletion(node);
}

export function isStreamEvent(node: JsonNode): boolean {
  return /^(?:message_(?:start|delta|stop)|content_block_(?:start|delta|stop)|ping)$/.test(node.get("type").string() ?? "");
}

export function readPairingKeys(record: JsonNode): PairingKeys {
  return { id: readLabel(record.any(...LINK_KEYS)), session: readLabel(record.any(...SESSION_KEYS)) };
}

/**
 * Returns the part of a record that is the request: either the body, or an envelope around the body. `ABSENT` if there is none.
 */
export function findRequest(record: JsonNode): JsonNode {
  if (isRequestBody(record)) return record;
  const request = record.any(...REQUEST_KEYS);
  if (request.exists) return request;
  return isRequestBody(record.any(...BODY_KEYS).unquoted()) ? record : ABSENT;
}

/** Finds the body inside an envelope such as `{status, headers, body}`. */
function findEnvelopeBody(envelope: JsonNode): JsonNode {
  const stream = envelope.any(...STREAM_KEYS);
  if (stream.first().exists || stream.string()) return stream;
  // An envelope with only a status and headers has no body. With one of these keys it is the body, such as a gateway's error.
  const isItselfBody = envelope.any("error", "message", "choices", "input_tokens").exists;
  return envelope.any(...BODY_KEYS).or(isItselfBody ? envelope : ABSENT);
}

/** Whether a body is unmistakably the API's: a message, an error, SSE text or a list of events. */
function isApiResponse(body: JsonNode): boolean {
  const isSse = /^(?:event: message_start|data: ?\{.*"choices":)/m.test(body.string() ?? "");
  return isResponseBody(body.unquoted()) || isSse || isStreamEvent(body.first()) || isChatChunkRecord(body.first());
}

/** Returns the response in a record, or null if it has none. A record without a request can itself be the response. */
export function findResponse(record: JsonNode): RawResponse | null {
  const member = record.any(...RESPONSE_KEYS).unquoted();
  const isWholeRecord = !member.exists && !findRequest(record).exists;
  const response = isWholeRecord ? record : member;
  const isEnvelope = response.isObject && !isResponseBody(response);
  const body = isEnvelope ? findEnvelopeBody(response) : response.or(record.get("error"));
  // No key says that this record is a response, so it could be any log line.
  if (isWholeRecord && !isApiResponse(body)) return null;

  const status = (isEnvelope ? readStatus(response) : null) ?? readStatus(record);
  // A client-side error, such as a timeout, is not a response from the API.
  if (!response.exists && status === null && !isResponseBody(body)) return null;
  const headers = readHeaders(response.get("headers").or(record.get("response_headers")));
  const base64 = isEnvelope && !isWholeRecord ? response.get("body_base64").string() : null;
  return { status, headers, body: base64 === null ? body : Buffer.from(base64, "base64") };
}

/**
 * For a record without a response: rebuilds one from the exception that the logger caught, under a key such as `error` or
 * `exc_info`.
 */
export function findCaughtFailure(record: JsonNode, json: JsonContext): RawResponse | null {
  for (const [key, caught] of record.members()) {
    if (!/^err|error|^exc|^fail/i.test(key) || !(caught.isObject || caught.isString)) continue;
    // The rest of an error object can hold the request's headers, so only its type and message are taken.
    const message = caught.string() ?? explainApiError(caught.text() ?? "").message;
    const status = readStatus(caught) ?? 0;
    const errorStatus = status >= 400 && status < 600 ? status : null;
    const isBadRequest = /invalid_request|bad.?request/i.test(caught.any("type", "name").string() ?? "");
    const failure =
      rebuildErrorResponse(message, errorStatus, json) ?? (isBadRequest ? rebuildErrorResponse(message, 400, json) : null);
    if (failure) return failure;
  }
  return null;
}

export function readCall(record: JsonNode, format: string): HttpCall {
  const request = findRequest(record).unquoted();
  const inRecordOrRequest = (keys: string[]): JsonNode => record.any(...keys).or(request.any(...keys));
  const inRequestOrRecord = (keys: string[]): JsonNode => request.any(...keys).or(record.any(...keys));
  const method = inRecordOrRequest(["method"]).string();
  return {
    format,
    // Only a method that rules out a call to Claude is kept. Loggers also use this key for names such as "messages.create".
    method: method?.match(/^(?:GET|HEAD|OPTIONS|PUT|PATCH|DELETE)$/i)?.[0],
    url: inRequestOrRecord(URL_KEYS).string(),
    headers: readHeaders(request.get("headers").or(record.any("request_headers", "headers"))),
    body: isRequestBody(request) || !request.isObject ? request : request.any(...BODY_KEYS),
    model: record.any("model", "modelId").string(),
    startedAt: readTime(inRequestOrRecord(TIME_KEYS)),
    sessionHint: readLabel(inRecordOrRequest(SESSION_KEYS)),
    response: findResponse(record),
  };
}
