import { randomUUID } from "node:crypto";
import { appendFileSync } from "node:fs";
import {
  CALL_HEADER,
  classifyHost,
  describeRefusedCall,
  formatUrlHost,
  type HookSettings,
  isAnsweredBySimulator,
  looksLikeModelCall,
  PROCESS_HEADER,
} from "../contract";
import type { RecordCall } from "./call-records";

/** Does what needs a whole request, which a socket does not show: marks calls to the simulator, and refuses model calls to unknown hosts. */
export function watchFetch(settings: HookSettings, refusedFile: string, recordCall: RecordCall): void {
  const { fetch: originalFetch } = globalThis;
  if (!originalFetch) return;
  const processId = randomUUID();

  globalThis.fetch = async function fetch(input: string | URL | Request, init?: RequestInit): Promise<Response> {
    const request = typeof input === "object" && "url" in input ? input : undefined;
    const address = request?.url ?? String(input);
    const method = init?.method ?? request?.method ?? "GET";
    if (method.toUpperCase() !== "POST" || !/^https?:\/\//i.test(address)) return originalFetch(input, init);

    const url = new URL(address);
    const host = formatUrlHost(url);
    const headers = new Headers(init?.headers ?? request?.headers);
    if (isAnsweredBySimulator(settings, host)) {
      headers.set(PROCESS_HEADER, processId);
      const callId = recordCall();
      if (callId) headers.set(CALL_HEADER, callId);
      return originalFetch(input, { ...init, headers });
    }
    const kind = classifyHost(settings.hostRules, host);
    const hasAnthropicVersion = headers.has("anthropic-version");
    if (kind === undefined && looksLikeModelCall(settings, { method, path: url.pathname, hasAnthropicVersion })) {
      appendFileSync(refusedFile, `${host}\n`);
      throw new TypeError(describeRefusedCall(host));
    }
    return originalFetch(input, init);
  };
}
