import { and, eq, ne, type SQL, sql } from "drizzle-orm";
import type { PgColumn } from "drizzle-orm/pg-core";
import { database } from "@/db/connection";
import { rollups } from "@/db/schema/rollups";
import { sessionCauses } from "@/db/schema/sessions";
import { type Caller, requireMember } from "@/lib/server/caller";

/** The values that a filter can take and find something. */
export interface FilterChoices {
  models: string[];
  tags: string[];
  causes: { fingerprint: string; label: string }[];
}

const MAX_CHOICES = 500;

async function distinct(column: PgColumn, ...conditions: SQL[]): Promise<string[]> {
  const rows = await database()
    .selectDistinct({ value: sql<string>`${column}` })
    .from(rollups)
    .where(and(eq(rollups.effort, ""), ne(column, ""), ...conditions))
    .orderBy(column)
    .limit(MAX_CHOICES);
  return rows.map(({ value }) => value);
}

export async function getFilterChoices(caller: Caller): Promise<FilterChoices> {
  requireMember(caller);
  const [anyModel, anyTag, ofStatus] = [eq(rollups.model, ""), eq(rollups.tag, ""), eq(rollups.kind, "status")];
  const causes = await database().execute<FilterChoices["causes"][number]>(sql`
    select key as fingerprint, (select label from ${sessionCauses} where fingerprint = key limit 1) as label
    from ${rollups} where ${and(eq(rollups.effort, ""), anyModel, anyTag, eq(rollups.kind, "cause"))}
    group by key order by label`);
  return {
    models: await distinct(rollups.model, anyTag, ofStatus),
    tags: await distinct(rollups.tag, anyModel, ofStatus),
    causes: [...causes],
  };
}
