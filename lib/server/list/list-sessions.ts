import { isAnyOf } from "@/db/bulk";
import { database } from "@/db/connection";
import { sessionCauses, sessions } from "@/db/schema/sessions";
import { pick, pluck } from "@/lib/base/maps";
import { isHarmful, SEVERITIES, type Status } from "@/lib/base/vocabulary";
import { COST_TOTALS, sumWaste } from "@/lib/cost/figures";
import type { BlockCounts, CauseSummary, SessionSummary } from "@/lib/protocol/session-view";
import { type Caller, canDeleteSession, requireMember } from "@/lib/server/caller";
import { parseInput } from "@/lib/server/input";
import { type AnalysisFailure, describeAnalysisFailure } from "@/lib/server/sessions/analysis-failure";
import { catchUp } from "@/lib/server/sessions/derive";
import { findSamples } from "@/lib/server/sessions/samples";
import { buildListOrder, listQuerySchema } from "./list-query";
import { type Listing, resolveListing } from "./listing";
import { loadSourceFiles, type SourceFiles } from "./source-files";

export interface ListedSession
  extends Pick<
      SessionSummary,
      "title" | "doubts" | "synthetic" | "strip" | "models" | "efforts" | "conversations" | "turns" | "requests" | "cost"
    >,
    BlockCounts,
    SourceFiles {
  id: string;
  /** Null while the session waits for analysis. The other figures are then those of its last analysis. */
  status: Status | null;
  /** Set while the session's analysis keeps failing. `status` is then null. */
  analysisFailure?: AnalysisFailure;
  tags: string[];
  sample: boolean;
  /** Worst first. */
  causes: Pick<CauseSummary, "fingerprint" | "cause" | "severity" | "label">[];
  /** The time of the session's last request, or of its upload if the log has no times. */
  activeAt: string;
  canDelete: boolean;
}

export interface SessionPage extends Omit<Listing, "condition"> {
  sessions: ListedSession[];
  page: number;
  pageSize: number;
  /** The number of stored samples, whatever the filters, and how many of them the caller may delete. */
  samples: { stored: number; removable: number };
}

type CauseRow = typeof sessionCauses.$inferSelect;

function compareWorstFirst(a: CauseRow, b: CauseRow): number {
  const bySeverity = SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity);
  // Among causes that harm no thinking, the costliest is the worst, whether it is a lint or a note.
  const byHarm = isHarmful(a) || isHarmful(b) ? bySeverity : 0;
  return byHarm || b.blocksLost - a.blocksLost || b.blocksAtRisk - a.blocksAtRisk || sumWaste(b) - sumWaste(a);
}

function toListedSession(
  caller: Caller,
  row: typeof sessions.$inferSelect,
  causes: CauseRow[],
  source?: SourceFiles,
): ListedSession {
  return {
    id: row.id,
    title: row.customTitle ?? row.title,
    ...pick(row, "status", "doubts", "synthetic", "tags", "sample", "strip", "models", "efforts"),
    ...pick(row, "conversations", "turns", "requests", "blocksLost", "blocksAtRisk"),
    analysisFailure: describeAnalysisFailure(row),
    ...(source ?? { file: null, files: 0 }),
    causes: causes
      .filter(({ sessionId }) => sessionId === row.id)
      .sort(compareWorstFirst)
      .map(({ fingerprint, cause, severity, label }) => ({ fingerprint, cause, severity, label })),
    cost: pick(row, ...COST_TOTALS),
    activeAt: row.activeAt.toISOString(),
    canDelete: canDeleteSession(caller, row.uploaderId),
  };
}

export async function listSessions(caller: Caller, input: unknown): Promise<SessionPage> {
  requireMember(caller);
  const query = parseInput(listQuerySchema, input);
  await catchUp();
  const { q = "", page, pageSize } = query;
  const { condition, ...counts } = await resolveListing(query);
  const rows = await database()
    .select()
    .from(sessions)
    .where(condition)
    .orderBy(...buildListOrder(query))
    .limit(pageSize)
    .offset((page - 1) * pageSize);
  const ids = pluck(rows, "id");
  const causes = await database().select().from(sessionCauses).where(isAnyOf(sessionCauses.sessionId, ids));
  const sources = await loadSourceFiles(ids, q);
  const samples = await findSamples(database());
  return {
    sessions: rows.map((row) => toListedSession(caller, row, causes, sources.get(row.id))),
    ...counts,
    page,
    pageSize,
    samples: {
      stored: samples.length,
      removable: samples.filter(({ uploaderId }) => canDeleteSession(caller, uploaderId)).length,
    },
  };
}
