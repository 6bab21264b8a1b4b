import { and, count, not, type SQL, sql } from "drizzle-orm";
import { isAnyOf } from "@/db/bulk";
import { database } from "@/db/connection";
import { IS_SIDE_CALL, sessions } from "@/db/schema/sessions";
import { buildListCondition, type ListQuery } from "./list-query";

/** The sessions that a list's query selects, over all pages. */
export interface Listing {
  condition: SQL | undefined;
  total: number;
  /** How many side calls match the other filters, and whether they are hidden and so missing from `total`. */
  sideCalls: { count: number; folded: boolean };
}

interface FilterResult {
  condition: SQL | undefined;
  total: number;
  sideCallCount: number;
}

/**
 * If a filter finds at most this many sessions, their ids replace it, so that a slow search does not run again for the page's
 * rows. A filter that finds more fills a page quickly anyway.
 */
const MAX_REMEMBERED_IDS = 500;

/** Without a filter, each count is read from an index. With a filter, one pass over the table makes both counts. */
async function runFilter(filter: SQL | undefined): Promise<FilterResult> {
  const db = database();
  if (!filter)
    return { condition: undefined, total: await db.$count(sessions), sideCallCount: await db.$count(sessions, IS_SIDE_CALL) };
  const [found] = await db
    .select({
      total: count(),
      sideCallCount: sql<number>`(count(*) filter (where ${IS_SIDE_CALL}))::int`,
      ids: sql<string | null>`case when count(*) <= ${MAX_REMEMBERED_IDS} then string_agg(${sessions.id}, ' ') end`,
    })
    .from(sessions)
    .where(filter);
  const { total = 0, sideCallCount = 0, ids } = found ?? {};
  return { condition: total > MAX_REMEMBERED_IDS ? filter : isAnyOf(sessions.id, ids?.split(" ") ?? []), total, sideCallCount };
}

export async function resolveListing(query: ListQuery): Promise<Listing> {
  const { condition, total, sideCallCount } = await runFilter(buildListCondition(query));
  const folded = query.sideCalls === "fold" && sideCallCount > 0 && sideCallCount < total;
  const sideCalls = { count: sideCallCount, folded };
  if (folded) return { condition: and(not(IS_SIDE_CALL), condition), total: total - sideCallCount, sideCalls };
  if (query.sideCalls === "only") return { condition: and(IS_SIDE_CALL, condition), total: sideCallCount, sideCalls };
  return { condition, total, sideCalls };
}
