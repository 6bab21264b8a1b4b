import type { IncomingHttpHeaders } from "node:http";

/**
 * Where a call goes if nothing names an address for it.
 *
 * Problem: `record` then sets the client's variable and assumes the provider's own address. But the agent may have had a gateway's
 * address from a place that `record` cannot see, which the variable has now overridden.
 *
 * Example: the code says `os.getenv("ANTHROPIC_BASE_URL", "https://gateway.example")`. The call arrives with the key `sk-gw-1`.
 *
 * Invariant: a call goes to an assumed address only with a credential of that provider's. Any other call is refused.
 */

export interface UpstreamTarget {
  origin: string;
  /** The path and the query. */
  path: string;
}

export interface AssumedUpstream {
  name: string;
  /** Throws if the call may be meant for another address. */
  findTarget(path: string, headers: IncomingHttpHeaders): UpstreamTarget;
}

export const CLAUDE_API_ORIGIN = "https://api.anthropic.com";

/** Returns the keys and bearer tokens in a request. */
function listCredentials(headers: IncomingHttpHeaders): string[] {
  const values = [headers["x-api-key"], headers.authorization?.replace(/^Bearer\b/i, "")];
  return values.map((value) => String(value ?? "").trim()).filter((value) => value !== "");
}

function hasOnlyCredentialsLike(prefix: string, headers: IncomingHttpHeaders): boolean {
  const credentials = listCredentials(headers);
  return credentials.length > 0 && credentials.every((credential) => credential.startsWith(prefix));
}

export const CLAUDE_API: AssumedUpstream = {
  name: CLAUDE_API_ORIGIN,
  findTarget(path, headers) {
    // The SDKs get their token here when they sign in with a profile or a workload identity.
    const isSignIn = path === "/v1/oauth/token" && listCredentials(headers).length === 0;
    if (isSignIn || hasOnlyCredentialsLike("sk-ant-", headers)) return { origin: CLAUDE_API_ORIGIN, path };
    throw new Error(
      `A call was not forwarded, because its key is missing or is not Anthropic's (sk-ant-...), so it may be meant for a gateway. Name the address with --upstream, which for the Claude API is ${CLAUDE_API_ORIGIN}.`,
    );
  },
};

function findVertexHost(region: string): string {
  if (region === "global") return "aiplatform.googleapis.com";
  return region === "us" || region === "eu" ? `aiplatform.${region}.rep.googleapis.com` : `${region}-aiplatform.googleapis.com`;
}

/** Vertex has a host for each region, and each call names its region in the path. */
export const VERTEX: AssumedUpstream = {
  name: "Vertex AI",
  findTarget(path, headers) {
    const region = /^\/v1\/projects\/[^/]+\/locations\/([a-z][a-z\d-]*)\//.exec(path)?.[1];
    if (region && hasOnlyCredentialsLike("ya29.", headers)) return { origin: `https://${findVertexHost(region)}`, path };
    throw new Error(
      "A call for Vertex was not forwarded, because it has no region or no Google access token, so it may be meant for a gateway. Name the address in ANTHROPIC_VERTEX_BASE_URL.",
    );
  },
};

/** The AI SDK adds `/v1` to its base URL only if that is the Claude API's own, so behind a proxy it leaves `/v1` out. */
export function restoreApiVersion({ origin, path }: UpstreamTarget): UpstreamTarget {
  const lacksVersion = origin === CLAUDE_API_ORIGIN && /^\/(?:messages|files|skills|models)(?:[/?]|$)/.test(path);
  return { origin, path: lacksVersion ? `/v1${path}` : path };
}
