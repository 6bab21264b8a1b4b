import { and, count, countDistinct, isNotNull, isNull, sum } from "drizzle-orm";
import { database } from "@/db/connection";
import { alertSettings, alerts, seenCauses } from "@/db/schema/alerts";
import { sessionCauses, sessionRemainders, sessions } from "@/db/schema/sessions";
import { isHarmful, STATUSES } from "@/lib/base/vocabulary";
import { type Caller, requireMember } from "../caller";
import { ActionError } from "../errors";
import { hashToken, readBearerToken } from "../secret-token";
import { KEEPS_FAILING } from "../sessions/analysis-failure";
import { IS_REAL, isInRealSession } from "../sessions/samples";
import { getSpanCounts } from "../traces/intake";
import { countRecentlyBroken, DEFAULT_WINDOW_HOURS } from "./detect";

/** One line of a Prometheus metric. Label values come from our own vocabulary, so they need no escaping and hold no log text. */
type Sample = [labels: Record<string, string>, value: number | string | null];

function formatGauge(name: string, help: string, samples: Sample[]): string {
  const lines = samples.map(([labels, value]) => {
    const pairs = Object.entries(labels).map(([label, word]) => `${label}="${word}"`);
    return `prefixscope_${name}${pairs.length > 0 ? `{${pairs.join(",")}}` : ""} ${value ?? 0}\n`;
  });
  return `# HELP prefixscope_${name} ${help}\n# TYPE prefixscope_${name} gauge\n${lines.join("")}`;
}

/** Admits the scraper's token, which opens nothing else, or a member's API token. Comparing hashes prevents a timing attack. */
function requireMetricsToken(caller: Caller, headers: Headers): void {
  const given = readBearerToken(headers);
  const expected = process.env.PREFIXSCOPE_METRICS_TOKEN;
  if (given && expected && hashToken(given) === hashToken(expected)) return;
  if (caller.kind !== "token") {
    throw new ActionError(401, "unauthorized", "Send the server's PREFIXSCOPE_METRICS_TOKEN as `Authorization: Bearer TOKEN`.");
  }
  requireMember(caller);
}

/** The metrics in Prometheus's text format. Samples and runs of `prefixscope test` are left out. */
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
      missedTokens: sum(sessionCauses.missedTokens),
    })
    .from(sessionCauses)
    .where(isInRealSession(sessionCauses.sessionId))
    .groupBy(sessionCauses.cause, sessionCauses.severity)
    .orderBy(sessionCauses.cause, sessionCauses.severity);
  // A rule that fires on any series of `cause_sessions` must not fire for a cause that only costs money.
  const harmful = byCause.filter(({ labels }) => isHarmful(labels));
  const listByCause = (figure: Exclude<keyof (typeof byCause)[number], "labels">, rows = harmful): Sample[] =>
    rows.map((row) => [row.labels, row[figure]]);
  const byReason = await db
    .select({ reason: sessionRemainders.reason, tokens: sum(sessionRemainders.tokens) })
    .from(sessionRemainders)
    .where(isInRealSession(sessionRemainders.sessionId))
    .groupBy(sessionRemainders.reason)
    .orderBy(sessionRemainders.reason);
  const [settings] = await db.select({ windowHours: alertSettings.windowHours }).from(alertSettings);

  return [
    formatGauge(
      "sessions",
      "Stored sessions by status.",
      STATUSES.map((status) => [{ status }, byStatus.find((row) => row.status === status)?.sessions ?? 0]),
    ),
    formatGauge("failing_analyses", "Stored sessions that have no status because their analysis keeps failing.", [
      [{}, await db.$count(sessions, and(IS_REAL, KEEPS_FAILING))],
    ]),
    formatGauge("recent_broken_sessions", "Broken sessions that arrived within the alert window.", [
      [{}, await countRecentlyBroken(db, settings?.windowHours ?? DEFAULT_WINDOW_HOURS)],
    ]),
    formatGauge("causes_seen", "Distinct causes ever seen.", [[{}, await db.$count(seenCauses)]]),
    formatGauge("cause_sessions", "Stored sessions that show a cause which harms thinking.", listByCause("sessions")),
    formatGauge("blocks_lost", "Thinking blocks lost in stored sessions.", listByCause("blocksLost")),
    formatGauge(
      "blocks_at_risk",
      "Thinking blocks that no longer match their conversation, but that the API let through or did not verify.",
      listByCause("blocksAtRisk"),
    ),
    formatGauge("estimated_extra_output_tokens", "Estimated extra output in stored sessions.", listByCause("extraOutputTokens")),
    formatGauge("cache_rewritten_tokens", "Cache rewrites that a cause explains.", listByCause("rewrittenTokens", byCause)),
    formatGauge(
      "other_cache_rewritten_tokens",
      "Cache rewrites that no cause explains, such as those after an entry expired.",
      byReason.map(({ reason, tokens }) => [{ reason }, tokens]),
    ),
    formatGauge(
      "estimated_missed_cache_tokens",
      "Estimated tokens that a better cache marker would have read.",
      listByCause("missedTokens", byCause),
    ),
    formatGauge(
      "spans",
      "Spans sent to this server since it started: calls to Claude, other spans, and those it could not read.",
      [
        [{ outcome: "call" }, getSpanCounts().calls],
        [{ outcome: "other" }, getSpanCounts().others],
        [{ outcome: "rejected" }, getSpanCounts().rejected],
      ],
    ),
    formatGauge("undelivered_alerts", "Alerts that wait for a retry, or were given up in the last 30 days.", [
      [{ state: "pending" }, await db.$count(alerts, isNotNull(alerts.nextAttemptAt))],
      [{ state: "failed" }, await db.$count(alerts, and(isNull(alerts.nextAttemptAt), isNull(alerts.deliveredAt)))],
    ]),
  ].join("");
}
