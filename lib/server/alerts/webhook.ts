import { createHmac } from "node:crypto";
import type { alertSettings, alerts } from "@/db/schema/alerts";
import { publicOrigin } from "../guard";

type Settings = typeof alertSettings.$inferSelect;
type Alert = Pick<typeof alerts.$inferSelect, "id" | "message" | "path" | "data" | "createdAt"> & { type: string };

const TIMEOUT_SECONDS = 10;

function payloadOf({ id, type, message, path, data, createdAt }: Alert, { format, origin }: Settings): object {
  const url = (publicOrigin() ?? origin) + path;
  if (format === "json") return { id, type, timestamp: createdAt.toISOString(), message, url, data: JSON.parse(data) };
  const text = message.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
  return { text: `${text} <${url}|Open in Prefixscope>` };
}

/** Signed as the Standard Webhooks specification says, so that its libraries can verify it. */
function signedHeaders(id: string, body: string, secret: string): Record<string, string> {
  const timestamp = String(Math.floor(Date.now() / 1000));
  const key = Buffer.from(secret.replace(/^whsec_/, ""), "base64");
  const signature = createHmac("sha256", key).update(`${id}.${timestamp}.${body}`).digest("base64");
  return { "webhook-id": id, "webhook-timestamp": timestamp, "webhook-signature": `v1,${signature}` };
}

/** Null once delivered, else why not. It follows no redirect and reads no reply: only the address that an admin set is called. */
export async function post(alert: Alert, settings: Settings): Promise<string | null> {
  const body = JSON.stringify(payloadOf(alert, settings));
  try {
    const response = await fetch(settings.url, {
      method: "POST",
      headers: { "content-type": "application/json", ...signedHeaders(alert.id, body, settings.secret) },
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
