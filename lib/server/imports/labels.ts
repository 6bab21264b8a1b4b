import { eq, type SQL, sql } from "drizzle-orm";
import type { Tx } from "@/db/connection";
import { placements } from "@/db/schema/imports";
import { sessionRequests } from "@/db/schema/requests";
import { sessionFiles, sessions } from "@/db/schema/sessions";
import type { Placement, Problem } from "@/lib/model/log";
import { groupBy } from "@/lib/model/maps";
import { TOO_MANY_TAGS } from "@/lib/model/tags";
import { counted } from "@/lib/model/words";
import { retag } from "../sessions/tags";

/** What an uploader says of an import's sessions. It is committed with the import. */
export interface Labels {
  tags: string[];
  sample: boolean;
}

/** A name from an archive can be longer than an index allows. Its end tells files apart. */
const MAX_NAME_LENGTH = 500;

const heldBy = (importId: string): SQL =>
  sql`${placements} join ${sessionRequests} on ${sessionRequests.key} = ${placements.key} where ${placements.importId} = ${importId}`;

/** Notes each file of the import on the sessions whose requests it held, new or not. */
export async function noteFiles(tx: Tx, importId: string): Promise<void> {
  await tx.execute(sql`insert into ${sessionFiles} (session_id, name, lower_name)
    select session_id, name, lower(name) from (
      select distinct ${sessionRequests.sessionId}, right(${placements.file}, ${MAX_NAME_LENGTH}::int) as name from ${heldBy(importId)}
    ) files
    on conflict do nothing`);
}

/**
 * Tags the sessions whose requests the import held, new or not: all with the uploader's tags, and each with those that its own
 * lines ask for. A session with no room is a problem, and fails no upload.
 */
export async function tagImported(tx: Tx, importId: string, file: string, tags: string[], seen: Placement[]): Promise<Problem[]> {
  if (tags.length === 0 && !seen.some((placement) => placement.tags)) return [];
  const held = await tx
    .select({ id: sessions.id, tags: sessions.tags, positions: sql<number[]>`json_agg(${placements.position})` })
    .from(placements)
    .innerJoin(sessionRequests, eq(sessionRequests.key, placements.key))
    .innerJoin(sessions, eq(sessions.id, sessionRequests.sessionId))
    .where(eq(placements.importId, importId))
    .groupBy(sessions.id);
  const wanted = groupBy(held, ({ positions }) =>
    [...new Set([...tags, ...positions.flatMap((at) => seen[at]?.tags ?? [])])].join("\n"),
  );
  let full = 0;
  for (const [lines, chosen] of wanted)
    if (lines) full += (await retag(tx, chosen, { addTags: lines.split("\n"), removeTags: [] })).size;
  return full > 0 ? [{ file, line: null, message: `${counted(full, "session")} could not be tagged. ${TOO_MANY_TAGS}` }] : [];
}
