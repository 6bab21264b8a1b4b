import { once } from "node:events";
import type { IncomingMessage } from "node:http";
import { asString } from "@/lib/base/json";
import { CallCredentials } from "@/lib/credentials/call-credentials";
import { MASK, maskPath } from "@/lib/credentials/request-head";
import { isLoopback } from "@/lib/server/guard";
import { createRequestOpener } from "../record/company-network";
import type { RequestOpener } from "../record/proxy";
import { findCompanyProxy, isSocksProxy } from "../shared/company-proxy";
import { parseBaseUrl } from "../shared/options";
import type { CountRequest } from "./plan";

/** The only code with which `confirm` reaches the network. It posts to one route, once for each request, and follows no redirect. */

const ROUTE = "/v1/messages/count_tokens";
/** A count or an error is far shorter. */
const MAX_ANSWER_BYTES = 1 << 20;
/** A shorter key is a placeholder such as `x`, and masking that would garble the answer. */
const MIN_KEY_LENGTH = 4;

/** What came back. The text is masked for the key, but not for the log's secrets. */
export interface UpstreamAnswer {
  status: number;
  requestId: string | null;
  text: string;
}

/** Why nothing came back, such as `ECONNREFUSED`. */
export interface NoAnswer {
  failure: string;
}

/** Returns ANTHROPIC_API_KEY. No error quotes it. */
export function readApiKey(env: NodeJS.ProcessEnv): string {
  const key = env.ANTHROPIC_API_KEY?.trim();
  if (!key)
    throw new Error("set ANTHROPIC_API_KEY to a key of the account that made the calls, or add --dry-run to send nothing.");
  if (/[^!-~]/.test(key)) throw new Error("ANTHROPIC_API_KEY has a space, a line break or another character that no key has.");
  return key;
}

async function readText(response: IncomingMessage): Promise<string> {
  const chunks: Buffer[] = [];
  let length = 0;
  for await (const chunk of response as AsyncIterable<Buffer>) {
    chunks.push(chunk);
    length += chunk.length;
    if (length > MAX_ANSWER_BYTES) break;
  }
  return Buffer.concat(chunks).toString();
}

export class Upstream {
  /** The route's address for printing. A gateway's path can hold a key, so it is masked. */
  readonly shownUrl: string;
  /** The company's proxy, without its password. Null if none is used. */
  readonly shownProxy: string | null;
  readonly host: string;
  readonly isLocal: boolean;
  private readonly url: URL;
  private readonly open: RequestOpener;

  /** Throws if the address is not one to which a key and a conversation may be sent. */
  constructor(address: string, env: NodeJS.ProcessEnv) {
    this.url = parseBaseUrl("--upstream", address);
    this.url.pathname = this.url.pathname.replace(/\/+$/, "") + ROUTE;
    this.host = this.url.host;
    this.isLocal = isLoopback(this.url.hostname);
    if (this.url.protocol === "http:" && !this.isLocal)
      throw new Error(
        "--upstream must start with https://, unless it is on this machine. Plain HTTP would expose your key and prompts.",
      );
    const proxy = findCompanyProxy(this.url, env);
    if (proxy && isSocksProxy(proxy))
      throw new Error(
        `confirm cannot reach ${this.url.origin} through a SOCKS proxy. Name an HTTP proxy, or add the host to NO_PROXY.`,
      );
    this.shownUrl = maskPath(this.url.href);
    this.shownProxy = proxy?.origin ?? null;
    this.open = createRequestOpener(new URL(this.url.origin), env);
  }

  async countTokens({ headers, body }: CountRequest, apiKey: string, timeoutSeconds: number): Promise<UpstreamAnswer | NoAnswer> {
    const signal = AbortSignal.timeout(timeoutSeconds * 1000);
    const request = this.open(this.url.pathname, {
      method: "POST",
      headers: { ...headers, "x-api-key": apiKey, "content-type": "application/json", "content-length": body.length },
      signal,
    });
    // An error can also come while the answer is being read. Reading then fails too, and that failure is the one reported.
    request.on("error", () => {});
    try {
      const [response] = (await once(request.end(body), "response")) as [IncomingMessage];
      const hideKey = (text: string): string => this.maskCredentials(text, apiKey);
      const requestId = asString(response.headers["request-id"]);
      return {
        status: response.statusCode ?? 0,
        requestId: requestId && hideKey(requestId),
        text: hideKey(await readText(response)),
      };
    } catch (error) {
      const { code = "the connection failed" } = error as NodeJS.ErrnoException;
      return { failure: signal.aborted ? `none came within --timeout ${timeoutSeconds}` : code };
    } finally {
      request.destroy();
    }
  }

  /** `CallCredentials` finds a key that is cut or escaped, but takes a short word for no secret. */
  private maskCredentials(text: string, apiKey: string): string {
    const masked = new CallCredentials(this.url.href, [["x-api-key", apiKey]]).maskError(text);
    return apiKey.length < MIN_KEY_LENGTH ? masked : masked.replaceAll(apiKey, MASK);
  }
}
