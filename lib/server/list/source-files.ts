import { desc, or, sql } from "drizzle-orm";
import { isAnyOf } from "@/db/bulk";
import { database } from "@/db/connection";
import { sessionFiles } from "@/db/schema/sessions";
import { hasWordInFileName, splitSearchWords } from "./search";

export interface SourceFiles {
  /** The name of the first file that held the session, or of the first that matches the search. Treat it as log text. */
  file: string | null;
  /** The number of files that held any of the session's requests. */
  files: number;
}

export async function loadSourceFiles(sessionIds: string[], search: string): Promise<Map<string, SourceFiles>> {
  const { sessionId, name, seenAt } = sessionFiles;
  const matchesSearch = or(...splitSearchWords(search).map(hasWordInFileName));
  const rows = await database()
    .selectDistinctOn([sessionId], {
      sessionId,
      file: name,
      files: sql<number>`(count(*) over (partition by ${sessionId}))::int`,
    })
    .from(sessionFiles)
    .where(isAnyOf(sessionId, sessionIds))
    .orderBy(sessionId, ...(matchesSearch ? [desc(matchesSearch)] : []), seenAt, name);
  return new Map(rows.map(({ sessionId, ...source }) => [sessionId, source]));
}
