import { type SQL, sql } from "drizzle-orm";
import { isAnyOf, splitIntoBatches } from "@/db/bulk";
import type { Tx } from "@/db/connection";
import { type RequestDetails, requests, sessionRequests } from "@/db/schema/requests";
import { getOrCreate, pick, pluck } from "@/lib/base/maps";
import type { LoggedRequest, LoggingPoint } from "@/lib/log/log";
import { stripTwinSuffix, TWIN_MARK } from "@/lib/log/request-keys";
import { assembleResponse } from "../storage/request-rows";

/** How many rows to load on each side. The request that replays a reply arrives soon after, or before, the one that got it. */
const NEIGHBOURS = 8;

/** A request in the database, without its content. */
export type StoredRequest = typeof sessionRequests.$inferSelect & LoggingPoint & Pick<LoggedRequest, "place" | "response">;

type Row = typeof sessionRequests.$inferSelect & { details: string; responseBody: string | null };

/** The stored requests whose keys make them possible copies of the incoming ones, in order of arrival. */
export async function findCandidates(tx: Tx, incoming: LoggedRequest[]): Promise<StoredRequest[]> {
  const found = new Map<number, StoredRequest>();
  for (const batch of splitIntoBatches(incoming, 1000)) {
    const keys = [...new Set(batch.flatMap(({ key, openKey }) => [stripTwinSuffix(key), openKey]))];
    const unanswered = batch.flatMap(({ openKey, response }) => (response ? [] : openKey));
    // The range finds a key and its twins, which follow it in the index. `offset 0` stops the planner from merging a subquery
    // into the join, so each stays an index lookup.
    const rows = await tx.execute<Row>(sql`
      select request_id::float8 as "requestId", key, open_key as "openKey", session_id as "sessionId", arrival::float8,
        superseded, details, response_body as "responseBody"
      from (
        select equal.* from unnest(${sql.param(keys)}::text[]) plain(key), lateral (
          select * from ${sessionRequests} where key >= plain.key and key < plain.key || ${TWIN_MARK.repeat(2)}::text
            and (key = plain.key or key > plain.key || ${TWIN_MARK}::text) offset 0
        ) equal
        union all
        select * from ${sessionRequests} where ${isAnyOf(sessionRequests.openKey, unanswered)}
      ) published, lateral (select details, response_body from ${requests} where id = request_id offset 0) request`);
    for (const { details: text, responseBody, ...published } of rows) {
      const details: RequestDetails = JSON.parse(text);
      const standpoint = pick(details, "place", "url", "format", "caveats");
      found.set(published.requestId, { ...published, ...standpoint, response: assembleResponse({ details, responseBody }) });
    }
  }
  return [...found.values()].sort((a, b) => a.arrival - b.arrival);
}

/** Returns the ids of the rows that arrived just before and after these requests, by session id. */
export async function findNeighbours(tx: Tx, stored: StoredRequest[]): Promise<Map<string, number[]>> {
  const found = new Map<string, number[]>();
  for (const batch of splitIntoBatches(stored, 1000)) {
    const selectSide = (condition: SQL, order: SQL): SQL => sql`(
      select session_id, request_id from ${sessionRequests}
     where session_id = own.session_id and ${condition} and not superseded order by ${order} limit ${NEIGHBOURS})`;
    const rows = await tx.execute<{ sessionId: string; requestId: number }>(sql`
      select distinct near.session_id as "sessionId", near.request_id::float8 as "requestId"
      from unnest(${sql.param(pluck(batch, "sessionId"))}::text[], ${sql.param(pluck(batch, "arrival"))}::bigint[])
        own(session_id, arrival),
      lateral (
       ${selectSide(sql`arrival > own.arrival`, sql`arrival`)}
        union all ${selectSide(sql`arrival < own.arrival`, sql`arrival desc`)}
      ) near`);
    for (const { sessionId, requestId } of rows) getOrCreate(found, sessionId, () => []).push(requestId);
  }
  return found;
}
