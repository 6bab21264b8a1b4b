import { randomUUID } from "node:crypto";
import { and, eq, gt, isNull, lte, notExists, or, type SQL, sql } from "drizzle-orm";
import { database, type Queryable, type Tx } from "@/db/connection";
import { alertSettings, alerts, seenCauses } from "@/db/schema/alerts";
import { sessionCauses, sessions } from "@/db/schema/sessions";
import { counted } from "@/lib/model/words";

/** Alerts are made of counts and of causes' labels. Titles, tags and paths are log text, and never go into one. */

export const DEFAULT_WINDOW_HOURS = 24;

const hoursAgo = (hours: number): SQL => sql`now() - make_interval(hours => ${hours})`;

/** By the time of upload, as a log can arrive long after it was written. */
export async function countRecentlyBroken(db: Queryable, windowHours: number): Promise<number> {
  return db.$count(sessions, and(eq(sessions.status, "broken"), gt(sessions.updatedAt, hoursAgo(windowHours))));
}

async function queueNewCauses(tx: Tx, wanted: boolean): Promise<void> {
  const { fingerprint, cause, severity, label, sessionId } = sessionCauses;
  const unseen = await tx
    .selectDistinctOn([fingerprint], { fingerprint, cause, severity, label, sessionId })
    .from(sessionCauses)
    .where(notExists(tx.select().from(seenCauses).where(eq(seenCauses.fingerprint, fingerprint))))
    .orderBy(fingerprint);
  for (const found of unseen) {
    // Of several servers that find it, one inserts the row.
    const claimed = await tx.insert(seenCauses).values({ fingerprint: found.fingerprint }).onConflictDoNothing().returning();
    if (claimed.length === 0 || !wanted) continue;
    await tx.insert(alerts).values({
      id: randomUUID(),
      type: "new_cause",
      message: `New cause (${found.severity}): ${found.label}.`,
      path: `/sessions/${found.sessionId}?cause=${found.cause}`,
      data: JSON.stringify(found),
    });
  }
}

/** At most once a window, so each alert counts sessions that the last one did not. */
async function queueBrokenSessions(tx: Tx, threshold: number, windowHours: number): Promise<void> {
  const broken = await countRecentlyBroken(tx, windowHours);
  if (broken < threshold) return;
  const claimed = await tx
    .update(alertSettings)
    .set({ thresholdAlertedAt: sql`now()` })
    .where(or(isNull(alertSettings.thresholdAlertedAt), lte(alertSettings.thresholdAlertedAt, hoursAgo(windowHours))))
    .returning({ id: alertSettings.id });
  if (claimed.length === 0) return;
  await tx.insert(alerts).values({
    id: randomUUID(),
    type: "broken_sessions",
    message: `${counted(broken, "broken session")} arrived in the last ${counted(windowHours, "hour")}. The threshold is ${threshold}.`,
    path: "/?status=broken",
    data: JSON.stringify({ brokenSessions: broken, threshold, windowHours }),
  });
}

export async function detectAlerts(): Promise<void> {
  await database().transaction(async (tx) => {
    const [settings] = await tx.select().from(alertSettings);
    await queueNewCauses(tx, settings?.onNewCause ?? false);
    if (settings?.brokenThreshold) await queueBrokenSessions(tx, settings.brokenThreshold, settings.windowHours);
  });
}
