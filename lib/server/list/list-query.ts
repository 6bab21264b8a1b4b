import { and, arrayContains, asc, desc, eq, gt, type SQL, sql } from "drizzle-orm";
import { z } from "zod";
import { sessionCauses, sessionRemainders, sessions } from "@/db/schema/sessions";
import { STATUSES } from "@/lib/base/vocabulary";
import { filterText, scopeSchema } from "@/lib/server/overview/scope";
import { IS_REAL, IS_SYNTHETIC } from "@/lib/server/sessions/samples";
import { isInImport } from "./import-sessions";
import { searchSessions } from "./search";

export const listQuerySchema = scopeSchema.extend({
  q: filterText.optional(),
  status: z.enum(STATUSES).optional(),
  /** A fingerprint, such as `system_changed:date`. */
  cause: filterText.optional(),
  /** A reason for cache rewrites that no cause bears, such as `cache_expired`. */
  reason: filterText.optional(),
  /** Sessions with at least one block on which our verdict and the API's report agreed, or disagreed. */
  agreement: z.enum(["agreed", "disagreed"]).optional(),
  import: filterText.optional(),
  /** See `IS_SIDE_CALL`. `fold` hides side calls, unless nothing else matches. */
  sideCalls: z.enum(["show", "fold", "only"]).default("show"),
  sort: z.enum(["time", "cost", "blocks", "turns"]).default("time"),
  order: z.enum(["asc", "desc"]).default("desc"),
  page: z.coerce.number().int().min(1).max(1_000_000).default(1),
  pageSize: z.coerce.number().int().min(1).max(200).default(25),
});

export type ListQuery = z.output<typeof listQuerySchema>;

/** The SQL condition for all filters but `sideCalls`, which `resolveListing` applies. */
export function buildListCondition(query: ListQuery): SQL | undefined {
  const { q = "", status, cause, reason, agreement, model, effort, tag, from, to, samples } = query;
  const conditions = [
    searchSessions(q),
    status && eq(sessions.status, status),
    cause &&
      sql`${sessions.id} in (select ${sessionCauses.sessionId} from ${sessionCauses} where ${sessionCauses.fingerprint} = ${cause})`,
    reason &&
      sql`${sessions.id} in (select ${sessionRemainders.sessionId} from ${sessionRemainders} where ${sessionRemainders.reason} = ${reason})`,
    agreement && gt(sessions[agreement], 0),
    model && arrayContains(sessions.models, [model]),
    effort && arrayContains(sessions.efforts, [effort]),
    tag && arrayContains(sessions.tags, [tag]),
    from && sql`${sessions.activeAt} >= ${from}::text::timestamp at time zone 'UTC'`,
    to && sql`${sessions.activeAt} < (${to}::text::date + 1)::timestamp at time zone 'UTC'`,
    samples && (samples === "only" ? IS_SYNTHETIC : IS_REAL),
    query.import && isInImport(query.import),
  ];
  return and(...conditions.map((condition) => condition || undefined));
}

const SORT_COLUMNS = { time: sessions.activeAt, cost: sessions.wasteUsd, blocks: sessions.blocksLost, turns: sessions.turns };

export function buildListOrder({ sort, order }: ListQuery): SQL[] {
  const direction = order === "asc" ? asc : desc;
  return [direction(SORT_COLUMNS[sort]), direction(sessions.id)];
}
