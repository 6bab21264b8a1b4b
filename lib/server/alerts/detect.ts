import { randomUUID } from "node:crypto";
import { and, desc, eq, gt, inArray, isNull, lt, lte, not, or, type SQL, sql } from "drizzle-orm";
import { database, type Queryable, type Tx } from "@/db/connection";
import { alertSettings, alerts, seenCauses } from "@/db/schema/alerts";
import { sessionCauses, sessions } from "@/db/schema/sessions";
import { isHarmful, SEVERITIES } from "@/lib/base/vocabulary";
import { formatCount } from "@/lib/base/words";
import { buildFindingPath } from "@/lib/protocol/fingerprint";
import { IS_REAL, IS_SYNTHETIC, isInRealSession } from "../sessions/samples";

/**
 * Detects what deserves an alert, and queues it in the `alerts` table. Samples and runs of `prefixscope test` are ignored. An
 * alert leaves the server, so it holds only counts and causes' labels, and never log text such as titles, tags or file names.
 */

export const DEFAULT_WINDOW_HOURS = 24;

/** Selects the causes that harm thinking. The others, such as a misplaced cache marker, only cost money, and never alert. */
const IS_HARMFUL_CAUSE: SQL = inArray(
  sessionCauses.severity,
  SEVERITIES.filter((severity) => isHarmful({ severity })),
);

const subtractHoursFromNow = (hours: number): SQL => sql`now() - make_interval(hours => ${hours})`;

/** Goes by the time of upload, since a log can arrive long after it was written. */
export async function countRecentlyBroken(db: Queryable, windowHours: number): Promise<number> {
  return db.$count(
    sessions,
    and(IS_REAL, eq(sessions.status, "broken"), gt(sessions.updatedAt, subtractHoursFromNow(windowHours))),
  );
}

/**
 * Queues an alert when a cause first shows, and another when it first becomes a break. Without `isEnabled` it only marks causes
 * as seen.
 */
async function queueNewCauses(tx: Tx, isEnabled: boolean): Promise<void> {
  const { fingerprint, cause, severity, label, sessionId } = sessionCauses;
  const breaks = eq(severity, "break");
  const newCauses = await tx
    .selectDistinctOn([fingerprint], { fingerprint, cause, severity, label, sessionId, seen: seenCauses.fingerprint })
    .from(sessionCauses)
    .leftJoin(seenCauses, eq(seenCauses.fingerprint, fingerprint))
    .where(
      and(IS_HARMFUL_CAUSE, or(isNull(seenCauses.fingerprint), and(breaks, not(seenCauses.broke))), isInRealSession(sessionId)),
    )
    .orderBy(fingerprint, desc(breaks));
  for (const { seen, ...found } of newCauses) {
    const broke = found.severity === "break";
    // If several servers find the cause at once, only one of them changes this row, and that one queues the alert.
    const claimed = await tx
      .insert(seenCauses)
      .values({ fingerprint: found.fingerprint, broke })
      .onConflictDoUpdate({ target: seenCauses.fingerprint, set: { broke }, setWhere: lt(seenCauses.broke, broke) })
      .returning();
    if (claimed.length === 0 || !isEnabled) continue;
    await tx.insert(alerts).values({
      id: randomUUID(),
      type: "new_cause",
      message: `${seen ? "A known cause now breaks" : `New cause (${found.severity})`}: ${found.label}.`,
      path: buildFindingPath(found.sessionId, found.fingerprint),
      data: JSON.stringify({ ...found, seenBefore: seen !== null }),
    });
  }
}

/** Alerts at most once in a window, so no session is counted in two alerts. */
async function queueBrokenSessions(tx: Tx, threshold: number, windowHours: number): Promise<void> {
  const broken = await countRecentlyBroken(tx, windowHours);
  if (broken < threshold) return;
  const claimed = await tx
    .update(alertSettings)
    .set({ thresholdAlertedAt: sql`now()` })
    .where(or(isNull(alertSettings.thresholdAlertedAt), lte(alertSettings.thresholdAlertedAt, subtractHoursFromNow(windowHours))))
    .returning({ id: alertSettings.id });
  if (claimed.length === 0) return;
  const hasSamples = (await tx.$count(sessions, IS_SYNTHETIC)) > 0;
  await tx.insert(alerts).values({
    id: randomUUID(),
    type: "broken_sessions",
    message: `${formatCount(broken, "broken session")} arrived in the last ${formatCount(windowHours, "hour")}. The threshold is ${threshold}.`,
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
