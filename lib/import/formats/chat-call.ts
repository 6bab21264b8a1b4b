import { type JsonNode, parseJson } from "@/lib/json/node";
import { getHost } from "@/lib/log/log";
import { decodeBodyText } from "../api/bodies";
import { translateChatError } from "../api/chat-reply";
import { readHeaders } from "../api/headers";
import { findCredentials } from "../api/secrets";
import type { ReplyBody } from "../api/stream";
import type { DraftRequest, HttpCall, RawResponse } from "../call";
import { markAsChat } from "../chat-marks";
import type { Collector } from "../collector";
import { findModelInText } from "../lost-records";
import type { SourceLine } from "../source";
import { readChatSession, translateChatRequest } from "../translations/chat";

/** Imports one call in OpenAI's chat shape, whichever container held it. */

/** A gateway's error has no `type` beside `error`, and can come with the status 200. */
function decodeChatReply(response: RawResponse, collector: Collector): ReplyBody {
  const reply = collector.decodeResponse(response);
  const body = parseJson(reply.text ?? "", collector.json);
  return !body.has("type") && body.get("error").exists ? translateChatError(body.get("error")) : reply;
}

function readRepliedModel(reply: ReplyBody | null, { json }: Collector): string | null {
  const body = parseJson(reply?.text ?? "", json);
  return body.get("model").string();
}

/** Returns whether the call went to Claude. `body` need not be readable. */
export function isChatCallToClaude(call: HttpCall, body: JsonNode, reply: ReplyBody | null, collector: Collector): boolean {
  if (call.isKnownAsClaude) return true;
  const readBodyText = (): string => decodeBodyText(call.body, collector.budget);
  const readReplyText = (): string => (call.response ? decodeBodyText(call.response.body, collector.budget) : "");
  return collector.chatVendors.isClaude({
    host: getHost({ url: call.url ?? null }),
    requestedModel: body.get("model").string() ?? call.model ?? findModelInText(readBodyText()),
    repliedModel: readRepliedModel(reply, collector),
    readTexts: () => [readBodyText(), readReplyText(), reply?.text ?? ""],
  });
}

/** For a chat completion that is logged apart from its request. LiteLLM's proxy names the request's alias as the model. */
export function isLoneReplyFromClaude(reply: ReplyBody, collector: Collector): boolean {
  const model = readRepliedModel(reply, collector);
  return collector.chatVendors.isClaude({
    host: null,
    requestedModel: model,
    repliedModel: model,
    readTexts: () => [reply.text ?? ""],
  });
}

export function decodeReplyOfChatCall({ response }: HttpCall, collector: Collector): ReplyBody | null {
  return response && decodeChatReply(response, collector);
}

/** A gateway quotes the API's error whole. Its request id is all that ties a failed call to the upstream record of it. */
function findApiRequestId({ text }: ReplyBody): string | undefined {
  return /request_id[\\"': ]{1,20}(req_[\w-]{1,100})/.exec(text ?? "")?.[1];
}

/** Stores a call to Claude whose body has a list of messages. */
export function storeChatCall(
  where: SourceLine,
  call: HttpCall,
  { body, reply }: { body: JsonNode; reply: ReplyBody | null },
  collector: Collector,
): DraftRequest {
  const status = reply?.status ?? call.response?.status ?? (reply?.chatThinking ? 200 : null);
  const request = translateChatRequest(body, status === null || status === 400, collector.json);
  const draft = collector.addRequest(where, {
    ...call,
    body: request.body,
    headers: call.headers ?? readHeaders(body.any("extra_headers", "headers")),
    sessionHint: call.sessionHint ?? readChatSession(body),
  });
  const { chatThinking, ...plainReply } = reply ?? { text: null, partial: false };
  if (call.response) {
    const id = (chatThinking ? null : findApiRequestId(plainReply)) ?? call.response.id;
    draft.answer = collector.storeReply({ credentials: findCredentials(call, body), ...call.response, id }, plainReply);
  }
  // Anthropic's own endpoint for OpenAI's clients returns no thinking at all.
  const hasThought = chatThinking === "unsigned" || getHost(draft) === "api.anthropic.com";
  markAsChat(draft, hasThought && !request.hasSignatures && chatThinking !== "signed");
  return draft;
}
