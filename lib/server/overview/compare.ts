import { and, eq, isNotNull, isNull, type SQL } from "drizzle-orm";
import { z } from "zod";
import { database } from "@/db/connection";
import { imports } from "@/db/schema/imports";
import { sessions } from "@/db/schema/sessions";
import { compareRuns, type FixOutcome, groupIntoDoubts } from "@/lib/engine";
import type { GapFacts } from "@/lib/log/gaps";
import type { RunEvidence } from "@/lib/protocol/results";
import { type Caller, requireMember } from "@/lib/server/caller";
import { ActionError } from "@/lib/server/errors";
import { parseInput } from "@/lib/server/input";
import { isInImport } from "@/lib/server/list/import-sessions";
import { catchUp } from "@/lib/server/sessions/derive";
import { findSession } from "@/lib/server/sessions/find-session";
import { loadSessionEvidence } from "./evidence";
import { selectFacts } from "./facts";
import { type Figures, loadFigures } from "./figures";
import { filterText } from "./scope";

/** One side of a comparison: a session, or all sessions of an import. */
export interface Side extends Figures {
  id: string;
  title: string;
  /** The miniature timeline of a session. Null for an import. */
  strip: string | null;
  /** The number of sessions that wait for analysis. The figures do not include them yet. */
  pending: number;
}

export interface SideBySide extends FixOutcome {
  before: Side;
  after: Side;
  /** An import stands for the whole of each session that it added to, so a session can be on both sides. */
  sessionsOnBothSides: number;
}

const inputSchema = z.object({
  kind: z.enum(["sessions", "imports"]).default("sessions"),
  before: filterText,
  after: filterText,
});

type ChosenSide = Pick<Side, "id" | "title" | "strip"> & {
  condition: SQL;
  /** The gaps of an import that belong to none of its sessions. */
  gaps: GapFacts[];
};

async function chooseSession(idOrAlias: string): Promise<ChosenSide> {
  const { id, customTitle, title, strip } = await findSession(idOrAlias);
  return { id, title: customTitle ?? title, strip, condition: eq(sessions.id, id), gaps: [] };
}

async function chooseImport(id: string): Promise<ChosenSide> {
  const [found] = await database()
    .select({ name: imports.name, gaps: imports.gaps })
    .from(imports)
    .where(and(eq(imports.id, id), isNotNull(imports.publishedAt)));
  if (!found) throw new ActionError(404, "not_found", "There is no such import.");
  return { id, title: found.name, strip: null, condition: isInImport(id), gaps: found.gaps };
}

/** An import's own gaps are added as doubts to the evidence of its first session, so that they count once. */
async function loadChoiceEvidence({ condition, gaps }: ChosenSide): Promise<RunEvidence[]> {
  const evidence = await loadSessionEvidence(condition);
  return evidence.map((run, index) => (index === 0 ? { ...run, doubts: [...run.doubts, ...groupIntoDoubts(gaps)] } : run));
}

async function loadSide({ condition, gaps, ...names }: ChosenSide): Promise<Side> {
  const pending = await database().$count(sessions, and(condition, isNull(sessions.status)));
  return { ...names, pending, ...(await loadFigures(selectFacts(condition))) };
}

export async function compare(caller: Caller, input: unknown): Promise<SideBySide> {
  requireMember(caller);
  const query = parseInput(inputSchema, input);
  await catchUp();
  const choose = query.kind === "sessions" ? chooseSession : chooseImport;
  const before = await choose(query.before);
  const after = await choose(query.after);
  const sessionsOnBothSides = await database().$count(sessions, and(before.condition, after.condition));
  const outcome = compareRuns({
    before: await loadChoiceEvidence(before),
    after: await loadChoiceEvidence(after),
    sessionsOnBothSides,
  });
  return { before: await loadSide(before), after: await loadSide(after), sessionsOnBothSides, ...outcome };
}
