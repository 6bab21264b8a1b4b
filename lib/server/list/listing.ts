import { and, count, not, type SQL, sql } from "drizzle-orm";
import { database } from "@/db/connection";
import { IS_SIDE_CALL, sessions } from "@/db/schema/sessions";
import { conditionOf, type ListQuery } from "./list-query";

/** What a query lists, over all its pages. */
export interface Listing {
  condition: SQL | undefined;
  total: number;
  /** Those that match the other filters, and whether `total` leaves them out. */
  sideCalls: { count: number; folded: boolean };
}

/** With no filter, each count has an index of its own. With one, a single pass makes both. */
async function countMatches(matches: SQL | undefined): Promise<{ all: number; side: number }> {
  const db = database();
  if (!matches) return { all: await db.$count(sessions), side: await db.$count(sessions, IS_SIDE_CALL) };
  const [counts] = await db
    .select({ all: count(), side: sql<number>`(count(*) filter (where ${IS_SIDE_CALL}))::int` })
    .from(sessions)
    .where(matches);
  return counts ?? { all: 0, side: 0 };
}

export async function listingOf(query: ListQuery): Promise<Listing> {
  const matches = conditionOf(query);
  const { all, side } = await countMatches(matches);
  const sideCalls = { count: side, folded: query.sideCalls === "fold" && side > 0 && side < all };
  if (sideCalls.folded) return { condition: and(not(IS_SIDE_CALL), matches), total: all - side, sideCalls };
  if (query.sideCalls === "only") return { condition: and(IS_SIDE_CALL, matches), total: side, sideCalls };
  return { condition: matches, total: all, sideCalls };
}
