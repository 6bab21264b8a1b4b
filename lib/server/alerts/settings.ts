import { randomBytes } from "node:crypto";
import { desc, isNotNull } from "drizzle-orm";
import { z } from "zod";
import { database } from "@/db/connection";
import { alertSettings, alerts } from "@/db/schema/alerts";
import { type Caller, requireAdmin } from "../caller";
import { parseInput } from "../input";
import { DEFAULT_WINDOW_HOURS, detectAlerts } from "./detect";

export const settingsInput = z.object({
  url: z
    .url({ protocol: /^https?$/, normalize: true, abort: true, error: "must start with http:// or https://" })
    .max(2000)
    .refine((url) => !new URL(url).username && !new URL(url).password, "must not hold a user name or password"),
  format: z.enum(["json", "slack"]).default("json"),
  onNewCause: z.boolean().default(true),
  brokenThreshold: z.int().min(1).max(1_000_000).nullable().default(null),
  windowHours: z.int().min(1).max(720).default(DEFAULT_WINDOW_HOURS),
});

export type WebhookInput = z.output<typeof settingsInput>;

export interface AlertsState {
  webhook: (WebhookInput & { secret: string }) | null;
  /** Newest first. */
  recent: {
    id: string;
    message: string;
    createdAt: string;
    state: "delivered" | "pending" | "failed";
    attempts: number;
    lastFailure: string | null;
  }[];
}

function describeDelivery({ deliveredAt, nextAttemptAt }: typeof alerts.$inferSelect): AlertsState["recent"][number]["state"] {
  if (deliveredAt) return "delivered";
  return nextAttemptAt ? "pending" : "failed";
}

export async function readAlerts(caller: Caller): Promise<AlertsState> {
  requireAdmin(caller);
  const { url, format, secret, onNewCause, brokenThreshold, windowHours } = alertSettings;
  const [webhook] = await database()
    .select({ url, format, secret, onNewCause, brokenThreshold, windowHours })
    .from(alertSettings);
  const rows = await database().select().from(alerts).orderBy(desc(alerts.createdAt)).limit(20);
  return {
    webhook: webhook ?? null,
    recent: rows.map((alert) => ({
      id: alert.id,
      message: alert.message,
      createdAt: alert.createdAt.toISOString(),
      state: describeDelivery(alert),
      attempts: alert.attempts,
      lastFailure: alert.lastFailure,
    })),
  };
}

export async function saveWebhook(caller: Caller, input: unknown, origin: string): Promise<AlertsState> {
  requireAdmin(caller);
  const fields = { ...parseInput(settingsInput, input), origin };
  // Run under the old settings first. That marks the causes stored so far as seen, so a new webhook is not flooded with them.
  await detectAlerts();
  await database()
    .insert(alertSettings)
    .values({ ...fields, secret: `whsec_${randomBytes(24).toString("base64")}` })
    .onConflictDoUpdate({ target: alertSettings.id, set: fields });
  return readAlerts(caller);
}

export async function removeWebhook(caller: Caller): Promise<void> {
  requireAdmin(caller);
  await database().transaction(async (tx) => {
    await tx.delete(alertSettings);
    await tx.delete(alerts).where(isNotNull(alerts.nextAttemptAt));
  });
}
