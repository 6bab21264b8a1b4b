import { and, eq, gt, not, sql } from "drizzle-orm";
import { anyOf, updateRows } from "@/db/bulk";
import type { Tx } from "@/db/connection";
import { inSnapshot, withStoreLock } from "@/db/locks";
import { sessionRequests } from "@/db/schema/requests";
import { type StoredGap, sessionFiles, sessions } from "@/db/schema/sessions";
import type { Hash } from "@/lib/base/hash";
import { groupBy, pick, pluck, remembered, sumOf } from "@/lib/base/maps";
import { findGapOwners, linkKeysOfClues } from "@/lib/engine";
import type { GapFacts, LogGap } from "@/lib/log/gaps";
import type { Log, LoggedRequest } from "@/lib/log/log";
import { lockSessions } from "../sessions/find-session";
import { mergeGaps } from "../sessions/gaps";
import { markPending } from "../sessions/summaries";
import type { ImportedRequest } from "./labels";
import { findByKeys } from "./relatives";
import { findAllParts } from "./session-parts";

/**
 * Stores an upload's gaps on the sessions that the lost calls could belong to, and lifts the gaps that the upload fills.
 *
 * A line that is cut off in `b.jsonl` falls on the session whose signatures it still shows, stored or new, and else on all sessions
 * of `b.jsonl`. It does not fall on `a.jsonl` of the same upload. Uploading `b.jsonl` whole lifts the gap, and uploading it without
 * that line does not: the upload must hold every request of the session, and more requests than before.
 */

interface PublishedUpload {
  upload: { log: Pick<Log, "requests" | "gaps">; uploaderId: string | null };
  sightings: ImportedRequest[];
}

/** Whether the gap can fall on a session that its upload does not hold. */
export const reachesStore = ({ clues, ongoing }: LogGap): boolean => clues.length > 0 || ongoing === true;

/** The sessions that a writer who sends its log in pieces may still be adding to. */
async function findOngoingSessions(tx: Tx, file: string, uploaderId: string | null): Promise<string[]> {
  const rows = await tx
    .select({ id: sessions.id })
    .from(sessions)
    .innerJoin(sessionFiles, eq(sessionFiles.sessionId, sessions.id))
    .where(
      and(
        eq(sessionFiles.name, file),
        gt(sessions.updatedAt, sql`now() - interval '1 hour'`),
        sql`${sessions.uploaderId} is not distinct from ${uploaderId}`,
      ),
    );
  return pluck(rows, "id");
}

async function findSessionsOfGaps(
  tx: Tx,
  { upload: { log, uploaderId }, sightings }: PublishedUpload,
  linkKeysOf: (request: LoggedRequest) => Hash[],
): Promise<Map<LogGap, Set<string>>> {
  const sessionOf = new Map(
    sightings.flatMap(({ placement, storedKey, session }) => [placement.key, storedKey].map((key) => [key, session.id] as const)),
  );
  const allKeys = [...sessionOf.keys()];
  const known = new Map<Hash[], string[]>();
  const sessionsOf = (keys: Hash[]): string[] =>
    remembered(known, keys, () => [...new Set(keys.flatMap((key) => sessionOf.get(key) ?? []))]);
  const clueKeys = log.gaps.flatMap(linkKeysOfClues);
  const hits = groupBy(await findByKeys(tx, clueKeys), ({ key }) => key);
  const parts = groupBy(clueKeys.length > 0 ? await findAllParts(tx, clueKeys) : [], ({ idKey }) => idKey);
  const ongoing = new Map<string, Promise<string[]>>();
  const found = new Map<LogGap, Set<string>>();
  for (const { gap, owners, byClue } of findGapOwners(log, linkKeysOf)) {
    const stored = linkKeysOfClues(gap).flatMap((key) => pluck(hits.get(key) ?? [], "sessionId"));
    const own = byClue || stored.length === 0 ? sessionsOf(owners ?? allKeys) : [];
    const isBlind = gap.ongoing && gap.clues.length === 0;
    const earlier = isBlind ? await remembered(ongoing, gap.file, () => findOngoingSessions(tx, gap.file, uploaderId)) : [];
    // A session id stands for all of its parts. Those that have this doubt already are spared another analysis.
    const undoubted = linkKeysOfClues(gap)
      .flatMap((key) => parts.get(key) ?? [])
      .filter(({ gaps }) => !gaps.some(({ reason }) => reason === gap.reason));
    found.set(gap, new Set([...stored, ...own, ...earlier, ...pluck(undoubted, "id")]));
  }
  return found;
}

/** One entry for each reason. */
function summarise(gaps: LogGap[]): GapFacts[] {
  return [...groupBy(gaps, ({ reason }) => reason).values()].flatMap((same) =>
    same[0] ? { ...pick(same[0], "reason", "file", "line"), count: sumOf(same, ({ count }) => count) } : [],
  );
}

async function countRequests(tx: Tx, sessionIds: string[]): Promise<Map<string, number>> {
  const rows = await tx
    .select({ id: sessionRequests.sessionId, size: sql<number>`count(*)::int` })
    .from(sessionRequests)
    .where(and(anyOf(sessionRequests.sessionId, sessionIds), not(sessionRequests.superseded)))
    .groupBy(sessionRequests.sessionId);
  return new Map(rows.map(({ id, size }) => [id, size]));
}

/**
 * Call it once the upload's requests are in their sessions. If a gap `reachesStore`, it needs the store's lock alone.
 * Gives the gaps that fall on no session, and the sessions that changed, which now wait for analysis.
 */
export async function placeGaps(
  tx: Tx,
  published: PublishedUpload,
  linkKeysOf: (request: LoggedRequest) => Hash[],
): Promise<{ unplaced: GapFacts[]; changedIds: string[] }> {
  const { upload, sightings } = published;
  const doubted = sightings.flatMap(({ session }) => (session.gaps.length > 0 ? session.id : []));
  if (upload.log.gaps.length === 0 && doubted.length === 0) return { unplaced: [], changedIds: [] };

  const sessionsOfGaps = await findSessionsOfGaps(tx, published, linkKeysOf);
  const arriving = new Map<string, LogGap[]>();
  for (const [gap, ids] of sessionsOfGaps) for (const id of ids) remembered(arriving, id, () => []).push(gap);
  const locked = await lockSessions(tx, [...doubted, ...arriving.keys()]);
  const sizes = await countRequests(tx, [...locked.keys()]);
  const held = groupBy(sightings, ({ session }) => session.id);
  const uploadSize = upload.log.requests.length;

  const changed = [...locked.values()].flatMap(({ id, gaps: before }) => {
    const size = sizes.get(id) ?? 0;
    const holdsAll = new Set(pluck(held.get(id) ?? [], "storedKey")).size >= size;
    const open = before.filter((gap) => !(holdsAll && (size > gap.sessionSize || uploadSize > (gap.uploadSize ?? Infinity))));
    // The size of a piece says nothing of its file. A larger piece of the same damaged file must not lift the gap.
    const isPiece = arriving.get(id)?.some(({ ongoing }) => ongoing);
    const sizesNow = { sessionSize: size, uploadSize: held.has(id) && !isPiece ? uploadSize : null };
    const fresh = summarise(arriving.get(id) ?? []).map((gap): StoredGap => ({ ...gap, ...sizesNow }));
    const gaps = mergeGaps([...open, ...fresh]);
    return JSON.stringify(gaps) === JSON.stringify(before) ? [] : { id, gaps };
  });
  const changedIds = pluck(changed, "id");
  await markPending(tx, changedIds);
  if (changed.length > 0) await tx.execute(updateRows(sessions, changed, [sessions.revision, sql`${sessions.revision} + 1`]));
  return { unplaced: summarise([...sessionsOfGaps].flatMap(([gap, ids]) => (ids.size === 0 ? gap : []))), changedIds };
}

/** For an upload without a request, such as a writer's mark that it dropped the last call of a run. */
export async function placeLoneGaps(all: LogGap[], uploaderId: string | null): Promise<void> {
  const gaps = all.filter(reachesStore);
  if (gaps.length === 0) return;
  const lone = { upload: { log: { requests: [], gaps }, uploaderId }, sightings: [] };
  // A tracer that hides its input sends such uploads all day. They take the lock only where they concern a session.
  const owners = await inSnapshot((tx) => findSessionsOfGaps(tx, lone, () => []));
  if ([...owners.values()].some(({ size }) => size > 0)) await withStoreLock((tx) => placeGaps(tx, lone, () => []));
}
