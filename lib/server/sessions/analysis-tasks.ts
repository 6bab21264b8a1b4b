import { desc, eq } from "drizzle-orm";
import { anyOf } from "@/db/bulk";
import type { Tx } from "@/db/connection";
import { inSnapshot } from "@/db/locks";
import { placements } from "@/db/schema/imports";
import { sessionRequests } from "@/db/schema/requests";
import { sessions } from "@/db/schema/sessions";
import { groupBy, pluck } from "@/lib/base/maps";
import { examine } from "@/lib/engine";
import { type GapFacts, type LogGap, toLogGap } from "@/lib/log/gaps";
import type { Problem } from "@/lib/log/log";
import { buildSummary } from "@/lib/report/build-summary";
import { buildReport, type Report } from "@/lib/report/json-report";
import { serverModels } from "../models";
import { currentRequests, loadScope } from "./load-log";
import { loadSessions } from "./session-cache";
import type { Derived } from "./summaries";

/** These run in a worker thread. Each reads in one snapshot and analyses after it, when the connection is free again. */

export async function summariseSessions(sessionIds: string[]): Promise<Derived[]> {
  const { rows, scopes, loaded } = await inSnapshot(async (tx) => {
    const { id, revision, updatedAt, gaps } = sessions;
    const rows = await tx.select({ id, revision, updatedAt, gaps }).from(sessions).where(anyOf(id, sessionIds));
    const bySession = groupBy(await currentRequests(tx, sessionIds), ({ sessionId }) => sessionId);
    const scopes = new Map([...bySession].map(([sessionId, held]) => [sessionId, held.map(({ requestId }) => requestId)]));
    return { rows, scopes, loaded: await loadSessions(tx, scopes) };
  });
  return rows.flatMap(({ gaps, ...row }) => {
    const examination = loaded.get(row.id)?.examine({ scope: scopes.get(row.id) ?? [], gaps });
    return examination ? { ...row, summary: buildSummary(examination) } : [];
  });
}

/** For several sessions in one log. A gap that falls on several of them is still one gap. */
async function gapsOfSessions(tx: Tx, held: { sessionId: string; key: string }[]): Promise<LogGap[]> {
  const bySession = groupBy(held, ({ sessionId }) => sessionId);
  const rows = await tx
    .select({ id: sessions.id, gaps: sessions.gaps })
    .from(sessions)
    .where(anyOf(sessions.id, [...bySession.keys()]));
  const all = rows.flatMap(({ id, gaps }) => gaps.map((gap) => ({ gap, keys: pluck(bySession.get(id) ?? [], "key") })));
  return [...groupBy(all, ({ gap }) => JSON.stringify(gap)).values()].flatMap((same) =>
    same[0]
      ? toLogGap(
          same[0].gap,
          same.flatMap(({ keys }) => keys),
        )
      : [],
  );
}

export async function reportImport(job: {
  importId: string;
  problems: Problem[];
  gaps: GapFacts[];
  blocks: boolean;
}): Promise<Report> {
  const { log, placed } = await inSnapshot(async (tx) => {
    const { position, file, index, line } = placements;
    const held = await tx
      .selectDistinctOn([position], { file, index, line, sessionId: sessionRequests.sessionId, arrival: sessionRequests.arrival })
      .from(placements)
      .innerJoin(sessionRequests, eq(sessionRequests.key, placements.key))
      .where(eq(placements.importId, job.importId))
      .orderBy(position, desc(sessionRequests.requestId));
    const sessionIds = [...new Set(pluck(held, "sessionId"))];
    const current = await currentRequests(tx, sessionIds);
    const gaps = [...(await gapsOfSessions(tx, current)), ...job.gaps.map((gap) => toLogGap(gap, []))];
    // A request's key changes when its reply arrives.
    const keys = new Map(current.map(({ arrival, key }) => [arrival, key]));
    return {
      log: { ...(await loadScope(tx, pluck(current, "requestId"))), gaps },
      placed: held.map(({ sessionId, arrival, ...place }) => ({ ...place, key: keys.get(arrival) ?? "" })),
    };
  });
  return buildReport(examine(log, { models: serverModels() }), {
    placements: placed,
    problems: job.problems,
    blocks: job.blocks,
  });
}
