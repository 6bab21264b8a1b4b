import { lt, sql } from "drizzle-orm";
import { isAnyOf } from "@/db/bulk";
import { type Database, database } from "@/db/connection";
import { tracedCalls } from "@/db/schema/traces";
import type { Hash } from "@/lib/base/hash";
import type { SpanPlace } from "@/lib/import/spans/call-places";

/**
 * A span ends after the calls within it, so it often comes in a later batch, and perhaps to another server. The places of recent
 * calls are kept for that batch. lib/import/spans/call-places.ts says what they decide.
 */

export async function rememberCalls(calls: SpanPlace[]): Promise<void> {
  if (calls.length === 0) return;
  // The commit does not wait for the disk. If a crash loses these rows, a span is at worst reported as unread.
  await database().execute(sql`
    insert into ${tracedCalls} (trace, from_ms, to_ms)
    select trace, "from", "to"
    from json_to_recordset(${JSON.stringify(calls)}::text::json) as place(trace text, "from" float8, "to" float8),
      set_config('synchronous_commit', 'off', true)`);
}

export function findEarlierCalls(db: Database, traces: Hash[]): Promise<SpanPlace[]> {
  const { trace, from, to } = tracedCalls;
  return db.select({ trace, from, to }).from(tracedCalls).where(isAnyOf(trace, traces));
}

export async function forgetOldCalls(): Promise<void> {
  await database().delete(tracedCalls).where(lt(tracedCalls.seenAt, sql`now() - interval '1 hour'`));
}
