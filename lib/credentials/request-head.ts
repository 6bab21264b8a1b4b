/**
 * `lib/credentials` keeps a call's own credentials out of every log. The `fetch` wrapper, `record`, `test` and every import use it, so
 * it imports none of Node's modules. A secret inside a prompt is content and is left alone: masking it could invent or hide an edit.
 *
 * This file covers a request's URL and headers. `request-body.ts` covers its body, and `call-credentials.ts` covers a reply that
 * quotes a credential from any of the three.
 */

export const MASK = "(masked)";

export const REQUEST_ID_HEADERS = ["request-id", "x-request-id", "x-amzn-requestid"];
export const SESSION_HEADERS = ["x-claude-code-session-id", "x-session-id", "x-conversation-id", "x-litellm-session-id"];

/** An allow-list: no other header is ever logged or stored. */
const KEPT_HEADERS = new Set([
  "anthropic-beta",
  "anthropic-version",
  "anthropic-thinking-prefix-mismatch",
  "user-agent",
  "x-stainless-helper",
  ...REQUEST_ID_HEADERS,
  ...SESSION_HEADERS,
]);

/** `name` must be in lower case. */
export const isKeptHeader = (name: string): boolean => KEPT_HEADERS.has(name);

/** Returns the headers that a log may hold. Their names must be in lower case. */
export function pickKeptHeaders(headers: Iterable<[string, string]>): Record<string, string> {
  return Object.fromEntries([...headers].filter(([name]) => KEPT_HEADERS.has(name)));
}

/**
 * Removes the user info, the query and the fragment, which can all hold credentials. It does not use `URL`, because a logged address
 * may be a bare path, or so scrubbed by its logger that it no longer parses.
 */
export function cleanUrl(url: string): string {
  return url.replace(/^([a-z][\w+.-]*:\/\/)[^/?#]*@/i, "$1").replace(/[?#].*/s, "");
}

/**
 * Like `cleanUrl`, but appends a digest of the full URL: `https://files.example/a.png?sig=abc` becomes
 * `https://files.example/a.png#query-` and 8 characters. So a signed URL that changes between turns still shows as an edit. Idempotent.
 */
export function maskQuery(url: string, digest: (url: string) => string): string {
  const clean = cleanUrl(url);
  if (clean === url || url.startsWith("data:")) return url;
  const isAlreadyMasked = /^#query-[\w-]{8}$/.test(url.replace(clean, ""));
  return isAlreadyMasked ? url : `${clean}#query-${digest(url).slice(0, 8)}`;
}

/** FNV-1a, as 8 hex digits. The digest only has to show that a text changed, and Web Crypto has no synchronous hash. */
export function computeShortDigest(text: string): string {
  let digest = 0x811c9dc5;
  for (let at = 0; at < text.length; at++) digest = Math.imul(digest ^ text.charCodeAt(at), 0x01000193);
  return (digest >>> 0).toString(16).padStart(8, "0");
}

/** Returns a mask such as `masked-1bcc00b3`, which unlike `MASK` keeps different values different. */
export const maskWithDigest = (secret: string): string => `masked-${computeShortDigest(secret)}`;

/** Nothing marks a key in a path, so every segment of 8 characters or more is treated as a key unless it is in `PLAIN_SEGMENT`. */
const LONG_SEGMENT = /[^/]{8,}/g;
const PLAIN_SEGMENT = /^(?:masked-[\da-f]{8}|messages|anthropic|converse|completions|responses|projects|locations|streamable)$/;

/** The end of a path that the API itself defines. It is never masked, because it names the model and the region. */
const API_ROUTE =
  /\/(?:model\/.+\/(?:invoke|converse|count-tokens)[a-z-]*|(?:locations\/[^/]+\/)?publishers\/anthropic\/.+|messages\/(?:count_tokens|batches.*))\/?$/;

/** Splits `https://gw.example/keys/abc/model/claude/invoke?a=1` into `https://gw.example`, `/keys/abc` and `/model/claude/invoke?a=1`. */
function splitUrl(url: string): { origin: string; customPath: string; rest: string } {
  const [originAndPath = "", origin = "", path = ""] = /^((?:[a-z][\w+.-]*:\/\/)?[^/?#]*)([^?#]*)/i.exec(url) ?? [];
  const route = API_ROUTE.exec(path.slice(-2048))?.[0] ?? "";
  return { origin, customPath: path.slice(0, path.length - route.length), rest: route + url.slice(originAndPath.length) };
}

/** Returns the segments that `maskPath` would mask. */
export function findPathSecrets(url: string): string[] {
  const segments = splitUrl(url).customPath.match(LONG_SEGMENT) ?? [];
  return segments.filter((segment) => !PLAIN_SEGMENT.test(segment));
}

/** Masks what may be a key in a path: `https://mcp.example/s/c4nary-mcp/sse` becomes `https://mcp.example/s/masked-1bcc00b3/sse`. Idempotent. */
export function maskPath(url: string): string {
  const { origin, customPath, rest } = splitUrl(url);
  const maskedPath = customPath.replace(LONG_SEGMENT, (segment) =>
    PLAIN_SEGMENT.test(segment) ? segment : maskWithDigest(segment),
  );
  return origin + maskedPath + rest;
}

/** Returns a call's URL as a log may hold it. */
export const toLoggedUrl = (url: string): string => maskPath(cleanUrl(url));
