import { and, desc, isNotNull, sql } from "drizzle-orm";
import { z } from "zod";
import { database } from "@/db/connection";
import { imports } from "@/db/schema/imports";
import { type Caller, requireMember } from "@/lib/server/caller";
import { parseInput } from "@/lib/server/input";
import { filterText } from "@/lib/server/overview/scope";
import { importsMatching } from "./search";

export interface ListedImport {
  id: string;
  /** That of its first file. */
  name: string;
  files: number;
  tags: string[];
  createdAt: string;
  /** New and already known. */
  requests: number;
}

export interface ImportList {
  imports: ListedImport[];
  more: boolean;
}

const LISTED = 50;

/** The newest imports that `q` finds, and whether there are older ones. */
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
    .where(and(isNotNull(imports.publishedAt), importsMatching(q)))
    .orderBy(desc(imports.publishedAt))
    .limit(LISTED + 1);
  const listed = rows.map(({ sources, createdAt, ...row }) => ({
    ...row,
    files: sources.length,
    createdAt: createdAt.toISOString(),
  }));
  return { imports: listed.slice(0, LISTED), more: listed.length > LISTED };
}
