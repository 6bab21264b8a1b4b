import { randomUUID } from "node:crypto";
import { and, desc, eq, gt, isNull, lt, lte, not, or, type SQL, sql } from "drizzle-orm";
import { database, type Queryable, type Tx } from "@/db/connection";
import { alertSettings, alerts, seenCauses } from "@/db/schema/alerts";
import { sessionCauses, sessions } from "@/db/schema/sessions";
import { counted } from "@/lib/base/words";
import { editPath } from "@/lib/protocol/fingerprint";
import { IS_REAL, IS_SYNTHETIC, ofRealSession } from "../sessions/samples";

/**
 * Alerts are made of counts and of causes' labels, and leave samples and synthetic runs out.
 * Titles, tags, file names and paths are log text, and never go into one.
 */

export const DEFAULT_WINDOW_HOURS = 24;

const hoursAgo = (hours: number): SQL => sql`now() - make_interval(hours => ${hours})`;

/** By the time of upload, as a log can arrive long after it was written. */
export async function countRecentlyBroken(db: Queryable, windowHours: number): Promise<number> {
  return db.$count(sessions, and(IS_REAL, eq(sessions.status, "broken"), gt(sessions.updatedAt, hoursAgo(windowHours))));
}

/** A cause is news when it first shows, and once more when one that was only a risk breaks. */
async function queueNewCauses(tx: Tx, wanted: boolean): Promise<void> {
  const { fingerprint, cause, severity, label, sessionId } = sessionCauses;
  const breaks = eq(severity, "break");
  const news = await tx
    .selectDistinctOn([fingerprint], { fingerprint, cause, severity, label, sessionId, seen: seenCauses.fingerprint })
    .from(sessionCauses)
    .leftJoin(seenCauses, eq(seenCauses.fingerprint, fingerprint))
    .where(and(or(isNull(seenCauses.fingerprint), and(breaks, not(seenCauses.broke))), ofRealSession(sessionId)))
    .orderBy(fingerprint, desc(breaks));
  for (const { seen, ...found } of news) {
    const broke = found.severity === "break";
    // Of several servers that find it, one writes the row.
    const claimed = await tx
      .insert(seenCauses)
      .values({ fingerprint: found.fingerprint, broke })
      .onConflictDoUpdate({ target: seenCauses.fingerprint, set: { broke }, setWhere: lt(seenCauses.broke, broke) })
      .returning();
    if (claimed.length === 0 || !wanted) continue;
    await tx.insert(alerts).values({
      id: randomUUID(),
      type: "new_cause",
      message: `${seen ? "A known cause now breaks" : `New cause (${found.severity})`}: ${found.label}.`,
      path: editPath(found.sessionId, found.fingerprint),
      data: JSON.stringify({ ...found, seenBefore: seen !== null }),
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
  const hasSamples = (await tx.$count(sessions, IS_SYNTHETIC)) > 0;
  await tx.insert(alerts).values({
    id: randomUUID(),
    type: "broken_sessions",
    message: `${counted(broken, "broken session")} arrived in the last ${counted(windowHours, "hour")}. The threshold is ${threshold}.`,
    path: `/?status=broken${hasSamples ? "&samples=hide" : ""}`,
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
