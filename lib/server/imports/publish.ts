import { eq, type SQL, sql } from "drizzle-orm";
import { combineWrites, insertRowsIfAny, isAnyOf } from "@/db/bulk";
import { toStorableDate } from "@/db/columns";
import type { Tx } from "@/db/connection";
import { imports } from "@/db/schema/imports";
import { sessionRequests } from "@/db/schema/requests";
import { sessions } from "@/db/schema/sessions";
import type { Hash } from "@/lib/base/hash";
import { groupBy, pluck } from "@/lib/base/maps";
import type { LoggedRequest } from "@/lib/log/log";
import { insertStarts } from "../neighbours/starts";
import { claimOnInsert } from "../sessions/claims";
import { type LockedSession, lockSessions } from "../sessions/find-session";
import { mergeSessions } from "../sessions/merge";
import { markPending } from "../sessions/summaries";
import { writeTags } from "../sessions/tags";
import { generateId } from "../storage/ids";
import { getRowId, insertLinkKeys, type RowIds } from "../storage/request-rows";
import { type ImportedRequest, insertFileNames, SessionTagger } from "./labels";
import type { Matches } from "./matches";
import { placeGaps } from "./place-gaps";
import type { PlannedSession, SessionPlan } from "./plan-sessions";
import type { ParsedUpload } from "./read-upload";
import type { Relatives } from "./relatives";
import { insertSessionParts } from "./session-parts";

/**
 * The last step of a commit (commit.ts). It creates, extends and merges sessions as planned, and gives each fresh request the
 * `session_requests` row that makes it visible. Every session that gains a request is left pending, that is, without a status
 * until it is analysed again.
 */

/** What the earlier steps of the commit found. */
interface Publication {
  uploads: ParsedUpload[];
  plan: SessionPlan;
  relatives: Relatives;
  matches: Matches;
  /** For each request that matching gave a new key, the key that its placements still have. */
  formerKeys: Map<LoggedRequest, Hash>;
  /** The `requests` row of each fresh request. */
  rowIds: RowIds;
}

/** The columns of an `imports` row that are known only at the commit. */
export type ImportRecord = Pick<
  typeof imports.$inferSelect,
  "name" | "tags" | "newRequests" | "duplicates" | "problems" | "sources"
>;

export interface PublishedUpload {
  upload: ParsedUpload;
  record: ImportRecord;
  /** Every request that the upload held, duplicates too, in the order of its files. */
  requests: ImportedRequest[];
  /** The sessions of those requests, in the same order. */
  sessions: LockedSession[];
  newSessionIds: string[];
}

/** The sessions that a commit touches. They are changed in memory, and most changes are then written in one statement. */
interface TargetSessions {
  byPlan: Map<PlannedSession, LockedSession>;
  byFreshRequest: Map<LoggedRequest, LockedSession>;
  /** The id of a session that was merged away leads to the session that absorbed it. */
  byStoredId: Map<string, LockedSession>;
  /** The sessions that have no row yet. */
  created: Map<LockedSession, { uploaderId: string | null; sample: boolean }>;
  /** The stored sessions that gain requests. */
  grownIds: string[];
  /** Those of `grownIds` that gain a real request, and so are no longer samples if they were. */
  notSampleIds: string[];
}

const NO_VERDICT = { status: null, derivedVersion: null };

function createSession(): LockedSession {
  const blank = { title: "", customTitle: null, tags: [], gaps: [], failedAttempts: 0, failureReason: null };
  return { id: generateId(), revision: 1, ...blank, ...NO_VERDICT };
}

/** Locks the stored sessions that the uploads touch, carries out the planned merges, and makes up the new sessions. */
async function prepareSessions(tx: Tx, { uploads, matches, plan }: Publication): Promise<TargetSessions> {
  const growingIds = plan.sessions.flatMap(({ storedIds }) => storedIds);
  const byStoredId = await lockSessions(tx, [...growingIds, ...pluck([...matches.values()], "sessionId")]);
  const analysedIds = growingIds.filter((id) => byStoredId.get(id)?.status);
  await markPending(tx, analysedIds);

  const targets: TargetSessions = {
    byPlan: new Map(),
    byFreshRequest: new Map(),
    byStoredId,
    created: new Map(),
    grownIds: [],
    notSampleIds: [],
  };
  for (const planned of plan.sessions) {
    const { fresh, storedIds } = planned;
    const contributors = uploads.filter(({ importId }) => fresh.some((request) => request.importId === importId));
    const sample = contributors.every(({ labels }) => labels.sample);
    const existing = storedIds.length > 1 ? await mergeSessions(tx, storedIds) : byStoredId.get(storedIds[0] ?? "");
    const session = existing ? { ...existing, ...NO_VERDICT } : createSession();

    targets.byPlan.set(planned, session);
    for (const request of fresh) targets.byFreshRequest.set(request, session);
    for (const id of storedIds) byStoredId.set(id, session);
    if (existing) targets.grownIds.push(session.id);
    else targets.created.set(session, { uploaderId: contributors[0]?.uploaderId ?? null, sample });
    if (existing && !sample) targets.notSampleIds.push(session.id);
  }
  return targets;
}

/** A fresh request that has a match brings the reply which the stored row lacks. Its row takes over from that row. */
async function supersedeCompletedRows(tx: Tx, fresh: LoggedRequest[], matches: Matches): Promise<void> {
  const rowIds = fresh.flatMap((request) => matches.get(request)?.requestId ?? []);
  if (rowIds.length === 0) return;
  await tx.update(sessionRequests).set({ superseded: true }).where(isAnyOf(sessionRequests.requestId, rowIds));
}

/**
 * The requests that the HTTP response counts as new: one for each call that was not stored before. A second record of a call,
 * such as a span of a call that a proxy logged too, is stored but counts as a duplicate.
 */
function listNewCalls({ uploads, matches, relatives }: Publication): LoggedRequest[] {
  const unmatched = new Set(uploads.flatMap(({ log }) => log.requests.filter((request) => !matches.has(request))));
  return [...unmatched].filter((request) => {
    const records = relatives.grouping.sameCall(request);
    return records[0] === request && records.every((record) => unmatched.has(record));
  });
}

/** Finds the session and the stored key of each request that an upload held, duplicates too. */
function locateRequests({ log }: ParsedUpload, { matches, formerKeys }: Publication, targets: TargetSessions): ImportedRequest[] {
  const byPlacementKey = new Map(log.requests.map((request) => [formerKeys.get(request) ?? request.key, request]));
  return log.placements.map((placement) => {
    const request = byPlacementKey.get(placement.key);
    const freshSession = request && targets.byFreshRequest.get(request);
    if (freshSession) return { placement, session: freshSession, storedKey: request.key };

    const storedCopy = request && matches.get(request);
    const session = storedCopy && targets.byStoredId.get(storedCopy.sessionId);
    if (!session) throw new Error("A request was published without a session.");
    return { placement, session, storedKey: storedCopy.key };
  });
}

/** Works out each upload's record, and tags its sessions in memory. */
function describeUploads(publication: Publication, targets: TargetSessions, tagger: SessionTagger): PublishedUpload[] {
  const newCallsByImport = groupBy(listNewCalls(publication), ({ importId }) => importId);
  return publication.uploads.map((upload) => {
    const { importId, labels, log } = upload;
    const requests = locateRequests(upload, publication, targets);
    const name = log.sources[0]?.file ?? "";
    const newRequests = newCallsByImport.get(importId)?.length ?? 0;
    const duplicates = requests.length - newRequests;
    const problems = [...log.problems, ...tagger.addTags(name, labels.tags, requests)];
    const record = { name, tags: labels.tags, newRequests, duplicates, problems, sources: log.sources };
    const uploadSessions = [...new Set(pluck(requests, "session"))];
    const newSessions = uploadSessions.filter((session) => targets.created.has(session));
    return { upload, record, requests, sessions: uploadSessions, newSessionIds: pluck(newSessions, "id") };
  });
}

/** The statements that insert the new sessions, and raise the revision of those that grow. */
function writeSessions({ created, grownIds, notSampleIds }: TargetSessions): SQL[] {
  const newRows = [...created].map(([{ id, tags }, { uploaderId, sample }]) => ({ id, tags, uploaderId, sample }));
  const inserts = insertRowsIfAny(sessions, newRows, claimOnInsert(newRows.length));
  if (grownIds.length === 0) return inserts;
  const update = sql`update ${sessions} set revision = revision + 1, updated_at = now(),
    sample = sample and not ${isAnyOf(sessions.id, notSampleIds)} where ${isAnyOf(sessions.id, grownIds)}`;
  return [...inserts, update];
}

function insertPlannedParts({ parts }: SessionPlan, { byPlan }: TargetSessions): SQL[] {
  const rows = parts.flatMap(({ idKey, session }) => {
    const sessionId = typeof session === "string" ? session : byPlan.get(session)?.id;
    return sessionId ? { idKey, sessionId } : [];
  });
  return insertSessionParts(rows);
}

function findCacheTime({ endpoint, response, startedAt }: LoggedRequest): Date | null {
  return endpoint === "count_tokens" || (response?.status ?? 200) >= 400 ? null : toStorableDate(startedAt);
}

function insertSessionRequests({ matches, rowIds }: Publication, { byFreshRequest }: TargetSessions): SQL[] {
  const rows = [...byFreshRequest].map(([request, session]) => {
    const requestId = getRowId(request, rowIds);
    // A request that gains its reply keeps its place in the order of arrival.
    const arrival = matches.get(request)?.arrival ?? requestId;
    const { key, openKey, model } = request;
    return { requestId, key, openKey, sessionId: session.id, arrival, usedCacheAt: findCacheTime(request), model };
  });
  return insertRowsIfAny(sessionRequests, rows);
}

/**
 * Indexes each request that has no parent yet by every reply that it replays (its *far keys*), so that an earlier part of its log
 * finds it if that is uploaded later. A key that already leads to the request's session is left out.
 */
function insertFarKeys({ plan, relatives, rowIds }: Publication): SQL[] {
  const farKeys = new Map<LoggedRequest, Hash[]>();
  for (const { fresh, storedIds } of plan.sessions) {
    const indexed = relatives.listKeysLeadingTo(storedIds);
    for (const request of fresh) {
      const unindexed = relatives.grouping.farKeys(request).filter((key) => !indexed.has(key));
      farKeys.set(request, unindexed);
    }
  }
  return insertLinkKeys([...farKeys.keys()], (request) => farKeys.get(request) ?? [], rowIds);
}

async function storeGaps(tx: Tx, published: PublishedUpload, relatives: Relatives): Promise<void> {
  const { unplaced, changedIds } = await placeGaps(tx, published, relatives.grouping.keys);
  if (unplaced.length > 0) await tx.update(imports).set({ gaps: unplaced }).where(eq(imports.id, published.upload.importId));
  // A session whose gaps changed is pending again, and the upload's HTTP response must not show its old status.
  for (const session of published.sessions) if (changedIds.includes(session.id)) session.status = null;
}

/**
 * Puts the fresh requests, whose `requests` rows exist, into their sessions. `listRemainingWrites` adds the caller's statements
 * to the same round trip. The caller holds the store lock exclusively or, if no sessions merge, the uploads' lock keys.
 */
export async function publish(
  tx: Tx,
  publication: Publication,
  listRemainingWrites: (published: PublishedUpload[]) => SQL[],
): Promise<PublishedUpload[]> {
  const targets = await prepareSessions(tx, publication);
  await supersedeCompletedRows(tx, [...targets.byFreshRequest.keys()], publication.matches);

  const tagger = new SessionTagger();
  const published = describeUploads(publication, targets, tagger);
  // A new session gets its tags when its row is inserted.
  const retaggedSessions = [...tagger.changed].filter((session) => !targets.created.has(session));
  await writeTags(tx, retaggedSessions);

  await tx.execute(
    combineWrites([
      ...writeSessions(targets),
      ...insertPlannedParts(publication.plan, targets),
      ...insertSessionRequests(publication, targets),
      ...insertFarKeys(publication),
      insertFileNames(published.flatMap(({ requests }) => requests)),
      ...listRemainingWrites(published),
    ]),
  );
  await insertStarts(tx, pluck([...targets.created.keys()], "id"));
  for (const upload of published) await storeGaps(tx, upload, publication.relatives);
  return published;
}
