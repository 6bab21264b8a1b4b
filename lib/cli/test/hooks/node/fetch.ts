import { randomUUID } from "node:crypto";
import { appendFileSync } from "node:fs";
import {
  classifyHost,
  describeRefusedCall,
  formatHostAndPort,
  formatUrlHost,
  type HookSettings,
  looksLikeModelCall,
  PROCESS_HEADER,
} from "../contract";

/** Does what needs a whole request, which a socket does not show: marks calls to the simulator, and refuses model calls to unknown hosts. */
export function watchFetch(settings: HookSettings, refusedFile: string): void {
  const { fetch: originalFetch } = globalThis;
  if (!originalFetch) return;
  const simulatorHost = formatHostAndPort("127.0.0.1", settings.simulatorPort);
  const processId = randomUUID();

  globalThis.fetch = async function fetch(input: string | URL | Request, init?: RequestInit): Promise<Response> {
    const request = typeof input === "object" && "url" in input ? input : undefined;
    const address = request?.url ?? String(input);
    const method = init?.method ?? request?.method ?? "GET";
    if (method.toUpperCase() !== "POST" || !/^https?:\/\//i.test(address)) return originalFetch(input, init);

    const url = new URL(address);
    const host = formatUrlHost(url);
    const kind = classifyHost(settings.hostRules, host);
    const headers = new Headers(init?.headers ?? request?.headers);
    if (kind === "provider" || host === simulatorHost) {
      headers.set(PROCESS_HEADER, processId);
      return originalFetch(input, { ...init, headers });
    }
    const hasAnthropicVersion = headers.has("anthropic-version");
    if (kind === undefined && looksLikeModelCall(settings, { method, path: url.pathname, hasAnthropicVersion })) {
      appendFileSync(refusedFile, `${host}\n`);
      throw new TypeError(describeRefusedCall(host));
    }
    return originalFetch(input, init);
  };
}
