import { desc, or, sql } from "drizzle-orm";
import { anyOf } from "@/db/bulk";
import { database } from "@/db/connection";
import { sessionFiles } from "@/db/schema/sessions";
import { fileHolds, wordsOf } from "./search";

export interface SourceFiles {
  /** The first file that held the session, or the first that the search found. Log text. */
  file: string | null;
  /** All the files that held some of it. */
  files: number;
}

export async function sourceFilesOf(sessionIds: string[], search: string): Promise<Map<string, SourceFiles>> {
  const { sessionId, name, seenAt } = sessionFiles;
  const found = or(...wordsOf(search).map(fileHolds));
  const rows = await database()
    .selectDistinctOn([sessionId], {
      sessionId,
      file: name,
      files: sql<number>`(count(*) over (partition by ${sessionId}))::int`,
    })
    .from(sessionFiles)
    .where(anyOf(sessionId, sessionIds))
    .orderBy(sessionId, ...(found ? [desc(found)] : []), seenAt, name);
  return new Map(rows.map(({ sessionId, ...source }) => [sessionId, source]));
}
