import { and, desc, eq, gt, inArray, lt, ne, not, notExists, or, type SQL, sql } from "drizzle-orm";
import { alias } from "drizzle-orm/pg-core";
import { z } from "zod";
import { isAnyOf } from "@/db/bulk";
import { database } from "@/db/connection";
import { traceNotices } from "@/db/schema/traces";
import { computeHash } from "@/lib/base/hash";
import { pluck } from "@/lib/base/maps";
import { findTagFault } from "@/lib/log/tags";
import { type Caller, requireMember } from "../caller";
import { parseInput } from "../input";

/**
 * Keeps what Home says about arriving spans, in Postgres, so that every server says the same. An exporter hardly reports what a
 * server could not use, so this is where people learn of it.
 *
 * A row is one thing that one service does:
 *
 *   unread           sends calls that cannot be read. The row ends with a batch of that service's calls that lacks the problem
 *   maybe_duplicate  the same, but harmless while the service also sends calls that are read, as with the Anthropic SDK's empty spans
 *   calls            sends calls that are read. Never shown
 *   no_calls         sends only other spans. Shown while no service does anything else
 *   refused          a batch was refused whole. Its service is unknown, so no batch can end the row, and it is shown only briefly
 *
 * A service that sends good and bad batches in turn ends and reopens its row all day. So a dismissal outlasts the end, unless the
 * problem stayed away for a while: then it is new.
 *
 * Invariant: a batch that brings no news only reads. A row's time is renewed once a minute, so batches do not queue for its lock.
 */

type NoticeRow = typeof traceNotices.$inferSelect;
export type NoticeKind = NoticeRow["kind"];

/** One thing that a batch showed. `service` is the name as sent, and undefined if the sighting belongs to no service. */
export interface Sighting {
  service?: string | null;
  kind: NoticeKind;
  message: string;
}

export type ShownNotice = Pick<NoticeRow, "id" | "service" | "kind" | "message" | "dismissed">;

const MAX_ROWS = 1000;
const MAX_SIGHTINGS_PER_BATCH = 200;
const MAX_SHOWN = 50;

const ago = (interval: string): SQL => sql`now() - ${interval}::text::interval`;
const RENEWED_AFTER = "1 minute";
const NEW_AGAIN_AFTER = "15 minutes";
const REFUSAL_SHOWN_FOR = "15 minutes";
const SHOWN_FOR = "1 day";
const KEPT_FOR = "7 days";

function toRow({ service: name, kind, message }: Sighting): Pick<NoticeRow, "id" | "sender" | "service" | "kind" | "message"> {
  const sender = name === undefined ? "" : computeHash(name ?? "");
  const isShowable = name && !name.startsWith("unknown_service") && findTagFault(name) === null;
  return { id: computeHash(`${sender} ${kind} ${message}`), sender, service: isShowable ? name : null, kind, message };
}

/** Matches the rows that no other transaction holds. Never waiting for a second row rules out a deadlock with the upsert. */
function isUnlockedAnd(condition: SQL | undefined): SQL {
  const unlocked = database().select({ id: traceNotices.id }).from(traceNotices).where(condition);
  return inArray(traceNotices.id, unlocked.for("update", { skipLocked: true }));
}

/** Deletes the rows that are old, and the oldest beyond `MAX_ROWS`. */
export async function trimNotices(): Promise<void> {
  const { id, seenAt } = traceNotices;
  const surplus = database().select({ id }).from(traceNotices).orderBy(desc(seenAt), id).offset(MAX_ROWS);
  await database()
    .delete(traceNotices)
    .where(isUnlockedAnd(or(lt(seenAt, ago(KEPT_FOR)), inArray(id, surplus))));
}

export async function recordSightings(sightings: Sighting[]): Promise<void> {
  if (sightings.length === 0) return;
  const { id, sender, kind, seenAt, ended, dismissed } = traceNotices;
  const problemsFirst = sightings.toSorted((a, b) => Number(a.kind === "calls") - Number(b.kind === "calls"));
  const seen = new Map(
    problemsFirst
      .slice(0, MAX_SIGHTINGS_PER_BATCH)
      .map(toRow)
      .map((row) => [row.id, row]),
  );
  const rows = [...seen.values()].sort((a, b) => (a.id < b.id ? -1 : 1));
  const stored = await database()
    .select({ id, sender, kind, ended, isFresh: sql<boolean>`${seenAt} > ${ago(RENEWED_AFTER)}` })
    .from(traceNotices)
    .where(isAnyOf(sender, pluck(rows, "sender")));

  const upToDateIds = new Set(stored.flatMap((row) => (row.isFresh && !row.ended ? row.id : [])));
  const news = rows.filter((row) => !upToDateIds.has(row.id));
  if (news.length > 0) {
    const isNewAgain = sql`(${ended} or ${kind} = 'refused') and ${seenAt} < ${ago(NEW_AGAIN_AFTER)}`;
    const set = { seenAt: sql`now()`, ended: false, dismissed: sql`${dismissed} and not (${isNewAgain})` };
    await database().insert(traceNotices).values(news).onConflictDoUpdate({ target: id, set });
    const storedIds = new Set(pluck(stored, "id"));
    if (news.some((row) => !storedIds.has(row.id))) await trimNotices();
  }

  const sendersOfCalls = new Set(rows.flatMap((row) => (row.kind === "calls" ? row.sender : [])));
  const over = stored.filter((row) => row.kind === "unread" && !row.ended && sendersOfCalls.has(row.sender) && !seen.has(row.id));
  if (over.length > 0)
    await database()
      .update(traceNotices)
      .set({ ended: true })
      .where(isUnlockedAnd(isAnyOf(id, pluck(over, "id"))));
}

/** The notices that hold now, newest first, with those that were dismissed last. */
export function listNotices(): Promise<ShownNotice[]> {
  const { id, sender, service, kind, message, seenAt, ended, dismissed } = traceNotices;
  const other = alias(traceNotices, "other");
  const lacksRow = (condition: SQL | undefined): SQL =>
    notExists(database().select({ id: other.id }).from(other).where(condition));
  const isCallsOfSender = and(eq(other.kind, "calls"), eq(other.sender, sender));
  const holds = or(
    and(eq(kind, "unread"), not(ended)),
    and(eq(kind, "maybe_duplicate"), lacksRow(and(isCallsOfSender, gt(other.seenAt, sql`${seenAt} - interval '1 hour'`)))),
    and(eq(kind, "no_calls"), lacksRow(ne(other.sender, ""))),
    and(eq(kind, "refused"), gt(seenAt, ago(REFUSAL_SHOWN_FOR))),
  );
  return database()
    .select({ id, service, kind, message, dismissed })
    .from(traceNotices)
    .where(and(gt(seenAt, ago(SHOWN_FOR)), holds))
    .orderBy(dismissed, desc(seenAt), id)
    .limit(MAX_SHOWN);
}

const dismissalSchema = z.object({ ids: z.array(z.string().regex(/^[\w+/=-]{1,100}$/)).max(MAX_SHOWN) });

/** The action behind `POST /api/traces/dismiss`. It hides these notices from every member. */
export async function dismissNotices(caller: Caller, input: unknown): Promise<void> {
  requireMember(caller);
  const { ids } = parseInput(dismissalSchema, input);
  // One row at a time, so that no lock is held while waiting for another.
  for (const id of ids) await database().update(traceNotices).set({ dismissed: true }).where(eq(traceNotices.id, id));
}
