import { and, eq, gte, isNull, lte, sql } from "drizzle-orm";
import { database } from "@/db/connection";
import { rollups } from "@/db/schema/rollups";
import { sessions } from "@/db/schema/sessions";
import { type Caller, requireMember } from "@/lib/server/caller";
import { parseInput } from "@/lib/server/input";
import { KEEPS_FAILING } from "@/lib/server/sessions/analysis-failure";
import { catchUp } from "@/lib/server/sessions/derive";
import { IS_REAL, IS_SYNTHETIC } from "@/lib/server/sessions/samples";
import { type Figures, figuresOf } from "./figures";
import { scopeSchema } from "./scope";
import { type Trend, trendOf } from "./trend";

export interface Overview extends Figures {
  trend: Trend;
  /** Sessions that wait for analysis, in any period. No figure holds them yet. */
  pending: number;
  /** The pending sessions whose analysis keeps failing. */
  failing: number;
  /** The figures are of the samples or of the real sessions, never of both. */
  samples: { stored: number; shown: boolean };
}

async function hasRealSession(): Promise<boolean> {
  return (await database().select({ id: sessions.id }).from(sessions).where(IS_REAL).limit(1)).length > 0;
}

export async function getOverview(caller: Caller, input: unknown): Promise<Overview> {
  requireMember(caller);
  const { from, to, effort = "", model = "", tag = "", samples } = parseInput(scopeSchema, input);
  await catchUp();
  const stored = await database().$count(sessions, IS_SYNTHETIC);
  const shown = samples ? samples === "only" : stored > 0 && !(await hasRealSession());
  const inScope = and(
    eq(rollups.sample, shown),
    eq(rollups.effort, effort),
    eq(rollups.model, model),
    eq(rollups.tag, tag),
    from ? gte(rollups.day, from) : undefined,
    to ? lte(rollups.day, to) : undefined,
  );
  const source = sql`(select * from ${rollups} where ${inScope})`;
  const figures = await figuresOf(source);
  const pending = await database().$count(sessions, and(isNull(sessions.status), shown ? IS_SYNTHETIC : IS_REAL));
  const failing = pending > 0 ? await database().$count(sessions, and(KEEPS_FAILING, shown ? IS_SYNTHETIC : IS_REAL)) : 0;
  return { ...figures, trend: await trendOf(source, figures.days), pending, failing, samples: { stored, shown } };
}
