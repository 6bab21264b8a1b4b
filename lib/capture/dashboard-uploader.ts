import { CallCredentials } from "@/lib/credentials/call-credentials";
import { postAtExit } from "./process-exit";
import { startUploadDeadline } from "./upload-deadline";
import { type Destination, PassingFault, SilenceFault, uploadFault } from "./upload-queue";
import { utf8Encoder } from "./utf8";

export const UPLOAD_PACE = { gatherMs: 250, batchCharacters: 8 * 1024 * 1024 };

export interface DashboardDestination extends Destination {
  /** Blocks until the dashboard has answered, for `ms` at most. Returns whether it took the lines. */
  deliverAtExit(lines: string[], ms: number): boolean;
}

export function toDashboard(url: string, token: string | undefined, tags: string[], send: typeof fetch): DashboardDestination {
  const address = new URL(url);
  address.pathname = `${address.pathname.replace(/\/$/, "")}/api/imports`;
  address.search = String(new URLSearchParams([["name", "capture.jsonl"], ...tags.map((tag) => ["tag", tag])]));
  if (!/^https?:$/.test(address.protocol) || address.username || address.password) throw new TypeError("Not a plain web address");
  const headers = new Headers({ "content-type": "application/octet-stream" });
  if (token?.trim()) headers.set("authorization", `Bearer ${token.trim()}`);

  const utf8Of = utf8Encoder();

  async function post(lines: string[], signal: AbortSignal): Promise<void> {
    const request = { method: "POST", headers, body: utf8Of(lines), redirect: "manual", signal } as const;
    const response = await send(address.href, request).catch(() => null);
    if (!response) throw new (signal.aborted ? SilenceFault : PassingFault)("there was no answer");
    const reply: { error?: { message?: string } } | null = await response.json().catch(() => null);
    if (response.status === 201) return;
    // A proxy before the dashboard may quote what it was sent.
    const reason = new CallCredentials(url, headers).mask(String(reply?.error?.message ?? "Check the url."));
    throw uploadFault(
      response.status,
      `it answered ${response.status}. ${reason.slice(0, 300)}`,
      response.headers.get("retry-after"),
    );
  }

  return {
    name: address.origin,
    ...UPLOAD_PACE,
    async deliver(lines) {
      const deadline = startUploadDeadline();
      await post(lines, deadline.signal).finally(deadline.clear);
    },
    deliverAtExit: (lines, ms) => postAtExit({ url: address.href, headers: [...headers], body: lines.join("") }, ms) === 201,
  };
}
