import { CallCredentials } from "@/lib/credentials/call-credentials";
import { REQUEST_ID_HEADERS } from "@/lib/credentials/request-head";
import { parseJson } from "@/lib/json/node";
import type { JsonContext } from "@/lib/json/scanner";
import { findRealValue } from "@/lib/log/masks";
import { maskQuotedCredentials } from "./api/secrets";
import type { ReplyBody } from "./api/stream";
import type { Answer, RawResponse } from "./call";
import type { ContentWriter } from "./content-writer";

/** The HTTP status that goes with each of the API's error types, for a log that has the body alone. */
const ERROR_STATUSES = new Map<string | null, number>([
  ["authentication_error", 401],
  ["permission_error", 403],
  ["not_found_error", 404],
  ["request_too_large", 413],
  ["rate_limit_error", 429],
  ["api_error", 500],
  ["overloaded_error", 529],
]);

const NO_CREDENTIALS = new CallCredentials("", []);

function isStatus(status: number | null | undefined): status is number {
  return typeof status === "number" && Number.isInteger(status) && status >= 100 && status <= 599;
}

/** Masks and stores a response. Returns null if the record shows neither a body nor a status. */
export function storeAnswer(
  raw: Omit<RawResponse, "body">,
  reply: ReplyBody,
  writer: ContentWriter,
  json: JsonContext,
): Answer | null {
  if (reply.text === null && !reply.unreadable && !isStatus(raw.status)) return null;
  const body = parseJson(reply.text ?? "", json);
  const isError = body.get("type").string() === "error" || (body.any("error", "message").exists && !body.has("content"));
  const impliedStatus = isError ? (ERROR_STATUSES.get(body.get("error", "type").string()) ?? 400) : 200;
  const loggedStatus = isStatus(raw.status) && (raw.status >= 400 || !reply.status) ? raw.status : reply.status;
  const status = loggedStatus ?? impliedStatus;
  const { credentials = NO_CREDENTIALS } = raw;
  let text = reply.text;
  if (text) text = isError || status >= 400 ? credentials.maskError(text) : maskQuotedCredentials(text, body, credentials);
  // An id that the log has outside the headers is stored as a header, so that an export has it too.
  const headers = credentials.keepHeaders([
    ...(raw.id ? [["request-id", raw.id] as [string, string]] : []),
    ...(raw.headers ?? []),
  ]);
  const stored = text === reply.text ? body : parseJson(text ?? "", json);
  const ids = [stored.get("id").string(), ...REQUEST_ID_HEADERS.map((name) => headers[name]), stored.get("request_id").string()];
  return {
    response: { status, headers, body: text === null ? null : writer.put(text), partial: reply.partial || raw.partial === true },
    id: findRealValue(ids),
    // A logger that marks a reply as partial saw the call aborted, so the log itself is not damaged.
    ...(reply.unreadable && !raw.partial && { unreadable: true }),
    ...(reply.chatThinking && { chatThinking: reply.chatThinking }),
  };
}
