import type { Hash } from "@/lib/base/hash";
import { isClientOption } from "@/lib/credentials/request-body";
import { pickKeptHeaders, SESSION_HEADERS, toLoggedUrl } from "@/lib/credentials/request-head";
import { type JsonNode, parseJson } from "@/lib/json/node";
import type { JsonContext } from "@/lib/json/scanner";
import { buildObjectText } from "@/lib/json/text";
import { CAVEATS, type Place } from "@/lib/log/log";
import { findRealValue, isScrubbed } from "@/lib/log/masks";
import { parseRoute } from "@/lib/model/api-route";
import { isConverseRequest, translateConverseRequest } from "./api/converse";
import { type Headers, readHeaders } from "./api/headers";
import { maskSecretsInJson, maskSettingsInJson, PROMPT_MEMBERS, readSessionFromUserId } from "./api/secrets";
import type { DraftRequest, ParsedRequest } from "./call";
import type { ContentWriter } from "./content-writer";

const MAX_LABEL_LENGTH = 2048;

/** Cuts a short field, such as a model's name, to length. It makes a copy, since a slice would keep a long original in memory. */
function toLabel(text: string | null | undefined): string | null {
  return text ? JSON.parse(JSON.stringify(text.slice(0, MAX_LABEL_LENGTH))) : null;
}

function readStrings(node: JsonNode): string[] {
  return (node.isArray ? node.items() : [node]).flatMap((item) => item.string() ?? []);
}

/**
 * The betas that a request asked for, or null if the log cannot show them. Recorders filter headers, so a missing
 * `anthropic-beta` means "none" only if the log kept a header that every real request has. Bedrock takes betas in the body
 * alone.
 */
function readBetas(body: JsonNode, headers: Headers | null, isBedrockBody: boolean): string[] | null {
  const header = headers?.get("anthropic-beta");
  if (header && isScrubbed(header)) return null;
  const inBody = [...readStrings(body.get("betas")), ...readStrings(body.get("anthropic_beta"))];
  const names = [header ?? "", ...inBody].flatMap((text) => text.split(",")).flatMap((name) => toLabel(name.trim()) ?? []);
  const wouldShowBetas = isBedrockBody || ["anthropic-version", "x-api-key", "authorization"].some((name) => headers?.has(name));
  return names.length > 0 || wouldShowBetas ? [...new Set(names)] : null;
}

/** Stores the body without credentials, and with null in place of `system`, `tools` and `messages`, which are stored apart. */
function storeParams(body: JsonNode, writer: ContentWriter, json: JsonContext): Hash {
  const members = new Map([...body.members(), ...body.get("extra_body").members()]);
  const sent = [...members].filter(([key]) => !isClientOption(key));
  const text = buildObjectText(sent.map(([key, value]) => [key, PROMPT_MEMBERS.has(key) ? "null" : value.text()] as const));
  return writer.put(maskSettingsInJson(maskSecretsInJson(text, json)));
}

/** Translates a request into the Messages API's shape, and stores its content. */
export function createDraft(call: ParsedRequest, place: Place, writer: ContentWriter, json: JsonContext): DraftRequest {
  const isConverse = isConverseRequest(call.body);
  const body = isConverse ? parseJson(translateConverseRequest(call.body), json) : call.body;
  const headers = call.headers ?? readHeaders(body.any("extra_headers", "headers"));
  const route = parseRoute(call.url ?? null);
  const isBedrockBody = isConverse || Boolean(body.get("anthropic_version").string()?.startsWith("bedrock"));
  const session = findRealValue([
    call.sessionHint,
    ...SESSION_HEADERS.map((name) => headers?.get(name)),
    readSessionFromUserId(body.get("metadata", "user_id")),
  ]);
  return {
    place,
    format: call.format,
    endpoint: call.endpoint ?? (route.kind === "count_tokens" ? "count_tokens" : "messages"),
    startedAt: call.startedAt ?? null,
    sessionHint: toLabel(session),
    ...(call.tags?.length && { tags: call.tags }),
    url: toLabel(call.url && toLoggedUrl(call.url)),
    model: toLabel(body.get("model").string() || (route.model ?? call.model)),
    headers: headers && pickKeptHeaders(headers),
    betas: call.betas === undefined ? readBetas(body, headers, isBedrockBody) : call.betas,
    params: storeParams(body, writer, json),
    system: writer.putPart(body.get("system")),
    tools: writer.putPart(body.get("tools")),
    messages: call.messages ?? writer.putMessages(body.get("messages")),
    unlogged: call.unlogged ?? [],
    ...(call.caveats?.length && { caveats: CAVEATS.filter((caveat) => call.caveats?.includes(caveat)) }),
    answer: null,
    repeat: call.repeat ?? null,
  };
}
