import { and, desc, lt, type SQL } from "drizzle-orm";
import { database } from "@/db/connection";
import { sessions } from "@/db/schema/sessions";
import { adviseOnLifetime, type LifetimeAdvice } from "@/lib/cost/cache-figures";
import { LIFETIME_MS } from "@/lib/model/cache-rules";
import { buildListCondition, listQuerySchema } from "../list/list-query";
import { IS_TIMED } from "./facts";
import type { Figures } from "./figures";
import type { OverviewScope } from "./scope";

const MS_PER_DAY = 86_400_000;

/** Whether one of the chosen sessions began more than 5 minutes before the last of them ended. Both queries walk one index. */
async function spansLifetime(chosen: SQL | undefined): Promise<boolean> {
  const [last] = await database()
    .select({ endedAt: sessions.activeAt })
    .from(sessions)
    .where(chosen)
    .orderBy(desc(sessions.activeAt))
    .limit(1);
  if (!last) return false;
  const beganEarly = lt(sessions.startedAt, new Date(last.endedAt.getTime() - LIFETIME_MS["5m"]));
  const early = await database()
    .select({ id: sessions.id })
    .from(sessions)
    .where(and(chosen, beganEarly))
    .orderBy(sessions.activeAt)
    .limit(1);
  return early.length > 0;
}

/**
 * Traffic that lasts under 5 minutes cannot show which lifetime it needs, so it gets no advice. Daily sums cannot tell how long
 * the traffic of a day or two lasted, so only then, and only if there is advice to give, are the sessions themselves asked.
 */
export async function adviseOnTraffic({ cache }: Figures, scope: OverviewScope): Promise<LifetimeAdvice | null> {
  const advice = adviseOnLifetime(cache.policies);
  if (!advice || !cache.days) return null;
  const { first, last } = cache.days;
  if (Date.parse(last) - Date.parse(first) > MS_PER_DAY) return advice;
  const inScope = buildListCondition(listQuerySchema.parse({ ...scope, from: first, to: last }));
  return (await spansLifetime(and(inScope, IS_TIMED))) ? advice : null;
}
