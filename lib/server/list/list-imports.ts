import { and, desc, isNotNull, sql } from "drizzle-orm";
import { z } from "zod";
import { database } from "@/db/connection";
import { imports } from "@/db/schema/imports";
import { type Caller, requireMember } from "@/lib/server/caller";
import { parseInput } from "@/lib/server/input";
import { filterText } from "@/lib/server/overview/scope";

export interface ListedImport {
  id: string;
  name: string;
  createdAt: string;
  /** New and already known. */
  requests: number;
}

const LISTED = 50;

/** The newest imports whose name holds `q`. */
export async function listImports(caller: Caller, input: unknown): Promise<{ imports: ListedImport[] }> {
  requireMember(caller);
  const { q } = parseInput(z.object({ q: filterText.default("") }), input);
  const rows = await database()
    .select({
      id: imports.id,
      name: imports.name,
      createdAt: imports.createdAt,
      requests: sql<number>`${imports.newRequests} + ${imports.duplicates}`,
    })
    .from(imports)
    .where(and(isNotNull(imports.publishedAt), sql`strpos(lower(${imports.name}), lower(${q})) > 0`))
    .orderBy(desc(imports.publishedAt))
    .limit(LISTED);
  return { imports: rows.map((row) => ({ ...row, createdAt: row.createdAt.toISOString() })) };
}
