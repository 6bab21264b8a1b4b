import { computeHash } from "@/lib/base/hash";
import type { JsonObject } from "@/lib/base/json";
import { CallCredentials, isModelOutput } from "@/lib/credentials/call-credentials";
import {
  type JsonEditor,
  maskSecretMembers,
  maskSettings,
  mayHoldSecret,
  mayHoldSecretSetting,
} from "@/lib/credentials/request-body";
import { type JsonNode, parseJson } from "@/lib/json/node";
import type { JsonContext } from "@/lib/json/scanner";
import { buildArrayText, buildObjectText } from "@/lib/json/text";
import { findRealValue } from "@/lib/log/masks";
import { OPAQUE_KEYS } from "@/lib/model/blocks";
import type { HttpCall } from "../call";

/** Applies the rules of `lib/credentials` to the JSON text that an import reads. */

/** Rebuilds JSON as compact text that keeps the order of keys and the digits of numbers. Content hashes are made of this text. */
const TEXT_EDITOR: JsonEditor<JsonNode, string | undefined> = {
  isArray: (node) => node.isArray,
  isObject: (node) => node.isObject,
  isNull: (node) => !node.exists,
  getString: (node, key) => node.get(key).string(),
  mapItems: (node, map) => buildArrayText(node.items().map((item) => map(item))),
  mapMembers: (node, map) => buildObjectText([...node.members()].map(([key, member]) => [key, map(key, member)] as const)),
  keep: (node) => node.text(),
  fromString: (text) => JSON.stringify(text),
};

/** Applies `maskSecretMembers` to compact JSON text: MCP tokens, the user id, and the queries of media and MCP URLs. Idempotent. */
export function maskSecretsInJson(jsonText: string, { limits }: JsonContext): string {
  if (!mayHoldSecret(jsonText)) return jsonText;
  const root = parseJson(jsonText, { limits, cache: null });
  return maskSecretMembers(root, TEXT_EDITOR, { opaqueKeys: OPAQUE_KEYS, digest: computeHash }) ?? jsonText;
}

/** Applies `maskSettings` to the JSON text of a request's settings. Text that needs no mask is returned unchanged. */
export function maskSettingsInJson(paramsText: string): string {
  if (!mayHoldSecretSetting(paramsText)) return paramsText;
  const params: JsonObject = JSON.parse(paramsText);
  return maskSettings(params) ? JSON.stringify(params) : paramsText;
}

/** The members of a body that hold the prompt. All others are its settings. */
export const PROMPT_MEMBERS = new Set(["system", "tools", "messages"]);

/** Returns the credentials that a request carried in its URL, headers and settings, for masking its reply. */
export function findCredentials({ url, headers }: HttpCall, body: JsonNode): CallCredentials {
  const readSettings = (): JsonObject => {
    const settings = [...body.members()].filter(([key]) => !PROMPT_MEMBERS.has(key));
    return JSON.parse(buildObjectText(settings.map(([key, value]) => [key, value.text()] as const)));
  };
  return new CallCredentials(url ?? "", headers ?? [], readSettings);
}

/** The members that the API defines for a reply beside the model's output. Any other member may come from a gateway. */
const API_MEMBERS = new Set(["type", "role", "usage", "stop_reason", "stop_sequence", "input_transformations"]);

/**
 * Masks credentials in the members that a gateway added to a successful reply. A reply that quotes none is returned unchanged.
 */
export function maskQuotedCredentials(text: string, reply: JsonNode, credentials: CallCredentials): string {
  const members = [...reply.members()];
  const isFromGateway = (key: string): boolean => !isModelOutput(key) && !API_MEMBERS.has(key);
  const quotesCredential = members.some(([key, value]) => isFromGateway(key) && credentials.areQuotedIn(value.text() ?? ""));
  if (!quotesCredential) return text;
  return buildObjectText(
    members.map(([key, value]) => [key, isFromGateway(key) ? credentials.mask(value.text() ?? "null") : value.text()] as const),
  );
}

/** Claude Code puts its session id in `metadata.user_id`: as JSON with a `session_id`, or in older versions after `_session_`. */
export function readSessionFromUserId(userId: JsonNode): string | null {
  return findRealValue([
    userId.unquoted().get("session_id").string(),
    /_session_([\w-]{1,200})$/.exec(userId.string() ?? "")?.[1],
  ]);
}
