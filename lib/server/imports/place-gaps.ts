import { and, eq, gt, not, sql } from "drizzle-orm";
import { isAnyOf, updateRows } from "@/db/bulk";
import type { Tx } from "@/db/connection";
import { readInSnapshot, withExclusiveStoreLock } from "@/db/locks";
import { sessionRequests } from "@/db/schema/requests";
import { type StoredGap, sessionFiles, sessions } from "@/db/schema/sessions";
import type { Hash } from "@/lib/base/hash";
import { getOrCreate, groupBy, pick, pluck, sumBy } from "@/lib/base/maps";
import { findGapOwners, listClueKeys } from "@/lib/engine";
import type { GapFacts, LogGap } from "@/lib/log/gaps";
import type { Log, LoggedRequest } from "@/lib/log/log";
import { lockSessions } from "../sessions/find-session";
import { mergeGaps } from "../sessions/gaps";
import { markPending } from "../sessions/summaries";
import type { ImportedRequest } from "./labels";
import { findByLinkKeys } from "./relatives";
import { findAllParts } from "./session-parts";

/**
 * A gap is a call that a log is known to lack, such as a line that is cut off. A session with a gap is never called healthy. This
 * file stores an upload's gaps on the sessions that the lost calls could belong to, and removes the gaps that the upload fills.
 *
 * A line that is cut off in `b.jsonl` goes to the session whose signatures it still shows (its *clues*), stored or new, and
 * otherwise to all sessions of `b.jsonl`. It does not go to `a.jsonl` of the same upload. Uploading `b.jsonl` whole removes the
 * gap, and uploading it without that line does not: the upload must hold every request of the session, and more than before.
 */

interface UploadWithGaps {
  upload: { log: Pick<Log, "requests" | "gaps">; uploaderId: string | null };
  requests: ImportedRequest[];
}

type ListLinkKeys = (request: LoggedRequest) => Hash[];

/** Whether the gap can belong to a stored session of which its upload holds no request. */
export function canAffectOtherSessions({ clues, ongoing }: LogGap): boolean {
  return clues.length > 0 || ongoing === true;
}

/** The sessions that this uploader, who sends `file` in pieces, may still be adding to. */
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

/** For each of the upload's gaps, the ids of the sessions that its lost calls could belong to. */
async function findSessionsOfGaps(
  tx: Tx,
  { upload: { log, uploaderId }, requests }: UploadWithGaps,
  listLinkKeys: ListLinkKeys,
): Promise<Map<LogGap, Set<string>>> {
  const sessionIdsByKey = new Map<Hash, string>();
  for (const { placement, storedKey, session } of requests) {
    sessionIdsByKey.set(placement.key, session.id);
    sessionIdsByKey.set(storedKey, session.id);
  }
  const allRequestKeys = [...sessionIdsByKey.keys()];
  // Many gaps of one file share the same array of keys, so the result is memoized by the array.
  const memo = new Map<Hash[], string[]>();
  const listSessionIds = (requestKeys: Hash[]): string[] =>
    getOrCreate(memo, requestKeys, () => [...new Set(requestKeys.flatMap((key) => sessionIdsByKey.get(key) ?? []))]);

  const allClueKeys = log.gaps.flatMap(listClueKeys);
  const hitsByClue = groupBy(await findByLinkKeys(tx, allClueKeys), ({ key }) => key);
  const partsByClue = groupBy(await findAllParts(tx, allClueKeys), ({ idKey }) => idKey);
  const ongoingByFile = new Map<string, Promise<string[]>>();

  const sessionsOfGaps = new Map<LogGap, Set<string>>();
  for (const { gap, owners, byClue } of findGapOwners(log, listLinkKeys)) {
    const clueKeys = listClueKeys(gap);
    const storedIds = clueKeys.flatMap((key) => pluck(hitsByClue.get(key) ?? [], "sessionId"));
    // A clue that leads to a stored session beats a guess by file among the upload's own requests.
    const uploadedIds = byClue || storedIds.length === 0 ? listSessionIds(owners ?? allRequestKeys) : [];
    const ongoingIds =
      gap.ongoing && gap.clues.length === 0
        ? await getOrCreate(ongoingByFile, gap.file, () => findOngoingSessions(tx, gap.file, uploaderId))
        : [];
    // A clue that is a divided session id concerns all of its parts. A part with such a gap already is spared another analysis.
    const parts = clueKeys
      .flatMap((key) => partsByClue.get(key) ?? [])
      .filter(({ gaps }) => !gaps.some(({ reason }) => reason === gap.reason));
    sessionsOfGaps.set(gap, new Set([...storedIds, ...uploadedIds, ...ongoingIds, ...pluck(parts, "id")]));
  }
  return sessionsOfGaps;
}

/** Returns one entry for each reason, with the place of its first gap and the total count. */
function sumByReason(gaps: LogGap[]): GapFacts[] {
  return [...groupBy(gaps, ({ reason }) => reason).values()].flatMap((sameReason) => {
    const [first] = sameReason;
    return first ? { ...pick(first, "reason", "file", "line"), count: sumBy(sameReason, ({ count }) => count) } : [];
  });
}

async function countRequests(tx: Tx, sessionIds: string[]): Promise<Map<string, number>> {
  const rows = await tx
    .select({ id: sessionRequests.sessionId, size: sql<number>`count(*)::int` })
    .from(sessionRequests)
    .where(and(isAnyOf(sessionRequests.sessionId, sessionIds), not(sessionRequests.superseded)))
    .groupBy(sessionRequests.sessionId);
  return new Map(rows.map(({ id, size }) => [id, size]));
}

/** What one upload means for one session. Sizes are numbers of requests. */
interface GapUpdate {
  /** The upload's gaps that go to the session. */
  arriving: LogGap[];
  /** The upload's requests that are in the session. */
  uploaded: ImportedRequest[];
  sessionSize: number;
  uploadSize: number;
}

/** A session's gaps after an upload. Each new gap notes the sizes that a later upload must exceed to fill it. */
function updateGaps(storedGaps: StoredGap[], { arriving, uploaded, sessionSize, uploadSize }: GapUpdate): StoredGap[] {
  const holdsWholeSession = new Set(pluck(uploaded, "storedKey")).size >= sessionSize;
  const hasGrown = (gap: StoredGap): boolean => sessionSize > gap.sessionSize || uploadSize > (gap.uploadSize ?? Infinity);
  const unfilled = holdsWholeSession ? storedGaps.filter((gap) => !hasGrown(gap)) : storedGaps;

  // The size of a piece says nothing about its file. A larger piece of the same damaged file must not fill the gap.
  const isWholeFile = uploaded.length > 0 && !arriving.some(({ ongoing }) => ongoing);
  const added = sumByReason(arriving).map((gap) => ({ ...gap, sessionSize, uploadSize: isWholeFile ? uploadSize : null }));
  return mergeGaps([...unfilled, ...added]);
}

/**
 * Call it once the upload's requests are in their sessions, with the store lock held exclusively if any gap
 * `canAffectOtherSessions`. Returns the gaps that belong to no session, and the sessions that changed, which are pending again.
 */
export async function placeGaps(
  tx: Tx,
  published: UploadWithGaps,
  listLinkKeys: ListLinkKeys,
): Promise<{ unplaced: GapFacts[]; changedIds: string[] }> {
  const { upload, requests } = published;
  const idsWithGaps = requests.flatMap(({ session }) => (session.gaps.length > 0 ? session.id : []));
  if (upload.log.gaps.length === 0 && idsWithGaps.length === 0) return { unplaced: [], changedIds: [] };

  const arrivingBySession = new Map<string, LogGap[]>();
  const unplaced: LogGap[] = [];
  for (const [gap, sessionIds] of await findSessionsOfGaps(tx, published, listLinkKeys)) {
    if (sessionIds.size === 0) unplaced.push(gap);
    for (const id of sessionIds) getOrCreate(arrivingBySession, id, () => []).push(gap);
  }
  const locked = await lockSessions(tx, [...idsWithGaps, ...arrivingBySession.keys()]);
  const sessionSizes = await countRequests(tx, [...locked.keys()]);
  const uploadedBySession = groupBy(requests, ({ session }) => session.id);

  const changed = [...locked.values()].flatMap(({ id, gaps: storedGaps }) => {
    const gaps = updateGaps(storedGaps, {
      arriving: arrivingBySession.get(id) ?? [],
      uploaded: uploadedBySession.get(id) ?? [],
      sessionSize: sessionSizes.get(id) ?? 0,
      uploadSize: upload.log.requests.length,
    });
    return JSON.stringify(gaps) === JSON.stringify(storedGaps) ? [] : { id, gaps };
  });
  const changedIds = pluck(changed, "id");
  await markPending(tx, changedIds);
  if (changed.length > 0) await tx.execute(updateRows(sessions, changed, [sessions.revision, sql`${sessions.revision} + 1`]));
  return { unplaced: sumByReason(unplaced), changedIds };
}

/** For an upload that has nothing to commit, such as a log writer's notice that it dropped the last call of a run. */
export async function placeGapsWithoutRequests(uploadGaps: LogGap[], uploaderId: string | null): Promise<void> {
  const gaps = uploadGaps.filter(canAffectOtherSessions);
  if (gaps.length === 0) return;
  const upload = { upload: { log: { requests: [], gaps }, uploaderId }, requests: [] };
  // A tracer that hides its input sends such uploads all day, so the lock is taken only if a gap concerns some session.
  const sessionsOfGaps = await readInSnapshot((tx) => findSessionsOfGaps(tx, upload, () => []));
  const concernsSession = [...sessionsOfGaps.values()].some(({ size }) => size > 0);
  if (concernsSession) await withExclusiveStoreLock((tx) => placeGaps(tx, upload, () => []));
}
