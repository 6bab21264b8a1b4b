import { and, eq, gte, isNull, lte, sql } from "drizzle-orm";
import { database } from "@/db/connection";
import { rollups } from "@/db/schema/rollups";
import { sessions } from "@/db/schema/sessions";
import { type Caller, requireMember } from "@/lib/server/caller";
import { parseInput } from "@/lib/server/input";
import { catchUp } from "@/lib/server/sessions/derive";
import { type Figures, figuresOf } from "./figures";
import { scopeSchema } from "./scope";
import { type Trend, trendOf } from "./trend";

export interface Overview extends Figures {
  trend: Trend;
  /** Sessions that wait for analysis, in any period. No figure holds them yet. */
  pending: number;
}

export async function getOverview(caller: Caller, input: unknown): Promise<Overview> {
  requireMember(caller);
  const { from, to, effort = "", model = "", tag = "" } = parseInput(scopeSchema, input);
  await catchUp();
  const inScope = and(
    eq(rollups.effort, effort),
    eq(rollups.model, model),
    eq(rollups.tag, tag),
    from ? gte(rollups.day, from) : undefined,
    to ? lte(rollups.day, to) : undefined,
  );
  const source = sql`(select * from ${rollups} where ${inScope})`;
  const figures = await figuresOf(source);
  const pending = await database().$count(sessions, isNull(sessions.status));
  return { ...figures, trend: await trendOf(source, figures.days), pending };
}
