import { createHmac } from "node:crypto";
import type { alertSettings, alerts } from "@/db/schema/alerts";
import { getPublicOrigin } from "../guard";

type Settings = typeof alertSettings.$inferSelect;
type Alert = Pick<typeof alerts.$inferSelect, "id" | "message" | "path" | "data" | "createdAt"> & { type: string };

const TIMEOUT_SECONDS = 10;

function buildPayload({ id, type, message, path, data, createdAt }: Alert, { format, origin }: Settings): object {
  const url = (getPublicOrigin() ?? origin) + path;
  if (format === "json") return { id, type, timestamp: createdAt.toISOString(), message, url, data: JSON.parse(data) };
  const text = message.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
  return { text: `${text} <${url}|Open in Prefixscope>` };
}

/** Signs the body as the Standard Webhooks specification says, so that its libraries can verify it. */
function createSignatureHeaders(id: string, body: string, secret: string): Record<string, string> {
  const timestamp = String(Math.floor(Date.now() / 1000));
  const key = Buffer.from(secret.replace(/^whsec_/, ""), "base64");
  const signature = createHmac("sha256", key).update(`${id}.${timestamp}.${body}`).digest("base64");
  return { "webhook-id": id, "webhook-timestamp": timestamp, "webhook-signature": `v1,${signature}` };
}

/**
 * Returns null if the alert was delivered, and otherwise the reason. It follows no redirect and reads no response body, so only
 * the URL that an admin set is ever called.
 */
export async function postAlert(alert: Alert, settings: Settings): Promise<string | null> {
  const body = JSON.stringify(buildPayload(alert, settings));
  try {
    const response = await fetch(settings.url, {
      method: "POST",
      headers: { "content-type": "application/json", ...createSignatureHeaders(alert.id, body, settings.secret) },
      body,
      redirect: "manual",
      signal: AbortSignal.timeout(TIMEOUT_SECONDS * 1000),
    });
    await response.body?.cancel();
    return response.ok ? null : `The webhook answered ${response.status}.`;
  } catch (error) {
    return error instanceof Error && error.name === "TimeoutError"
      ? `The webhook did not answer in ${TIMEOUT_SECONDS} seconds.`
      : "The webhook could not be reached.";
  }
}
