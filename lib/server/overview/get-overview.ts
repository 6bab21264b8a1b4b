import { and, eq, gte, isNull, lte, sql } from "drizzle-orm";
import { database } from "@/db/connection";
import { rollups } from "@/db/schema/rollups";
import { sessions } from "@/db/schema/sessions";
import type { LifetimeAdvice } from "@/lib/cost/cache-figures";
import { type Caller, requireMember } from "@/lib/server/caller";
import { parseInput } from "@/lib/server/input";
import { KEEPS_FAILING } from "@/lib/server/sessions/analysis-failure";
import { catchUp } from "@/lib/server/sessions/derive";
import { IS_REAL, IS_SYNTHETIC } from "@/lib/server/sessions/samples";
import { type Figures, loadFigures } from "./figures";
import { adviseOnTraffic } from "./lifetime-advice";
import { scopeSchema } from "./scope";
import { loadTrend, type Trend } from "./trend";

export interface Overview extends Figures {
  trend: Trend;
  lifetimeAdvice: LifetimeAdvice | null;
  /** The number of sessions that wait for analysis, in any period. The figures do not include them yet. */
  pending: number;
  /** How many of the pending sessions keep failing their analysis. */
  failing: number;
  /** The figures cover either the samples and test runs, if `shown` is set, or the real sessions. The two are never mixed. */
  samples: { stored: number; shown: boolean };
}

async function hasRealSession(): Promise<boolean> {
  return (await database().select({ id: sessions.id }).from(sessions).where(IS_REAL).limit(1)).length > 0;
}

export async function getOverview(caller: Caller, input: unknown): Promise<Overview> {
  requireMember(caller);
  const scope = parseInput(scopeSchema, input);
  const { from, to, effort = "", model = "", tag = "", samples } = scope;
  await catchUp();
  const stored = await database().$count(sessions, IS_SYNTHETIC);
  // By default, samples are shown only until the first real session arrives.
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
  const figures = await loadFigures(source);
  const isShownSession = shown ? IS_SYNTHETIC : IS_REAL;
  const pending = await database().$count(sessions, and(isNull(sessions.status), isShownSession));
  const failing = pending > 0 ? await database().$count(sessions, and(KEEPS_FAILING, isShownSession)) : 0;
  const lifetimeAdvice = await adviseOnTraffic(figures, { ...scope, samples: shown ? "only" : "hide" });
  return {
    ...figures,
    trend: await loadTrend(source, figures.days),
    lifetimeAdvice,
    pending,
    failing,
    samples: { stored, shown },
  };
}
