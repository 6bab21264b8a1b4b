import { type JsonNode, parseJson } from "@/lib/json/node";
import type { JsonContext } from "@/lib/json/scanner";
import { arrayText, objectText } from "@/lib/json/text";
import { OPAQUE_KEYS } from "@/lib/model/blocks";
import { hashOf } from "@/lib/model/content-store";
import { firstRealValue } from "./headers";
import { cleanUrl } from "./route";

const MASKED = '"(masked)"';

/** A digest stands in for what is removed, so a signed URL that rotates is still seen to change. */
function withoutQuery(url: string): string {
  const clean = cleanUrl(url);
  if (clean === url || url.startsWith("data:") || /^#query-[\w-]{8}$/.test(url.replace(clean, ""))) return url;
  return `${clean}#query-${hashOf(url).slice(0, 8)}`;
}

function masked(node: JsonNode, ownKey: string | null): string | undefined {
  if (node.isArray) return arrayText(node.items().map((item) => masked(item, null)));
  if (!node.isObject) return node.text();
  const url = node.get("type").string() === "url" ? node.get("url").string() : null;
  const memberText = (key: string, value: JsonNode): string | undefined => {
    if (value.exists && (key === "authorization_token" || (key === "user_id" && ownKey === "metadata"))) return MASKED;
    if (key === "url" && url !== null) return JSON.stringify(withoutQuery(url));
    return OPAQUE_KEYS.has(key) ? value.text() : masked(value, key);
  };
  return objectText([...node.members()].map(([key, value]) => [key, memberText(key, value)] as const));
}

export function mayHoldSecret(compactJson: string): boolean {
  return /"authorization_token"|"type":"url"|"user_id"/.test(compactJson);
}

/** Masks MCP tokens, the user id, and the queries of media and MCP URLs in compact JSON. A second pass changes nothing. */
export function withoutSecrets(jsonText: string, { limits }: JsonContext): string {
  if (!mayHoldSecret(jsonText)) return jsonText;
  return masked(parseJson(jsonText, { limits, cache: null }), null) ?? jsonText;
}

/** Gateways quote the caller's key, headers or URL in their errors. This works inside JSON strings. */
export function errorWithoutSecrets(text: string): string {
  return text
    .replace(/\bsk-[\w.*-]{4,}/g, "(masked)")
    .replace(/\b(Bearer |(?:x-api-key|api[ _-]?key|authorization_token)\\*["']? ?[:=] ?\\*["']?)[\w.~+/=*-]{8,}/gi, "$1(masked)")
    .replace(/(https?:\/\/)[^\s"'\\/?@]{1,300}@/g, "$1")
    .replace(/(https?:\/\/[^\s"'\\?]{1,2000})\?[^\s"'\\]*/g, "$1");
}

/** Claude Code puts its session id in `metadata.user_id`: as JSON, or in older versions after `_session_`. */
export function sessionOfUserId(userId: JsonNode): string | null {
  return firstRealValue([
    userId.unquoted().get("session_id").string(),
    /_session_([\w-]{1,200})$/.exec(userId.string() ?? "")?.[1],
  ]);
}
