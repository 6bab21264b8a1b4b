import { randomBytes } from "node:crypto";
import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from "node:http";
import { isIP } from "node:net";
import { ActionError } from "./errors";

/** Passes a page its own path and query, which Next does not give to layouts and helpers. */
export const PATH_HEADER = "x-prefixscope-path";
/** The client's IP address, for rate limiting. `guard` overwrites both headers, whatever the client sent. */
export const ADDRESS_HEADER = "x-prefixscope-address";

const READING_METHODS = new Set(["GET", "HEAD"]);

/** Takes a host name or address, with or without the brackets of IPv6. */
export function isLoopback(hostname: string): boolean {
  return /^(localhost|127(\.\d{1,3}){3}|::1|\[::1\])$/i.test(hostname);
}

function parseUrl(text: string | undefined): URL | null {
  return text !== undefined && URL.canParse(text) ? new URL(text) : null;
}

/** The origin in `PUBLIC_URL`, which is set when the server is behind a proxy. */
export function getPublicOrigin(): string | null {
  return parseUrl(process.env.PUBLIC_URL)?.origin ?? null;
}

/** What links to this server start with: `PUBLIC_URL`, or else the address that the request came to. */
export function getLinkOrigin(headers: Headers): string {
  return getPublicOrigin() ?? `http://${headers.get("host")}`;
}

/**
 * Returns the error for a request that another website may have caused, or null if the request may pass.
 *
 * Without sign-in, `Host` must be a loopback name. Otherwise a website could point its own name at this machine (DNS rebinding).
 * A request that writes must also come from this server's own origin (CSRF). Scripts send no `Origin`, and pass.
 */
export function findCrossSiteError(request: { method?: string; headers: IncomingHttpHeaders }, team = false): ActionError | null {
  const { host, origin } = request.headers;
  const address = host !== undefined && /^[\w.:[\]-]+$/.test(host) ? parseUrl(`http://${host}`) : null;
  if (!address || !(team || isLoopback(address.hostname))) {
    return new ActionError(403, "foreign_host", "Without sign-in, this server answers only to localhost and 127.0.0.1.");
  }
  if (origin === undefined || READING_METHODS.has(request.method ?? "")) return null;
  if (parseUrl(origin)?.host === address.host || origin === getPublicOrigin()) return null;
  return new ActionError(
    403,
    "foreign_origin",
    "This request came from another website, so it was refused. If the server is behind a proxy, set PUBLIC_URL.",
  );
}

/** Behind a proxy only the last entry of `X-Forwarded-For` is trusted. The proxy added it, and the client wrote the rest. */
function getClientAddress(request: IncomingMessage): string | undefined {
  const forwarded = getPublicOrigin() ? String(request.headers["x-forwarded-for"]).split(",").at(-1)?.trim() : undefined;
  return forwarded && isIP(forwarded) ? forwarded : request.socket.remoteAddress;
}

function buildContentSecurityPolicy(dev: boolean): string {
  return [
    "default-src 'self'",
    `script-src 'self' 'nonce-${randomBytes(16).toString("base64")}'${dev ? " 'unsafe-eval'" : ""}`,
    // Charts and virtual lists position their elements with style attributes.
    "style-src 'self' 'unsafe-inline'",
    "img-src 'self' data:",
    "object-src 'none'",
    "base-uri 'none'",
    "form-action 'self'",
    "frame-ancestors 'none'",
  ].join("; ");
}

/** Runs first on every request, and sets the security headers. Returns false if it has refused and answered the request. */
export function guard(request: IncomingMessage, response: ServerResponse, options: { team: boolean; dev?: boolean }): boolean {
  const policy = buildContentSecurityPolicy(options.dev ?? false);
  response.setHeader("content-security-policy", policy);
  response.setHeader("referrer-policy", "no-referrer");
  response.setHeader("x-content-type-options", "nosniff");
  response.setHeader("cross-origin-resource-policy", "same-origin");
  response.setHeader("cross-origin-opener-policy", "same-origin");
  response.setHeader("x-robots-tag", "noindex");

  const refusal = findCrossSiteError(request, options.team);
  if (refusal) {
    response.writeHead(refusal.status, { "content-type": "application/json", connection: "close" });
    response.end(JSON.stringify({ error: { code: refusal.code, message: refusal.message } }));
    return false;
  }
  // Next takes the nonce for its inline scripts from the request's copy of the policy.
  request.headers["content-security-policy"] = policy;
  request.headers[PATH_HEADER] = request.url;
  request.headers[ADDRESS_HEADER] = getClientAddress(request) ?? "unknown";
  return true;
}
