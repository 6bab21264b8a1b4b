import { type SQL, sql } from "drizzle-orm";
import { imports, placements } from "@/db/schema/imports";
import { sessionRequests } from "@/db/schema/requests";
import { sessions } from "@/db/schema/sessions";

/** A condition on `sessions`: the import held one of the session's requests, whether as a new request or as a duplicate. */
export function isInImport(importId: string): SQL {
  return sql`${sessions.id} in (
    select ${sessionRequests.sessionId} from ${imports}
    join ${placements} on ${placements.importId} = ${imports.id}
    join ${sessionRequests} on ${sessionRequests.key} = ${placements.key}
    where ${imports.id} = ${importId} and ${imports.publishedAt} is not null
  )`;
}
