import { and, eq, isNotNull, isNull, type SQL } from "drizzle-orm";
import { z } from "zod";
import { database } from "@/db/connection";
import { imports } from "@/db/schema/imports";
import { sessions } from "@/db/schema/sessions";
import { type FixOutcome, fixOutcome, toDoubts } from "@/lib/engine";
import type { GapFacts } from "@/lib/log/gaps";
import type { RunEvidence } from "@/lib/protocol/results";
import { type Caller, requireMember } from "@/lib/server/caller";
import { ActionError } from "@/lib/server/errors";
import { parseInput } from "@/lib/server/input";
import { inImport } from "@/lib/server/list/import-sessions";
import { catchUp } from "@/lib/server/sessions/derive";
import { findSession } from "@/lib/server/sessions/find-session";
import { evidenceOfSessions } from "./evidence";
import { factsOf } from "./facts";
import { type Figures, figuresOf } from "./figures";
import { filterText } from "./scope";

export interface Side extends Figures {
  id: string;
  title: string;
  /** The strip of turns, for a session. */
  strip: string | null;
  /** Sessions that wait for analysis. No figure holds them yet. */
  pending: number;
}

export interface SideBySide extends FixOutcome {
  before: Side;
  after: Side;
  /** An import stands for the whole of each session that it touched, so a session can be on both sides. */
  sessionsOnBothSides: number;
}

const inputSchema = z.object({
  kind: z.enum(["sessions", "imports"]).default("sessions"),
  before: filterText,
  after: filterText,
});

type Choice = Pick<Side, "id" | "title" | "strip"> & {
  condition: SQL;
  /** The gaps of an import that fall on none of its sessions. */
  gaps: GapFacts[];
};

async function chooseSession(idOrAlias: string): Promise<Choice> {
  const { id, customTitle, title, strip } = await findSession(idOrAlias);
  return { id, title: customTitle ?? title, strip, condition: eq(sessions.id, id), gaps: [] };
}

async function chooseImport(id: string): Promise<Choice> {
  const [found] = await database()
    .select({ name: imports.name, gaps: imports.gaps })
    .from(imports)
    .where(and(eq(imports.id, id), isNotNull(imports.publishedAt)));
  if (!found) throw new ActionError(404, "not_found", "There is no such import.");
  return { id, title: found.name, strip: null, condition: inImport(id), gaps: found.gaps };
}

async function evidenceOfChoice({ condition, gaps }: Choice): Promise<RunEvidence[]> {
  const evidence = await evidenceOfSessions(condition);
  return evidence.map((own, index) => (index === 0 ? { ...own, doubts: [...own.doubts, ...toDoubts(gaps)] } : own));
}

async function sideOf({ condition, gaps, ...names }: Choice): Promise<Side> {
  const pending = await database().$count(sessions, and(condition, isNull(sessions.status)));
  return { ...names, pending, ...(await figuresOf(factsOf(condition))) };
}

export async function compare(caller: Caller, input: unknown): Promise<SideBySide> {
  requireMember(caller);
  const query = parseInput(inputSchema, input);
  await catchUp();
  const choose = query.kind === "sessions" ? chooseSession : chooseImport;
  const [before, after] = [await choose(query.before), await choose(query.after)];
  const sessionsOnBothSides = await database().$count(sessions, and(before.condition, after.condition));
  const outcome = fixOutcome({
    before: await evidenceOfChoice(before),
    after: await evidenceOfChoice(after),
    sessionsOnBothSides,
  });
  return { before: await sideOf(before), after: await sideOf(after), sessionsOnBothSides, ...outcome };
}
