import { type SQL, sql } from "drizzle-orm";
import { recordset } from "@/db/bulk";
import { sessionFiles } from "@/db/schema/sessions";
import type { Hash } from "@/lib/base/hash";
import { groupBy } from "@/lib/base/maps";
import { counted } from "@/lib/base/words";
import type { Placement, Problem } from "@/lib/log/log";
import { MAX_TAGS, TOO_MANY_TAGS } from "@/lib/log/tags";
import type { LockedSession } from "../sessions/find-session";

/** What an uploader says of an import's sessions. It is committed with the import. */
export interface Labels {
  tags: string[];
  sample: boolean;
}

/** A request as an import held it, new or not, and where it is stored. */
export interface ImportedRequest {
  placement: Placement;
  session: LockedSession;
  /** A twin, or a copy without its reply, is stored under another key than it came with. */
  storedKey: Hash;
}

/** A name from an archive can be longer than an index allows. Its end tells files apart. */
const MAX_NAME_LENGTH = 500;

/** Notes each file on the sessions whose requests it held. Takes at least one sighting. */
export function noteFiles(sightings: ImportedRequest[]): SQL {
  const files = new Map(
    sightings.map(({ session, placement }) => [
      `${session.id} ${placement.file}`,
      { sessionId: session.id, name: placement.file },
    ]),
  );
  return sql`insert into ${sessionFiles} (session_id, name, lower_name)
    select session_id, name, lower(name) from (
      select distinct session_id, right(name, ${MAX_NAME_LENGTH}::int) as name from ${recordset(sessionFiles, [...files.values()]).source}
    ) files
    on conflict do nothing`;
}

/** Adds to the `tags` of sessions in memory, for the caller to write. */
export class SessionTagger {
  readonly changed = new Set<LockedSession>();

  /**
   * Tags the sessions whose requests an import held: all with the uploader's tags, and each with those that its own lines ask
   * for. A session with no room is a problem, and fails no upload.
   */
  add(file: string, tags: string[], sightings: ImportedRequest[]): Problem[] {
    let full = 0;
    for (const [session, own] of groupBy(sightings, (sighting) => sighting.session)) {
      const all = [...new Set([...session.tags, ...tags, ...own.flatMap(({ placement }) => placement.tags ?? [])])];
      if (all.length > MAX_TAGS) full++;
      else if (all.length > session.tags.length) this.changed.add(Object.assign(session, { tags: all }));
    }
    return full > 0 ? [{ file, line: null, message: `${counted(full, "session")} could not be tagged. ${TOO_MANY_TAGS}` }] : [];
  }
}
