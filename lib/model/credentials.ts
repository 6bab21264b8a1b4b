/** What keeps credentials out of a log, wherever one is written. It needs none of Node's modules, as the capture wrapper has it too. */

export const REQUEST_ID_HEADERS = ["request-id", "x-request-id", "x-amzn-requestid"];
export const SESSION_HEADERS = ["x-claude-code-session-id", "x-session-id", "x-conversation-id", "x-litellm-session-id"];

const KEPT = new Set([
  "anthropic-beta",
  "anthropic-version",
  "anthropic-thinking-prefix-mismatch",
  "user-agent",
  "x-stainless-helper",
  ...REQUEST_ID_HEADERS,
  ...SESSION_HEADERS,
]);

export const MASK = "(masked)";

/** Only these are ever stored or written. The names are in lower case. */
export function keptHeaders(headers: Iterable<[string, string]>): Record<string, string> {
  return Object.fromEntries([...headers].filter(([name]) => KEPT.has(name)));
}

/** Without user info, query and fragment, which can all hold credentials. It may be a bare path, or scrubbed past parsing. */
export function cleanUrl(url: string): string {
  return url.replace(/^([a-z][\w+.-]*:\/\/)[^/?#]*@/i, "$1").replace(/[?#].*/s, "");
}

/** A digest stands in for what is removed, so a signed URL that rotates is still seen to change. */
export function withoutQuery(url: string, digestOf: (url: string) => string): string {
  const clean = cleanUrl(url);
  if (clean === url || url.startsWith("data:") || /^#query-[\w-]{8}$/.test(url.replace(clean, ""))) return url;
  return `${clean}#query-${digestOf(url).slice(0, 8)}`;
}

export function mayHoldSecret(json: string): boolean {
  return /"authorization_token"|"type":\s*"url"|"user_id"/.test(json);
}

export function isSecretMember(key: string, ownerKey: string | null): boolean {
  return key === "authorization_token" || (key === "user_id" && ownerKey === "metadata");
}

/** Gateways quote the caller's key, headers or URL in their errors. This works inside JSON strings. */
export function errorWithoutSecrets(text: string): string {
  return text
    .replace(/\bsk-[\w.*-]{4,}/g, "(masked)")
    .replace(/\b(Bearer |(?:x-api-key|api[ _-]?key|authorization_token)\\*["']? ?[:=] ?\\*["']?)[\w.~+/=*-]{8,}/gi, "$1(masked)")
    .replace(/(https?:\/\/)[^\s"'\\/?@]{1,300}@/g, "$1")
    .replace(/(https?:\/\/[^\s"'\\?]{1,2000})\?[^\s"'\\]*/g, "$1");
}
