import { type SQL, sql } from "drizzle-orm";
import { toRecordset } from "@/db/bulk";
import { sessionFiles } from "@/db/schema/sessions";
import type { Hash } from "@/lib/base/hash";
import { groupBy } from "@/lib/base/maps";
import { formatCount } from "@/lib/base/words";
import type { Placement, Problem } from "@/lib/log/log";
import { MAX_TAGS, TOO_MANY_TAGS } from "@/lib/log/tags";
import type { LockedSession } from "../sessions/find-session";

/** Labels an upload's sessions with its file names and tags, by which people find them in the list. */

/** A request at one place in an upload's files, new or duplicate, and the session in which it is stored. */
export interface ImportedRequest {
  placement: Placement;
  session: LockedSession;
  /** Differs from `placement.key` if a different call had taken that key, or if the stored copy has a reply and this has none. */
  storedKey: Hash;
}

/** A name from an archive can be longer than an index allows. Its end is kept, since that tells files apart. */
const MAX_NAME_LENGTH = 500;

/** Records each file's name on the sessions whose requests it held. `requests` must not be empty. */
export function insertFileNames(requests: ImportedRequest[]): SQL {
  const distinctRows = new Map<string, { sessionId: string; name: string }>();
  for (const { session, placement } of requests) {
    distinctRows.set(`${session.id} ${placement.file}`, { sessionId: session.id, name: placement.file });
  }
  const { source } = toRecordset(sessionFiles, [...distinctRows.values()]);
  return sql`insert into ${sessionFiles} (session_id, name, lower_name)
    select session_id, name, lower(name) from (
      select distinct session_id, right(name, ${MAX_NAME_LENGTH}::int) as name from ${source}
    ) files
    on conflict do nothing`;
}

/** Adds tags to sessions in memory. The caller writes the sessions in `changed`. */
export class SessionTagger {
  readonly changed = new Set<LockedSession>();

  /**
   * Gives each session of `requests` the uploader's tags, and the tags on its own lines in the log. A session that would get too
   * many is left as it is, and reported as a problem of `file`. That does not fail the upload.
   */
  addTags(file: string, uploadTags: string[], requests: ImportedRequest[]): Problem[] {
    let overfullCount = 0;
    for (const [session, sessionRequests] of groupBy(requests, (request) => request.session)) {
      const lineTags = sessionRequests.flatMap(({ placement }) => placement.tags ?? []);
      const tags = [...new Set([...session.tags, ...uploadTags, ...lineTags])];
      if (tags.length > MAX_TAGS) {
        overfullCount++;
      } else if (tags.length > session.tags.length) {
        session.tags = tags;
        this.changed.add(session);
      }
    }
    if (overfullCount === 0) return [];
    return [{ file, line: null, message: `${formatCount(overfullCount, "session")} could not be tagged. ${TOO_MANY_TAGS}` }];
  }
}
