import { hashOf } from "@/lib/base/hash";
import { keptHeaders, SESSION_HEADERS, toLoggedUrl } from "@/lib/credentials/headers-and-urls";
import { isClientOption } from "@/lib/credentials/secret-settings";
import { type JsonNode, parseJson } from "@/lib/json/node";
import type { JsonContext } from "@/lib/json/scanner";
import { objectText } from "@/lib/json/text";
import { CAVEATS, type Place } from "@/lib/log/log";
import { routeOf } from "@/lib/model/api-route";
import { converseRequestText, isConverseRequest, withoutEffortMembers } from "./api/converse";
import { firstRealValue, type Headers, isPlaceholder, readHeaders } from "./api/headers";
import { PROMPT_MEMBERS, sessionOfUserId, withoutSecretSettings, withoutSecrets } from "./api/secrets";
import type { DraftRequest, ParsedRequest } from "./call";
import type { ContentWriter } from "./content-writer";

const MAX_LABEL_LENGTH = 2048;

/** A copy, since a slice would keep all of a long original in memory. */
function label(text: string | null | undefined): string | null {
  return text ? JSON.parse(JSON.stringify(text.slice(0, MAX_LABEL_LENGTH))) : null;
}

function listed(node: JsonNode): string[] {
  return (node.isArray ? node.items() : [node]).flatMap((item) => item.string() ?? []);
}

/**
 * Null where the log cannot show them. Recorders filter headers, so the lack of `anthropic-beta` counts only beside one
 * that every real request has. Bedrock takes betas in the body alone.
 */
function betasOf(body: JsonNode, headers: Headers | null, bedrockBody: boolean): string[] | null {
  const header = headers?.get("anthropic-beta");
  if (header && isPlaceholder(header)) return null;
  const inBody = [...listed(body.get("betas")), ...listed(body.get("anthropic_beta"))];
  const names = [header ?? "", ...inBody].flatMap((text) => text.split(",")).flatMap((name) => label(name.trim()) ?? []);
  const shown = bedrockBody || ["anthropic-version", "x-api-key", "authorization"].some((name) => headers?.has(name));
  return names.length > 0 || shown ? [...new Set(names)] : null;
}

function paramsText(body: JsonNode): string {
  const members = new Map([...body.members(), ...body.get("extra_body").members()]);
  const sent = [...members].filter(([key]) => !isClientOption(key));
  return objectText(sent.map(([key, value]) => [key, PROMPT_MEMBERS.has(key) ? "null" : value.text()] as const));
}

type ParamHashes = Pick<DraftRequest, "params" | "keyedParams" | "unmaskedParams">;

/**
 * A request's keys must stay those that earlier releases gave it, and those releases did not call `maskSettings`. So the keys
 * are made of the text before that mask, which is hashed and never stored. An export carries the hash in place of the text.
 */
function storeParams(call: ParsedRequest, body: JsonNode, writer: ContentWriter, json: JsonContext): ParamHashes {
  const unmasked = withoutSecrets(paramsText(body), json);
  const masked = withoutSecretSettings(unmasked);
  const params = writer.put(masked);
  const keyedText = (body.has("outputConfig") && withoutEffortMembers(parseJson(unmasked, json))) || unmasked;
  const keyedParams = keyedText === masked ? params : hashOf(keyedText);
  if (masked !== unmasked) return { params, keyedParams, unmaskedParams: keyedParams };
  const [exported, unmaskedParams] = call.paramHashes ?? [];
  return exported === params && unmaskedParams
    ? { params, keyedParams: unmaskedParams, unmaskedParams }
    : { params, keyedParams };
}

/** Brings a call into the Messages API's shape and stores its content. */
export function draftOf(call: ParsedRequest, place: Place, writer: ContentWriter, json: JsonContext): DraftRequest {
  const converse = isConverseRequest(call.body);
  const body = converse ? parseJson(converseRequestText(call.body), json) : call.body;
  const headers = call.headers ?? readHeaders(body.any("extra_headers", "headers"));
  const route = routeOf(call.url ?? null);
  const bedrockBody = converse || Boolean(body.get("anthropic_version").string()?.startsWith("bedrock"));
  const session = firstRealValue([
    call.sessionHint,
    ...SESSION_HEADERS.map((name) => headers?.get(name)),
    sessionOfUserId(body.get("metadata", "user_id")),
  ]);
  return {
    place,
    format: call.format,
    endpoint: call.endpoint ?? (route.kind === "count_tokens" ? "count_tokens" : "messages"),
    startedAt: call.startedAt ?? null,
    sessionHint: label(session),
    ...(call.tags?.length && { tags: call.tags }),
    url: label(call.url && toLoggedUrl(call.url)),
    model: label(body.get("model").string() || (route.model ?? call.model)),
    headers: headers && keptHeaders(headers),
    betas: call.betas === undefined ? betasOf(body, headers, bedrockBody) : call.betas,
    ...storeParams(call, body, writer, json),
    system: writer.putPart(body.get("system")),
    tools: writer.putPart(body.get("tools")),
    messages: call.messages ?? writer.putMessages(body.get("messages")),
    unlogged: call.unlogged ?? [],
    ...(call.caveats?.length && { caveats: CAVEATS.filter((caveat) => call.caveats?.includes(caveat)) }),
    answer: null,
    repeat: call.repeat ?? null,
  };
}
