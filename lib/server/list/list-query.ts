import { and, arrayContains, eq, gt, or, type SQL, sql } from "drizzle-orm";
import { z } from "zod";
import { sessionCauses, sessions } from "@/db/schema/sessions";
import { STATUSES } from "@/lib/model/vocabulary";
import { filterText, scopeSchema } from "@/lib/server/overview/scope";
import { inImport } from "./import-sessions";

export const listQuerySchema = scopeSchema.extend({
  q: filterText.optional(),
  status: z.enum(STATUSES).optional(),
  /** A cause's fingerprint. */
  cause: filterText.optional(),
  /** Sessions with at least one block on which the verdict and the API did so. */
  agreement: z.enum(["agreed", "disagreed"]).optional(),
  import: filterText.optional(),
  sort: z.enum(["time", "cost", "blocks", "turns"]).default("time"),
  order: z.enum(["asc", "desc"]).default("desc"),
  page: z.coerce.number().int().min(1).max(1_000_000).default(1),
  pageSize: z.coerce.number().int().min(1).max(200).default(25),
});

export type ListQuery = z.output<typeof listQuerySchema>;

function matchesWord(word: string): SQL | undefined {
  return or(
    sql`strpos(lower(coalesce(${sessions.customTitle}, ${sessions.title})), lower(${word})) > 0`,
    arrayContains(sessions.tags, [word]),
    eq(sessions.id, word),
  );
}

export function conditionOf(query: ListQuery): SQL | undefined {
  const { q = "", status, cause, agreement, model, effort, tag, from, to } = query;
  const conditions = [
    ...q.split(/\s+/).map((word) => word && matchesWord(word)),
    status && eq(sessions.status, status),
    cause &&
      sql`${sessions.id} in (select ${sessionCauses.sessionId} from ${sessionCauses} where ${sessionCauses.fingerprint} = ${cause})`,
    agreement && gt(sessions[agreement], 0),
    model && arrayContains(sessions.models, [model]),
    effort && arrayContains(sessions.efforts, [effort]),
    tag && arrayContains(sessions.tags, [tag]),
    from && sql`${sessions.activeAt} >= ${from}::text::timestamp at time zone 'UTC'`,
    to && sql`${sessions.activeAt} < (${to}::text::date + 1)::timestamp at time zone 'UTC'`,
    query.import && inImport(query.import),
  ];
  return and(...conditions.map((condition) => condition || undefined));
}
