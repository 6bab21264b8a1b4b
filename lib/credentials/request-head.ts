/**
 * The one rule that keeps credentials out of a log. The `fetch` wrapper, `record`, `test` and every import follow it, so it
 * needs none of Node's modules. This file covers headers and URLs, `secret-settings.ts` the body beside the prompt, and
 * `call-credentials.ts` a reply that quotes any of those. A secret inside a prompt is content, and stays.
 */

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

export const isKeptHeader = (name: string): boolean => KEPT.has(name);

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

/** FNV-1a. It only has to show that a text changed, and Web Crypto has no synchronous digest. */
export function shortDigestOf(text: string): string {
  let digest = 0x811c9dc5;
  for (let at = 0; at < text.length; at++) digest = Math.imul(digest ^ text.charCodeAt(at), 0x01000193);
  return (digest >>> 0).toString(16).padStart(8, "0");
}

/** A mask that tells two values apart. */
export const maskWithDigest = (secret: string): string => `masked-${shortDigestOf(secret)}`;

/** Nothing marks a key in a path, so any segment of 8 characters counts as one, unless it is a well-known word or a mask. */
const LONG_SEGMENT = /[^/]{8,}/g;
const PLAIN_SEGMENT = /^(?:masked-[\da-f]{8}|messages|anthropic|converse|completions|responses|projects|locations|streamable)$/;

/** The end of a path that the API itself defines, which names the model and the region. */
const API_ROUTE =
  /\/(?:model\/.+\/(?:invoke|converse|count-tokens)[a-z-]*|(?:locations\/[^/]+\/)?publishers\/anthropic\/.+|messages\/(?:count_tokens|batches.*))\/?$/;

/** Splits a URL into its origin, the part of its path that its owner chose, and the rest. */
function splitAtOwnPath(url: string): [string, string, string] {
  const [start = "", origin = "", path = ""] = /^((?:[a-z][\w+.-]*:\/\/)?[^/?#]*)([^?#]*)/i.exec(url) ?? [];
  const route = API_ROUTE.exec(path.slice(-2048))?.[0] ?? "";
  return [origin, path.slice(0, path.length - route.length), route + url.slice(start.length)];
}

export function findPathSecrets(url: string): string[] {
  const [, ownPath] = splitAtOwnPath(url);
  return (ownPath.match(LONG_SEGMENT) ?? []).filter((segment) => !PLAIN_SEGMENT.test(segment));
}

/** `https://mcp.example/s/Zm9vYmFyYmF6/mcp` becomes `https://mcp.example/s/masked-` and a digest, then `/mcp`. It is idempotent. */
export function maskPath(url: string): string {
  const [origin, ownPath, rest] = splitAtOwnPath(url);
  return (
    origin + ownPath.replace(LONG_SEGMENT, (segment) => (PLAIN_SEGMENT.test(segment) ? segment : maskWithDigest(segment))) + rest
  );
}

/** The address of a call as a log holds it. */
export const toLoggedUrl = (url: string): string => maskPath(cleanUrl(url));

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
