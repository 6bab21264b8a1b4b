import { and, count, countDistinct, isNotNull, isNull, sum } from "drizzle-orm";
import { database } from "@/db/connection";
import { alertSettings, alerts, seenCauses } from "@/db/schema/alerts";
import { sessionCauses, sessions } from "@/db/schema/sessions";
import { STATUSES } from "@/lib/model/vocabulary";
import { type Caller, requireMember } from "../caller";
import { ActionError } from "../errors";
import { bearerToken, tokenHashOf } from "../secret-token";
import { KEEPS_FAILING } from "../sessions/analysis-failure";
import { IS_REAL, ofRealSession } from "../sessions/samples";
import { spanCounts } from "../traces/intake";
import { countRecentlyBroken, DEFAULT_WINDOW_HOURS } from "./detect";

/** Every label's value is a word of our own vocabulary, so none needs escaping or can hold log text. */
type Sample = [labels: Record<string, string>, value: number | string | null];

function gauge(name: string, help: string, samples: Sample[]): string {
  const lines = samples.map(([labels, value]) => {
    const pairs = Object.entries(labels).map(([label, word]) => `${label}="${word}"`);
    return `prefixscope_${name}${pairs.length > 0 ? `{${pairs.join(",")}}` : ""} ${value ?? 0}\n`;
  });
  return `# HELP prefixscope_${name} ${help}\n# TYPE prefixscope_${name} gauge\n${lines.join("")}`;
}

/** A scraper's own token opens nothing else. Hashes are compared, so that the time taken says nothing of the token. */
function requireMetricsToken(caller: Caller, headers: Headers): void {
  const [given, expected] = [bearerToken(headers), process.env.PREFIXSCOPE_METRICS_TOKEN];
  if (given && expected && tokenHashOf(given) === tokenHashOf(expected)) return;
  if (caller.kind !== "token") {
    throw new ActionError(401, "unauthorized", "Send the server's PREFIXSCOPE_METRICS_TOKEN as `Authorization: Bearer TOKEN`.");
  }
  requireMember(caller);
}

/** Of the real sessions: samples and synthetic runs count in none. */
export async function readMetrics(caller: Caller, headers: Headers): Promise<string> {
  requireMetricsToken(caller, headers);
  const db = database();
  const byStatus = await db
    .select({ status: sessions.status, sessions: count() })
    .from(sessions)
    .where(IS_REAL)
    .groupBy(sessions.status);
  const byCause = await db
    .select({
      labels: { cause: sessionCauses.cause, severity: sessionCauses.severity },
      sessions: countDistinct(sessionCauses.sessionId),
      blocksLost: sum(sessionCauses.blocksLost),
      blocksAtRisk: sum(sessionCauses.blocksAtRisk),
      extraOutputTokens: sum(sessionCauses.extraOutputTokens),
      rewrittenTokens: sum(sessionCauses.rewrittenTokens),
    })
    .from(sessionCauses)
    .where(ofRealSession(sessionCauses.sessionId))
    .groupBy(sessionCauses.cause, sessionCauses.severity)
    .orderBy(sessionCauses.cause, sessionCauses.severity);
  const perCause = (figure: Exclude<keyof (typeof byCause)[number], "labels">): Sample[] =>
    byCause.map((row) => [row.labels, row[figure]]);
  const [settings] = await db.select({ windowHours: alertSettings.windowHours }).from(alertSettings);

  return [
    gauge(
      "sessions",
      "Stored sessions by status.",
      STATUSES.map((status) => [{ status }, byStatus.find((row) => row.status === status)?.sessions ?? 0]),
    ),
    gauge("failing_analyses", "Stored sessions that have no status because their analysis keeps failing.", [
      [{}, await db.$count(sessions, and(IS_REAL, KEEPS_FAILING))],
    ]),
    gauge("recent_broken_sessions", "Broken sessions that arrived within the alert window.", [
      [{}, await countRecentlyBroken(db, settings?.windowHours ?? DEFAULT_WINDOW_HOURS)],
    ]),
    gauge("causes_seen", "Distinct causes ever seen.", [[{}, await db.$count(seenCauses)]]),
    gauge("cause_sessions", "Stored sessions that show a cause.", perCause("sessions")),
    gauge("blocks_lost", "Thinking blocks lost in stored sessions.", perCause("blocksLost")),
    gauge("blocks_at_risk", "Mismatched thinking blocks that were let through or not checked.", perCause("blocksAtRisk")),
    gauge("estimated_extra_output_tokens", "Estimated extra output in stored sessions.", perCause("extraOutputTokens")),
    gauge("cache_rewritten_tokens", "Cache rewrites that a cause explains.", perCause("rewrittenTokens")),
    gauge("spans", "Spans sent to this server since it started: calls to Claude, other spans, and those it could not read.", [
      [{ outcome: "call" }, spanCounts().calls],
      [{ outcome: "other" }, spanCounts().others],
      [{ outcome: "rejected" }, spanCounts().rejected],
    ]),
    gauge("undelivered_alerts", "Alerts that wait for a retry, or were given up in the last 30 days.", [
      [{ state: "pending" }, await db.$count(alerts, isNotNull(alerts.nextAttemptAt))],
      [{ state: "failed" }, await db.$count(alerts, and(isNull(alerts.nextAttemptAt), isNull(alerts.deliveredAt)))],
    ]),
  ].join("");
}
