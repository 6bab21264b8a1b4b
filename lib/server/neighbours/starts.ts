import { type SQL, sql } from "drizzle-orm";
import { isAnyOf } from "@/db/bulk";
import type { Tx } from "@/db/connection";
import { sessionStarts } from "@/db/schema/neighbours";
import { requests, sessionRequests } from "@/db/schema/requests";
import { type Neighbour, sessions } from "@/db/schema/sessions";

/**
 * Chooses the sessions that a session's use of the prompt cache is compared with.
 *
 * Problem: live traffic makes each single-turn call a session, and a clock in `system` shows only between two calls. So a session
 * is examined together with its *neighbours*: the 8 sessions of its *pool* that started just before it. A pool is the sessions
 * with the same set of tags and the same first model. Test runs are kept apart from real traffic, and each built-in sample from
 * all else, as it was played against a cache of its own.
 *
 * Example: A, B and C start in that order, but B's reply is slow and B is uploaded last. C is first summarised with the neighbour
 * A. When B's summary is saved, C is found to have the neighbours B and A now, so it is marked *stale*, and the next pass
 * summarises it again. C keeps its status meanwhile, since neighbours change only its costs.
 *
 * Invariant: neighbours are chosen by the stored requests alone, and a summary either has the present ones or is marked stale.
 * So the order of uploads does not matter. A change to one session can make only the 8 after it stale, and those no others.
 */

/** The cache model compares text with 6 conversations. Two more let it see that a fault is a habit among those. */
const MAX_NEIGHBOURS = 8;

const LIMIT = sql.raw(`${MAX_NEIGHBOURS}`);
/** Matches the partial index `session_requests_cache_order`. */
const USED_CACHE = sql`used_cache_at is not null and not superseded`;

/** A place in the order of a pool. */
type StartPlace = { pool: string; started_at: string; key: string };
const PLACE_COLUMNS = sql`pool, started_at::text, key`;

/** The rows that `session_starts` should have for these sessions. Migration 0008 has a copy. */
function selectStarts(sessionIds: string[]): SQL {
  const sampleImport = sql`case when sample then (select import_id from ${requests} where id = request_id) end`;
  const sortedTags = sql`array(select unnest(tags) collate "C" order by 1)`;
  const poolTraits = sql`json_build_array(${sortedTags}, model, synthetic, ${sampleImport})`;
  return sql`select id, encode(sha256(convert_to(${poolTraits}::text, 'UTF8')), 'base64'), used_cache_at, key, request_id
    from ${sessions}, lateral (
      select used_cache_at, key, request_id, model from ${sessionRequests}
      where session_id = ${sessions.id} and ${USED_CACHE} order by used_cache_at, key limit 1
    ) first_request
    where ${isAnyOf(sessions.id, sessionIds)}`;
}

const INTO_STARTS = sql`insert into ${sessionStarts} (session_id, pool, started_at, key, request_id)`;

/** The present neighbours of the row of `session_starts` that is named `own`, as JSON. */
const NEIGHBOURS_OF_OWN = sql`(
  select coalesce(jsonb_agg(array[request_id, latest_id] order by started_at desc, key desc), '[]') from (
    select request_id, started_at, key, coalesce((
      select request_id from ${sessionRequests} held
      where held.session_id = other.session_id and ${USED_CACHE} and (used_cache_at, held.key) < (own.started_at, own.key)
      order by used_cache_at desc, held.key desc limit 1
    ), request_id) as latest_id
    from ${sessionStarts} other
    where pool = own.pool and (started_at, key) < (own.started_at, own.key)
    order by started_at desc, key desc limit ${LIMIT}
  ) earlier
)`;

/** The present neighbours of a row of `sessions`, as a column to select. */
export const PRESENT_NEIGHBOURS: SQL<Neighbour[]> = sql`coalesce(
  (select ${NEIGHBOURS_OF_OWN} from ${sessionStarts} own where own.session_id = sessions.id), '[]'
)::text`.mapWith((json: string): Neighbour[] => JSON.parse(json));

/**
 * Selects sessions whose summary was computed with other neighbours than they have now. A log of earlier calls can make thousands
 * stale, so this takes a few hundred at a time, and sessions that have no status yet do not wait behind them all.
 */
export const IS_STALE: SQL = sql`${sessions.status} is not null
  and ${sessions.id} = any(array(select session_id from ${sessionStarts} where is_stale order by session_id limit 300))`;

/** Call this in the commit that creates the sessions, once they have their requests. */
export async function insertStarts(tx: Tx, sessionIds: string[]): Promise<void> {
  if (sessionIds.length > 0) await tx.execute(sql`${INTO_STARTS} ${selectStarts(sessionIds)}`);
}

/** Decides anew whether these sessions are stale, and those that follow them or that follow one of `formerPlaces`. */
async function markStale(tx: Tx, sessionIds: string[], formerPlaces: StartPlace[]): Promise<void> {
  await tx.execute(sql`
    with places as (
      select pool, started_at, key from ${sessionStarts} where ${isAnyOf(sessionStarts.sessionId, sessionIds)}
      union all
      select pool, started_at, key from json_populate_recordset(null::${sessionStarts}, ${JSON.stringify(formerPlaces)}::text::json)
    ), affected as (
      select distinct later.* from places, lateral (
        select session_id, pool, started_at, key, is_stale from ${sessionStarts}
        where pool = places.pool and (started_at, key) >= (places.started_at, places.key)
        order by started_at, key limit ${LIMIT} + 1
      ) later
    )
    update ${sessionStarts} set is_stale = not is_stale where session_id = any(array(
      select session_id from affected own where is_stale <> (
        select neighbours::jsonb <> ${NEIGHBOURS_OF_OWN} from ${sessions} where id = own.session_id and status is not null
      )
    ))`);
}

/**
 * Call this after `addToRollups`, whenever a session's summary or tags have been written. That function's lock puts all calls in
 * one order, so if two servers save neighbouring sessions at once, the later call sees both.
 */
export async function updateStarts(tx: Tx, sessionIds: string[]): Promise<void> {
  if (sessionIds.length === 0) return;
  const isChosen = isAnyOf(sessionStarts.sessionId, sessionIds);
  const formerPlaces = await tx.execute<StartPlace>(sql`
    with present (session_id, pool, started_at, key, request_id) as (${selectStarts(sessionIds)}),
    changed as (
      select session_id, pool, started_at, key from ${sessionStarts}
      where ${isChosen} and (session_id, pool, request_id) not in (select session_id, pool, request_id from present)
    ), removed as (
      delete from ${sessionStarts} where ${isChosen} and session_id not in (select session_id from present)
    ), written as (
      ${INTO_STARTS} select * from present on conflict (session_id) do update
      set pool = excluded.pool, started_at = excluded.started_at, key = excluded.key, request_id = excluded.request_id
      where (session_starts.pool, session_starts.request_id) <> (excluded.pool, excluded.request_id)
    )
    select ${PLACE_COLUMNS} from changed`);
  await markStale(tx, sessionIds, [...formerPlaces]);
}

/** Call this before sessions are deleted or merged into another, with the store lock held exclusively. */
export async function removeStarts(tx: Tx, sessionIds: string[]): Promise<void> {
  const formerPlaces = await tx.execute<StartPlace>(
    sql`delete from ${sessionStarts} where ${isAnyOf(sessionStarts.sessionId, sessionIds)} returning ${PLACE_COLUMNS}`,
  );
  if (formerPlaces.length > 0) await markStale(tx, [], [...formerPlaces]);
}
