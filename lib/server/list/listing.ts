import { and, count, not, type SQL, sql } from "drizzle-orm";
import { anyOf } from "@/db/bulk";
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

interface Matches {
  matches: SQL | undefined;
  all: number;
  side: number;
}

/** A filter that finds no more than this is not run a second time for the rows. One that finds more fills a page soon. */
const FEW = 500;

/** With no filter, each count has an index of its own. With one, a single pass makes both. */
async function findMatches(filter: SQL | undefined): Promise<Matches> {
  const db = database();
  if (!filter) return { matches: filter, all: await db.$count(sessions), side: await db.$count(sessions, IS_SIDE_CALL) };
  const [found] = await db
    .select({
      all: count(),
      side: sql<number>`(count(*) filter (where ${IS_SIDE_CALL}))::int`,
      ids: sql<string | null>`case when count(*) <= ${FEW} then string_agg(${sessions.id}, ' ') end`,
    })
    .from(sessions)
    .where(filter);
  const { all = 0, side = 0, ids } = found ?? {};
  return { matches: all > FEW ? filter : anyOf(sessions.id, ids?.split(" ") ?? []), all, side };
}

export async function listingOf(query: ListQuery): Promise<Listing> {
  const { matches, all, side } = await findMatches(conditionOf(query));
  const sideCalls = { count: side, folded: query.sideCalls === "fold" && side > 0 && side < all };
  if (sideCalls.folded) return { condition: and(not(IS_SIDE_CALL), matches), total: all - side, sideCalls };
  if (query.sideCalls === "only") return { condition: and(IS_SIDE_CALL, matches), total: side, sideCalls };
  return { condition: matches, total: all, sideCalls };
}
