import { type SQL, sql } from "drizzle-orm";
import type { Tx } from "@/db/connection";
import { placements } from "@/db/schema/imports";
import { sessionRequests } from "@/db/schema/requests";
import { sessionFiles, sessions } from "@/db/schema/sessions";
import type { Problem } from "@/lib/model/log";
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

/** Tags the sessions whose requests the import held, new or not. A session with no room is a problem, and fails no upload. */
export async function tagImported(tx: Tx, importId: string, file: string, addTags: string[]): Promise<Problem[]> {
  if (addTags.length === 0) return [];
  const held = await tx
    .select({ id: sessions.id, tags: sessions.tags })
    .from(sessions)
    .where(sql`${sessions.id} in (select ${sessionRequests.sessionId} from ${heldBy(importId)})`);
  const { size } = await retag(tx, held, { addTags, removeTags: [] });
  return size > 0 ? [{ file, line: null, message: `${counted(size, "session")} could not be tagged. ${TOO_MANY_TAGS}` }] : [];
}
