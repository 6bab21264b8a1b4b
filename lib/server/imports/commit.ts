import { type SQL, sql } from "drizzle-orm";
import { combineWrites, insertRows } from "@/db/bulk";
import type { Tx } from "@/db/connection";
import { withExclusiveStoreLock, withSharedStoreLock } from "@/db/locks";
import { imports, placements } from "@/db/schema/imports";
import type { Hash } from "@/lib/base/hash";
import { groupRequests } from "@/lib/engine";
import type { SpanSummary } from "@/lib/import/spans/span-reader";
import type { LoggedRequest, Problem, RequestsWithContent } from "@/lib/log/log";
import { stripTwinSuffix } from "@/lib/log/request-keys";
import type { ModelTable } from "@/lib/model/models";
import type { LockedSession } from "../sessions/find-session";
import { findUnstoredContent, insertNodes, insertTexts } from "../storage/content-rows";
import { getRowCache } from "../storage/load-requests";
import { getRowId, insertLinkKeys, insertRequests, type RowIds, toRow, type WrittenRow } from "../storage/request-rows";
import type { TaskContext } from "../workers/task-context";
import { copyWithStoredPlace, Matcher, type Matches, selectFreshRequests } from "./matches";
import { canAffectOtherSessions } from "./place-gaps";
import { planSessions, type SessionPlan } from "./plan-sessions";
import { type ImportRecord, type PublishedUpload, publish } from "./publish";
import type { ParsedUpload } from "./read-upload";
import { Relatives } from "./relatives";
import type { Staging } from "./staging";

/**
 * Commits parsed uploads. Every upload is stored by `commitUploads`, in one transaction of four steps (`tryCommit`).
 *
 * Say session S has turns 1 and 2, and an upload holds turns 2 and 3.
 *
 * 1. Match (matches.ts): turn 2 is a duplicate. Turn 3 is *fresh*: it needs a row, as does a duplicate that brings a missing reply.
 * 2. Link (relatives.ts, plan-sessions.ts): turn 3 replays the reply to turn 2, so it belongs in S.
 * 3. Write: turn 3 gets a `requests` row and its new messages are stored, unless staging has done that beforehand.
 * 4. Publish (publish.ts): a `session_requests` row puts turn 3 into S, which makes it visible, and the import is recorded.
 *
 * The invariant: however many writers run at once, no request is stored twice and no conversation ends up in two sessions. So
 * nobody may change what steps 1 and 2 have read before the commit. Small uploads ensure that by locking the keys of their
 * requests, which lets other sessions be written concurrently. Where keys are not enough, and for a staged upload, the
 * transaction takes the store lock exclusively.
 *
 * There are several kinds of key. *Identity keys* (`key`, `openKey`) find copies of a request. *Link keys*, such as the hash of a
 * signature, find its relatives. *Far keys* are link keys for every reply that a request with no known parent replays. *Lock keys*
 * are the identity keys, the link keys, and the far keys of the last few replies.
 */

/** The result of a commit, as a worker thread reports it to the main thread. */
export interface CommittedImport {
  kind: "published";
  newSessionIds: string[];
  problems: Problem[];
  spans?: SpanSummary;
  /** Lets the main thread answer a live call without another query. Absent for a staged upload. */
  asCommitted?: ImportRecord & { id: string; createdAt: Date; sessions: LockedSession[] };
}

/** A group of small uploads comes with the keys to lock, and any other upload comes alone with its staging. */
type CommitMethod = { lockKeys: Set<Hash>; staging?: undefined } | { staging: Staging; lockKeys?: undefined };

/** The state that outlives one attempt. `matcher` and `relatives` cache what they load, so a second attempt is cheaper. */
interface PendingCommit {
  uploads: ParsedUpload[];
  /** The requests of all the uploads. */
  log: RequestsWithContent;
  matcher: Matcher;
  relatives: Relatives;
  staging: Staging | undefined;
  createdAt: Date;
}

/** Postgres has room for only some thousands of locks, for all its connections together. */
export const MAX_LOCK_KEYS = 600;
/** A request without a known parent is looked up by every reply that it replays. The keys of its last few are locked in case. */
const LOCKED_REPLIES = 4;

/** Two copies of one request, with or without its reply, have one of these keys in common. */
export function listIdentityKeys({ key, openKey }: LoggedRequest): Hash[] {
  return [stripTwinSuffix(key), openKey];
}

/** Two writers that could store one request twice, or put one conversation into two sessions, have a lock key in common. */
export function listLockKeys({ log }: ParsedUpload, models: ModelTable): Hash[] {
  const grouping = groupRequests(log, models);
  const keys = log.requests.flatMap((request) => [
    ...listIdentityKeys(request),
    ...grouping.keys(request),
    ...grouping.recentKeys(request, LOCKED_REPLIES),
  ]);
  return [...new Set(keys)];
}

/** Whether the commit depends on, or changes, anything that `lockKeys` do not protect from other writers. */
function needsExclusiveLock(commit: PendingCommit, fresh: LoggedRequest[], plan: SessionPlan, lockKeys: Set<Hash>): boolean {
  const mergesSessions = plan.sessions.some(({ storedIds }) => storedIds.length > 1);
  const addsGapsElsewhere = commit.uploads.some(({ log }) => log.gaps.some(canAffectOtherSessions));
  const usedUnlockedKey = fresh.flatMap(commit.relatives.grouping.farKeys).some((key) => !lockKeys.has(key));
  return mergesSessions || addsGapsElsewhere || usedUnlockedKey;
}

/** Inserts the fresh requests and their new content in one statement. */
async function writeRows(tx: Tx, { log, relatives }: PendingCommit, fresh: LoggedRequest[], matches: Matches): Promise<RowIds> {
  if (fresh.length === 0) return new Map();
  const placed = fresh.map((request) => copyWithStoredPlace(request, matches));
  const { texts, nodes } = findUnstoredContent(fresh, relatives.storedRequests);
  const inserts = [...insertTexts(texts, log.content), ...insertNodes(nodes), insertRequests(placed.map(toRow))];
  const written = await tx.execute<WrittenRow>(combineWrites(inserts));
  const rowIds = new Map(written.map(({ id, key }) => [key, Number(id)]));
  // The agent's next call then finds its parent in memory. A rollback leaves no wrong entry, as Postgres never reuses an id.
  const rowCache = getRowCache(log.content);
  for (const request of placed) rowCache.set(getRowId(request, rowIds), request);
  return rowIds;
}

/** The `imports` and `placements` rows of uploads that were not staged. */
function insertImports(published: PublishedUpload[], createdAt: Date): SQL[] {
  const importRows = published.map(({ upload, record }) => ({
    id: upload.importId,
    uploaderId: upload.uploaderId,
    createdAt,
    ...record,
  }));
  const placementRows = published.flatMap(({ upload: { importId }, requests }) =>
    requests.map(({ placement, storedKey }, position) => ({ importId, position, ...placement, key: storedKey })),
  );
  return [insertRows(imports, importRows, [imports.publishedAt, sql`now()`]), insertRows(placements, placementRows)];
}

/**
 * One attempt, in a transaction that holds `lockKeys` or, if that is null, the store lock exclusively. Returns null, having
 * written nothing, if it needs the exclusive lock or a row that was not staged.
 */
async function tryCommit(tx: Tx, commit: PendingCommit, lockKeys: Set<Hash> | null): Promise<PublishedUpload[] | null> {
  const { uploads, log, matcher, relatives, staging, createdAt } = commit;
  await staging?.requireNotDiscarded(tx);

  // 1. Match.
  const matches = await matcher.match(tx);
  const fresh = selectFreshRequests(log.requests, matches);
  if (staging && !staging.hasRowsFor(fresh)) return null;

  // 2. Link.
  await relatives.load(tx, fresh, matches);
  const plan = await planSessions(tx, fresh, relatives);
  if (lockKeys && needsExclusiveLock(commit, fresh, plan, lockKeys)) return null;

  // 3. Write.
  const rowIds = staging?.rowIds ?? (await writeRows(tx, commit, fresh, matches));

  // 4. Publish. The remaining writes join the statement that publishes, which saves round trips on every live call.
  function listRemainingWrites(published: PublishedUpload[]): SQL[] {
    if (staging) return published.flatMap((upload) => staging.completeImport(upload));
    return [...insertLinkKeys(fresh, relatives.grouping.storedKeys, rowIds), ...insertImports(published, createdAt)];
  }
  const publication = { uploads, plan, relatives, matches, formerKeys: matcher.formerKeys, rowIds };
  const published = await publish(tx, publication, listRemainingWrites);
  await staging?.deleteSurplusRows(tx, fresh);
  return published;
}

function describeCommit(published: PublishedUpload, { staging, createdAt }: PendingCommit): CommittedImport {
  const { upload, record, sessions, newSessionIds } = published;
  const asCommitted = staging ? undefined : { id: upload.importId, createdAt, ...record, sessions };
  return { kind: "published", newSessionIds, problems: upload.log.problems, spans: upload.spans, asCommitted };
}

/**
 * Stores the uploads atomically, and returns a result for each, in order. The uploads must share one `ContentStore`, and no two
 * may hold the same request.
 */
export async function commitUploads(
  { database, models }: TaskContext,
  uploads: [ParsedUpload, ...ParsedUpload[]],
  method: CommitMethod,
): Promise<CommittedImport[]> {
  const { staging } = method;
  const log = { content: uploads[0].log.content, requests: uploads.flatMap((upload) => upload.log.requests) };
  const matcher = new Matcher(log);
  const relatives = new Relatives(log, models);
  const commit = { uploads, log, matcher, relatives, staging, createdAt: new Date() };
  // Null means: take the store lock exclusively.
  let lockKeys = method.lockKeys && method.lockKeys.size <= MAX_LOCK_KEYS ? method.lockKeys : null;

  await staging?.stagePlacements();
  for (;;) {
    await staging?.stageRequests(matcher, relatives);
    const attempt = (tx: Tx): Promise<PublishedUpload[] | null> => tryCommit(tx, commit, lockKeys);
    const published = await (lockKeys
      ? withSharedStoreLock(lockKeys, attempt, database)
      : withExclusiveStoreLock(attempt, database));
    if (published) return published.map((upload) => describeCommit(upload, commit));
    // Small uploads try again under the exclusive lock. A staged upload is staged again.
    lockKeys = null;
  }
}
