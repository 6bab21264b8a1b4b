import { pluck } from "@/lib/base/maps";
import type { CallsInLogs } from "@/lib/import/spans/log-records";
import type { SpanCounts, SpanSummary } from "@/lib/import/spans/span-reader";
import { type Caller, requireMember } from "../caller";
import { type ActionError, describeFailure, isDiskFull, isRetryable } from "../errors";
import { getRuntime } from "../runtime";
import { listNotices, recordSightings, type ShownNotice, type Sighting } from "./notices";
import { rememberCalls } from "./traced-calls";

/** Takes note of what each OTLP request brought, and answers `GET /api/traces`. */

/** The counts are those of this server process since it started. The notices are those of all servers. */
export interface TraceIntake extends SpanCounts {
  /** Batches that were refused whole. */
  refusedBatches: number;
  /** Why spans or batches were lately refused, newest first, dismissed or not. It holds no text from a span. */
  problem: string | null;
  /** What Home shows: the notices that hold and were not dismissed. */
  notices: Omit<ShownNotice, "dismissed">[];
}

const NO_CALLS = "None of the spans so far is a call to Claude. Add instrumentation for those calls.";
const MAX_PROBLEMS = 5;
const BUSY_NOTED_EVERY_MS = 60_000;

export const getSpanCounts = (): SpanCounts => getRuntime().traceCounts;

/** The request has been dealt with by now, so a failure to take note of it must not change the answer. */
function reportFailure(error: unknown): void {
  if (!isRetryable(error) && !isDiskFull(error)) console.error(`Noting a batch of spans failed: ${describeFailure(error)}`);
}

function listSightings({ counts, services }: SpanSummary): Sighting[] {
  const sightings = services.flatMap(({ service, hasCalls, problems }): Sighting[] => [
    ...problems.map(
      ({ problem, mayBeDuplicate }): Sighting => ({
        service,
        kind: mayBeDuplicate ? "maybe_duplicate" : "unread",
        message: problem,
      }),
    ),
    ...(hasCalls ? [{ service, kind: "calls" as const, message: "" }] : []),
  ]);
  return sightings.length === 0 && counts.others > 0 ? [{ kind: "no_calls", message: NO_CALLS }] : sightings;
}

export async function noteBatch(summary: SpanSummary): Promise<void> {
  const { traceCounts } = getRuntime();
  for (const name of ["calls", "others", "rejected"] as const) traceCounts[name] += summary.counts[name];
  await Promise.all([recordSightings(listSightings(summary)), rememberCalls(summary.callPlaces)]).catch(reportFailure);
}

export async function noteRefusal({ status, message }: ActionError): Promise<void> {
  const runtime = getRuntime();
  runtime.traceCounts.refusedBatches++;
  const record = (): Promise<void> => recordSightings([{ kind: "refused", message }]).catch(reportFailure);
  if (status !== 503) return record();
  // An overloaded server must answer at once, and must not give the database more work for each batch that it turns away.
  if (Date.now() - runtime.busyNotedAt < BUSY_NOTED_EVERY_MS) return;
  runtime.busyNotedAt = Date.now();
  void record();
}

/** A service can put the same messages on its spans too, and then nothing is lost. */
export async function noteCallsInLogs(found: CallsInLogs[]): Promise<void> {
  const sightings = found.map(({ service, problem }): Sighting => ({ service, kind: "maybe_duplicate", message: problem }));
  await recordSightings(sightings).catch(reportFailure);
}

export async function getTraceIntake(caller: Caller): Promise<TraceIntake> {
  requireMember(caller);
  const notices = await listNotices();
  const problems = notices.filter(({ kind }) => kind !== "no_calls");
  return {
    ...getRuntime().traceCounts,
    problem: [...new Set(pluck(problems, "message"))].slice(0, MAX_PROBLEMS).join(" ") || null,
    notices: notices.flatMap(({ dismissed, ...notice }) => (dismissed ? [] : notice)),
  };
}
