import { and, eq, inArray, ne, type SQL, sql } from "drizzle-orm";
import type { PgColumn } from "drizzle-orm/pg-core";
import { database } from "@/db/connection";
import { rollups } from "@/db/schema/rollups";
import { sessionCauses } from "@/db/schema/sessions";
import { REWRITE_REASON_LABELS } from "@/lib/engine";
import { type Caller, requireMember } from "@/lib/server/caller";
import { parseInput } from "@/lib/server/input";
import { scopeSchema } from "./scope";

/** The values to offer in each filter's menu. Each of them finds at least one session. */
export interface FilterChoices {
  models: string[];
  tags: string[];
  causes: { fingerprint: string; label: string }[];
  /** The reasons for cache rewrites that no cause bears. */
  reasons: { reason: string; label: string }[];
}

const MAX_CHOICES = 500;

async function listDistinct(column: PgColumn, ...conditions: SQL[]): Promise<string[]> {
  const rows = await database()
    .selectDistinct({ value: sql<string>`${column}` })
    .from(rollups)
    .where(and(eq(rollups.effort, ""), ne(column, ""), ...conditions))
    .orderBy(column)
    .limit(MAX_CHOICES);
  return rows.map(({ value }) => value);
}

export async function getFilterChoices(caller: Caller, input: unknown = {}): Promise<FilterChoices> {
  requireMember(caller);
  const { samples } = parseInput(scopeSchema, input);
  const inScope = inArray(rollups.sample, samples ? [samples === "only"] : [false, true]);
  // In `rollups`, an empty filter column means "any".
  const anyModel = eq(rollups.model, "");
  const anyTag = eq(rollups.tag, "");
  const ofStatus = eq(rollups.kind, "status");
  const causes = await database().execute<FilterChoices["causes"][number]>(sql`
    select key as fingerprint, (select label from ${sessionCauses} where fingerprint = key limit 1) as label
    from ${rollups} where ${and(inScope, eq(rollups.effort, ""), anyModel, anyTag, eq(rollups.kind, "cause"))}
    group by key order by label`);
  const reasons = await listDistinct(rollups.key, inScope, anyModel, anyTag, eq(rollups.kind, "remainder"));
  return {
    models: await listDistinct(rollups.model, inScope, anyTag, ofStatus),
    tags: await listDistinct(rollups.tag, inScope, anyModel, ofStatus),
    causes: [...causes],
    reasons: reasons.map((reason) => ({ reason, label: REWRITE_REASON_LABELS.get(reason) ?? reason })),
  };
}
