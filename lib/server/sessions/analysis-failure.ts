import { and, gte, isNull, type SQL, sql } from "drizzle-orm";
import { isAnyOf } from "@/db/bulk";
import { database } from "@/db/connection";
import { type FailureReason, sessions } from "@/db/schema/sessions";
import { ActionError, describeFailure, isRetryable, listErrorCodes } from "../errors";
import type { SessionRow } from "./find-session";

/**
 * A failed analysis says nothing about the log, so it never becomes a status. The session stays pending and is retried after 1,
 * 2, 4 ... seconds, and in the end every 15 minutes. From the third failure in a row, the API and the screens show the failure.
 */

export interface AnalysisFailure {
  reason: FailureReason;
  /** What happened, and what to do. Holds no text from the log. */
  message: string;
  /** The number of failures in a row. */
  attempts: number;
}

const FIRST_RETRY_MS = 1000;
const LONGEST_RETRY_MS = 15 * 60_000;
const SHOWN_FROM_ATTEMPT = 3;

const MESSAGES: Record<FailureReason, string> = {
  timeout: "The database took too long to answer. If that goes on, check its load and its statement timeout.",
  conflict: "The database cancelled the work because it conflicted with another transaction.",
  database_unavailable: "The database could not be reached, or its disk was full.",
  out_of_memory: "The server or its database ran out of memory. If that goes on, give them more.",
  internal: "Prefixscope ran into an unexpected error. See the server's log for details.",
};

const REASONS_BY_CODE = new Map<string, FailureReason>([
  ["57014", "timeout"], // query_canceled
  ["55P03", "timeout"], // lock_not_available
  ["25P03", "timeout"], // idle_in_transaction_session_timeout
  ["40001", "conflict"], // serialization_failure
  ["40P01", "conflict"], // deadlock_detected
  ["53200", "out_of_memory"],
  ["ERR_WORKER_OUT_OF_MEMORY", "out_of_memory"],
]);

/** Selects the sessions whose failure is shown. */
export const KEEPS_FAILING = and(isNull(sessions.status), gte(sessions.failedAttempts, SHOWN_FROM_ATTEMPT));

function classifyFailure(error: unknown): FailureReason {
  const [reason] = listErrorCodes(error).flatMap((code) => REASONS_BY_CODE.get(code) ?? []);
  return reason ?? (isRetryable(error) ? "database_unavailable" : "internal");
}

/**
 * For an analysis that a page or a report is waiting for. Turns a timeout, a conflict or a lack of memory into a 503 that says
 * so. Any other error is returned unchanged, for `route` to explain.
 */
export function explainAnalysisError(error: unknown): unknown {
  const reason = classifyFailure(error);
  if (reason === "internal" || isRetryable(error)) return error;
  console.error(`An analysis failed: ${describeFailure(error)}`);
  return new ActionError(503, "analysis_failed", `The analysis failed. ${MESSAGES[reason]}`);
}

/** The wait before the next attempt, after `failures` in a row. The exponent is capped because `power` would overflow. */
function computeRetryDelayMs(failures: SQL): SQL {
  return sql`least(${FIRST_RETRY_MS}::int * power(2, least(${failures} - 1, 30)), ${LONGEST_RETRY_MS}::int)`;
}

/**
 * Counts a failure, and keeps the sessions claimed until their next attempt is due. Returns the distinct waits in milliseconds.
 */
export async function recordFailure(sessionIds: string[], error: unknown): Promise<number[]> {
  const failures = sql`${sessions.failedAttempts} + 1`;
  // Waiting for a row that another transaction has locked could deadlock. Such a row is skipped, and its claim expires instead.
  const unlockedIds = sql`select id from ${sessions} where ${isAnyOf(sessions.id, sessionIds)} and status is null for no key update skip locked`;
  const rows = await database()
    .update(sessions)
    .set({
      failedAttempts: failures,
      failureReason: classifyFailure(error),
      claimedUntil: sql`now() + ${computeRetryDelayMs(failures)} * interval '1 millisecond'`,
    })
    .where(sql`${sessions.id} = any(array(${unlockedIds}))`)
    .returning({ waitMs: computeRetryDelayMs(sql`${sessions.failedAttempts}`).mapWith(Number) });
  return [...new Set(rows.map(({ waitMs }) => waitMs))];
}

/** Undefined unless the session's analysis keeps failing. */
export function describeAnalysisFailure({
  failedAttempts: attempts,
  failureReason: reason,
}: Pick<SessionRow, "failedAttempts" | "failureReason">): AnalysisFailure | undefined {
  return reason && attempts >= SHOWN_FROM_ATTEMPT ? { reason, message: MESSAGES[reason], attempts } : undefined;
}
