import { hashOf } from "@/lib/base/hash";
import type { JsonObject } from "@/lib/base/json";
import { CallCredentials, isModelOutput } from "@/lib/credentials/call-credentials";
import { isSecretMember, MASK, mayHoldSecret, withoutQuery } from "@/lib/credentials/headers-and-urls";
import { maskSettings, mayHoldSecretSetting } from "@/lib/credentials/secret-settings";
import { type JsonNode, parseJson } from "@/lib/json/node";
import type { JsonContext } from "@/lib/json/scanner";
import { arrayText, objectText } from "@/lib/json/text";
import { OPAQUE_KEYS } from "@/lib/model/blocks";
import type { HttpCall } from "../call";
import { firstRealValue } from "./headers";

function masked(node: JsonNode, ownKey: string | null): string | undefined {
  if (node.isArray) return arrayText(node.items().map((item) => masked(item, null)));
  if (!node.isObject) return node.text();
  const url = node.get("type").string() === "url" ? node.get("url").string() : null;
  const memberText = (key: string, value: JsonNode): string | undefined => {
    if (value.exists && isSecretMember(key, ownKey)) return JSON.stringify(MASK);
    if (key === "url" && url !== null) return JSON.stringify(withoutQuery(url, hashOf));
    return OPAQUE_KEYS.has(key) ? value.text() : masked(value, key);
  };
  return objectText([...node.members()].map(([key, value]) => [key, memberText(key, value)] as const));
}

/** Masks MCP tokens, the user id, and the queries of media and MCP URLs in compact JSON. A second pass changes nothing. */
export function withoutSecrets(jsonText: string, { limits }: JsonContext): string {
  if (!mayHoldSecret(jsonText)) return jsonText;
  return masked(parseJson(jsonText, { limits, cache: null }), null) ?? jsonText;
}

/** Applies `maskSettings` to the JSON text of a request's parameters. Text that needs no mask keeps its bytes. */
export function withoutSecretSettings(paramsText: string): string {
  if (!mayHoldSecretSetting(paramsText)) return paramsText;
  const params: JsonObject = JSON.parse(paramsText);
  return maskSettings(params) ? JSON.stringify(params) : paramsText;
}

/** The members of a body that hold the prompt. All others are its settings. */
export const PROMPT_MEMBERS = new Set(["system", "tools", "messages"]);

export function findCredentials({ url, headers }: HttpCall, body: JsonNode): CallCredentials {
  const readSettings = (): JsonObject => {
    const settings = [...body.members()].filter(([key]) => !PROMPT_MEMBERS.has(key));
    return JSON.parse(objectText(settings.map(([key, value]) => [key, value.text()] as const)));
  };
  return new CallCredentials(url ?? "", headers ?? [], readSettings);
}

const API_MEMBERS = new Set(["type", "role", "usage", "stop_reason", "stop_sequence", "input_transformations"]);

/** Masks what a gateway added to a successful reply. A reply that quotes no credential keeps its bytes. */
export function withoutQuotedCredentials(text: string, reply: JsonNode, credentials: CallCredentials): string {
  const members = [...reply.members()];
  const isAdded = (key: string): boolean => !isModelOutput(key) && !API_MEMBERS.has(key);
  if (!members.some(([key, value]) => isAdded(key) && credentials.areQuotedIn(value.text() ?? ""))) return text;
  return objectText(
    members.map(([key, value]) => [key, isAdded(key) ? credentials.mask(value.text() ?? "null") : value.text()] as const),
  );
}

/** Claude Code puts its session id in `metadata.user_id`: as JSON, or in older versions after `_session_`. */
export function sessionOfUserId(userId: JsonNode): string | null {
  return firstRealValue([
    userId.unquoted().get("session_id").string(),
    /_session_([\w-]{1,200})$/.exec(userId.string() ?? "")?.[1],
  ]);
}
