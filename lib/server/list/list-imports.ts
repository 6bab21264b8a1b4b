import { and, desc, isNotNull, sql } from "drizzle-orm";
import { z } from "zod";
import { database } from "@/db/connection";
import { imports } from "@/db/schema/imports";
import { type Caller, requireMember } from "@/lib/server/caller";
import { parseInput } from "@/lib/server/input";
import { filterText } from "@/lib/server/overview/scope";
import { searchImports } from "./search";

export interface ListedImport {
  id: string;
  /** The name of the import's first file. */
  name: string;
  files: number;
  tags: string[];
  createdAt: string;
  /** New requests and duplicates together. */
  requests: number;
}

export interface ImportList {
  imports: ListedImport[];
  more: boolean;
}

const MAX_LISTED = 50;

/** Returns the newest imports that the search `q` finds, and whether there are more. */
export async function listImports(caller: Caller, input: unknown): Promise<ImportList> {
  requireMember(caller);
  const { q } = parseInput(z.object({ q: filterText.default("") }), input);
  const rows = await database()
    .select({
      id: imports.id,
      name: imports.name,
      sources: imports.sources,
      tags: imports.tags,
      createdAt: imports.createdAt,
      requests: sql<number>`${imports.newRequests} + ${imports.duplicates}`,
    })
    .from(imports)
    .where(and(isNotNull(imports.publishedAt), searchImports(q)))
    .orderBy(desc(imports.publishedAt))
    .limit(MAX_LISTED + 1);
  const listed = rows.map(({ sources, createdAt, ...row }) => ({
    ...row,
    files: sources.length,
    createdAt: createdAt.toISOString(),
  }));
  return { imports: listed.slice(0, MAX_LISTED), more: listed.length > MAX_LISTED };
}
