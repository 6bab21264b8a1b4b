import { desc, eq } from "drizzle-orm";
import { isAnyOf } from "@/db/bulk";
import type { Tx } from "@/db/connection";
import { readInSnapshot } from "@/db/locks";
import { placements } from "@/db/schema/imports";
import { sessionRequests } from "@/db/schema/requests";
import { sessions } from "@/db/schema/sessions";
import { groupBy, pluck } from "@/lib/base/maps";
import { examine } from "@/lib/engine";
import { type GapFacts, type LogGap, toLogGap } from "@/lib/log/gaps";
import type { Log, Placement, Problem } from "@/lib/log/log";
import { buildSummary } from "@/lib/report/build-summary";
import { buildReport } from "@/lib/report/json-report";
import type { Report } from "@/lib/report/report-types";
import { loadNeighbourhoods } from "../neighbours/neighbourhoods";
import { PRESENT_NEIGHBOURS } from "../neighbours/starts";
import type { TaskContext } from "../workers/task-context";
import { listCurrentRequests, loadScope } from "./load-log";
import { loadSessions } from "./session-cache";
import type { SummarisedSession } from "./summaries";

/**
 * The worker tasks that analyse stored sessions for a summary or a report. Each reads everything in one transaction, and analyses
 * only after that has ended, so that it does not hold the database connection meanwhile.
 */

/** A session that no longer exists is left out of the result. */
export async function summariseSessions({ database, models }: TaskContext, sessionIds: string[]): Promise<SummarisedSession[]> {
  const { rows, scopes, loaded, neighbourhoods } = await readInSnapshot(async (tx) => {
    const { id, revision, updatedAt, gaps } = sessions;
    const rows = await tx
      .select({ id, revision, updatedAt, gaps, neighbours: PRESENT_NEIGHBOURS })
      .from(sessions)
      .where(isAnyOf(id, sessionIds));
    const bySession = groupBy(await listCurrentRequests(tx, sessionIds), ({ sessionId }) => sessionId);
    const scopes = new Map([...bySession].map(([sessionId, requests]) => [sessionId, pluck(requests, "requestId")]));
    const loaded = await loadSessions(tx, scopes, models);
    return { rows, scopes, loaded, neighbourhoods: await loadNeighbourhoods(tx, rows, models) };
  }, database);
  return rows.flatMap(({ gaps, ...row }) => {
    const snapshot = { scope: scopes.get(row.id) ?? [], gaps };
    const examination = loaded.get(row.id)?.examine(snapshot, { neighbourhood: neighbourhoods.get(row.id) });
    return examination ? { ...row, summary: buildSummary(examination) } : [];
  });
}

/** The gaps of several sessions, for one combined log. A gap that is stored on more than one of them counts once. */
async function loadCombinedGaps(tx: Tx, requests: { sessionId: string; key: string }[]): Promise<LogGap[]> {
  const bySession = groupBy(requests, ({ sessionId }) => sessionId);
  const rows = await tx
    .select({ id: sessions.id, gaps: sessions.gaps })
    .from(sessions)
    .where(isAnyOf(sessions.id, [...bySession.keys()]));
  const storedGaps = rows.flatMap(({ id, gaps }) => gaps.map((gap) => ({ gap, keys: pluck(bySession.get(id) ?? [], "key") })));
  return [...groupBy(storedGaps, ({ gap }) => JSON.stringify(gap)).values()].flatMap((copies) => {
    const requestKeys = copies.flatMap(({ keys }) => keys);
    return copies[0] ? toLogGap(copies[0].gap, requestKeys) : [];
  });
}

interface ReportJob {
  importId: string;
  problems: Problem[];
  /** The import's gaps that belong to no session. */
  gaps: GapFacts[];
  /** Whether to list each request's thinking blocks. */
  blocks: boolean;
}

/** Loads all the sessions that hold a request of the import as one log, and where the import's files had each request. */
async function loadImportedLog(tx: Tx, job: ReportJob): Promise<{ log: Log; places: Placement[] }> {
  const { position, file, index, line } = placements;
  const placed = await tx
    .selectDistinctOn([position], { file, index, line, sessionId: sessionRequests.sessionId, arrival: sessionRequests.arrival })
    .from(placements)
    .innerJoin(sessionRequests, eq(sessionRequests.key, placements.key))
    .where(eq(placements.importId, job.importId))
    .orderBy(position, desc(sessionRequests.requestId));
  const current = await listCurrentRequests(tx, [...new Set(pluck(placed, "sessionId"))]);
  const gaps = [...(await loadCombinedGaps(tx, current)), ...job.gaps.map((gap) => toLogGap(gap, []))];
  // A request's key changes when its reply arrives in a later upload, while its arrival number stays.
  const keysByArrival = new Map(current.map(({ arrival, key }) => [arrival, key]));
  return {
    log: { ...(await loadScope(tx, pluck(current, "requestId"))), gaps },
    places: placed.map(({ sessionId, arrival, ...place }) => ({ ...place, key: keysByArrival.get(arrival) ?? "" })),
  };
}

export async function reportImport({ database, models }: TaskContext, job: ReportJob): Promise<Report> {
  const { log, places } = await readInSnapshot((tx) => loadImportedLog(tx, job), database);
  return buildReport(examine(log, { models }), { placements: places, problems: job.problems, blocks: job.blocks });
}
