import { and, eq, isNull, lt, lte, sql } from "drizzle-orm";
import { database } from "@/db/connection";
import { alertSettings, alerts } from "@/db/schema/alerts";
import { detectAlerts } from "./detect";
import { postAlert } from "./webhook";

/** The wait between attempts doubles from one minute, so the last attempt comes after about 17 hours. */
const MAX_ATTEMPTS = 11;
const MAX_PER_SWEEP = 20;

/**
 * Claims one alert that is due, by scheduling its next attempt. That keeps other servers off it, and retries it if this server
 * dies while sending.
 */
async function claimDueAlert(): Promise<typeof alerts.$inferSelect | undefined> {
  const due = database()
    .select({ id: alerts.id })
    .from(alerts)
    .where(lte(alerts.nextAttemptAt, sql`now()`))
    .orderBy(alerts.nextAttemptAt)
    .limit(1)
    .for("update", { skipLocked: true });
  const [alert] = await database()
    .update(alerts)
    .set({
      attempts: sql`${alerts.attempts} + 1`,
      nextAttemptAt: sql`now() + interval '1 minute' * power(2, ${alerts.attempts})`,
    })
    .where(eq(alerts.id, sql`(${due})`))
    .returning();
  return alert;
}

async function sendDueAlerts(): Promise<void> {
  const [settings] = await database().select().from(alertSettings);
  for (let sent = 0; settings && sent < MAX_PER_SWEEP; sent++) {
    const alert = await claimDueAlert();
    if (!alert) return;
    const lastFailure = await postAlert(alert, settings);
    const finished = lastFailure === null || alert.attempts >= MAX_ATTEMPTS;
    await database()
      .update(alerts)
      .set({ lastFailure, deliveredAt: lastFailure === null ? sql`now()` : null, ...(finished && { nextAttemptAt: null }) })
      .where(eq(alerts.id, alert.id));
    // The other alerts would most likely fail too, and each could delay the sweep by a whole timeout.
    if (lastFailure !== null) return;
  }
}

export async function sweepAlerts(): Promise<void> {
  await detectAlerts();
  await sendDueAlerts();
  await database()
    .delete(alerts)
    .where(and(isNull(alerts.nextAttemptAt), lt(alerts.createdAt, sql`now() - interval '30 days'`)));
}
