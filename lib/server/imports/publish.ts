import { eq, type SQL, sql } from "drizzle-orm";
import { anyOf, insertAny, together } from "@/db/bulk";
import type { Tx } from "@/db/connection";
import { imports } from "@/db/schema/imports";
import { sessionRequests } from "@/db/schema/requests";
import { sessions } from "@/db/schema/sessions";
import type { Hash } from "@/lib/base/hash";
import { groupBy, pluck } from "@/lib/base/maps";
import type { SpanCounts } from "@/lib/import/spans/span-reader";
import type { LoggedRequest, Problem } from "@/lib/log/log";
import { claimedFromTheStart } from "../sessions/claims";
import { type LockedSession, lockSessions } from "../sessions/find-session";
import { mergeSessions } from "../sessions/merge";
import { markPending } from "../sessions/summaries";
import { writeTags } from "../sessions/tags";
import { newId } from "../storage/ids";
import { insertLinkKeys, rowIdOf } from "../storage/request-rows";
import type { DescribedImport } from "./import-result";
import { type ImportedRequest, noteFiles, SessionTagger } from "./labels";
import type { Matches } from "./matches";
import { placeGaps } from "./place-gaps";
import type { Family, SessionPlan } from "./plan-sessions";
import type { ParsedUpload, Unstored } from "./read-upload";
import type { Relatives } from "./relatives";
import { insertParts } from "./session-parts";

export interface Publication extends SessionPlan {
  uploads: ParsedUpload[];
  relatives: Relatives;
  matches: Matches;
  /** The keys that placements bear, for the requests that have got another since. */
  formerKeys: Map<LoggedRequest, Hash>;
  /** The row of each fresh request, by its key. */
  rowIds: Map<Hash, number>;
}

export interface Published {
  upload: ParsedUpload;
  /** What the import's row says of it. */
  record: Pick<typeof imports.$inferSelect, "name" | "tags" | "newRequests" | "duplicates" | "problems" | "sources">;
  sightings: ImportedRequest[];
  /** In the order of its files. */
  sessions: LockedSession[];
  begunSessionIds: string[];
}

export interface Stored {
  kind: "published";
  begunSessionIds: string[];
  problems: Problem[];
  spans?: SpanCounts;
  /** The import as of its commit, where that is known without a query. */
  described?: DescribedImport;
}

/** What a worker thread tells of an import. */
export type ImportOutcome = Stored | Unstored;

export function outcomeOf({ upload, begunSessionIds }: Published): Stored {
  return { kind: "published", begunSessionIds, problems: upload.log.problems, spans: upload.spans };
}

interface Settlement {
  homes: Map<Family, LockedSession>;
  /** For each stored session that the uploads touch, the one that it is now. */
  stored: Map<string, LockedSession>;
  /** These have no rows yet. */
  begun: Map<LockedSession, { uploaderId: string | null; sample: boolean }>;
  growth: SQL[];
}

async function settleSessions(tx: Tx, { uploads, matches, families }: Publication): Promise<Settlement> {
  const growing = families.flatMap(({ sessionIds }) => sessionIds);
  const stored = await lockSessions(tx, [...growing, ...pluck([...matches.values()], "sessionId")]);
  await markPending(
    tx,
    growing.filter((id) => stored.get(id)?.status),
  );

  const homes = new Map<Family, LockedSession>();
  const begun: Settlement["begun"] = new Map();
  const [grown, real] = [[] as string[], [] as string[]];
  for (const family of families) {
    const own = uploads.filter(({ importId }) => family.fresh.some((request) => request.importId === importId));
    const sample = own.every(({ labels }) => labels.sample);
    const merged = family.sessionIds.length > 1 ? await mergeSessions(tx, family.sessionIds) : null;
    const session = merged ?? stored.get(family.sessionIds[0] ?? "");
    const home = {
      ...(session ?? {
        id: newId(),
        revision: 1,
        title: "",
        customTitle: null,
        tags: [],
        gaps: [],
        failedAttempts: 0,
        failureReason: null,
      }),
      status: null,
      derivedVersion: null,
    };
    homes.set(family, home);
    for (const id of family.sessionIds) stored.set(id, home);
    if (session) grown.push(home.id);
    else begun.set(home, { uploaderId: own[0]?.uploaderId ?? null, sample });
    if (session && !sample) real.push(home.id);
  }

  const growth = sql`update ${sessions} set revision = revision + 1, updated_at = now(),
    sample = sample and not ${anyOf(sessions.id, real)} where ${anyOf(sessions.id, grown)}`;
  return { homes, stored, begun, growth: grown.length > 0 ? [growth] : [] };
}

/** A request with no parent yet can be found by every reply that it carries, in case an earlier part of its log comes later. */
function farKeysOf({ fresh, sessionIds }: Family, relatives: Relatives): [LoggedRequest, Hash[]][] {
  const known = sessionIds.length > 0 ? relatives.keysLeadingTo(sessionIds) : new Set();
  return fresh.map((request) => [request, relatives.grouping.farKeys(request).filter((key) => !known.has(key))]);
}

/** Another record of a call that the store or the uploads have already is kept, and is no new request. */
function newCallsIn({ uploads, matches, relatives }: Publication): LoggedRequest[] {
  const unseen = new Set(uploads.flatMap(({ log }) => log.requests.filter((request) => !matches.has(request))));
  return [...unseen].filter((request) => {
    const records = relatives.grouping.sameCall(request);
    return records[0] === request && records.every((record) => unseen.has(record));
  });
}

/** Where each request that an upload held is stored now, duplicates too. */
function sightingsIn(
  { log }: ParsedUpload,
  { matches, formerKeys }: Publication,
  homeOf: Map<LoggedRequest, LockedSession>,
  stored: Map<string, LockedSession>,
): ImportedRequest[] {
  const byKey = new Map(log.requests.map((request) => [formerKeys.get(request) ?? request.key, request]));
  return log.placements.map((placement) => {
    const request = byKey.get(placement.key);
    const copy = request && !homeOf.has(request) ? matches.get(request) : undefined;
    const session = copy ? stored.get(copy.sessionId) : request && homeOf.get(request);
    if (!request || !session) throw new Error("A request was published without a session.");
    return { placement, session, storedKey: (copy ?? request).key };
  });
}

async function settleGaps(tx: Tx, published: Published, relatives: Relatives): Promise<void> {
  const { unplaced, changedIds } = await placeGaps(tx, published, relatives.grouping.keys);
  if (unplaced.length > 0) await tx.update(imports).set({ gaps: unplaced }).where(eq(imports.id, published.upload.importId));
  // The upload's answer must not give the status that a session had before.
  for (const session of published.sessions) if (changedIds.includes(session.id)) session.status = null;
}

/**
 * Puts the uploads' fresh requests, whose rows are written, into their sessions. `lastWrites` gives what else to write
 * in the same statement. Call it under the store's lock or, where no sessions merge, under the uploads' keys.
 */
export async function publish(tx: Tx, publication: Publication, lastWrites: (all: Published[]) => SQL[]): Promise<Published[]> {
  const { uploads, relatives, matches, families, rowIds } = publication;
  const { homes, stored, begun, growth } = await settleSessions(tx, publication);
  const homeOf = new Map([...homes].flatMap(([{ fresh }, home]) => fresh.map((request) => [request, home] as const)));

  const completed = [...homeOf.keys()].flatMap((request) => matches.get(request)?.requestId ?? []);
  if (completed.length > 0)
    await tx.update(sessionRequests).set({ superseded: true }).where(anyOf(sessionRequests.requestId, completed));
  const rows = [...homeOf].map(([request, { id: sessionId }]) => {
    const [{ key, openKey }, requestId] = [request, rowIdOf(request, rowIds)];
    return { requestId, key, openKey, sessionId, arrival: matches.get(request)?.arrival ?? requestId };
  });

  const newCalls = groupBy(newCallsIn(publication), ({ importId }) => importId);
  const tagging = new SessionTagger();
  const published = uploads.map((upload): Published => {
    const { importId, labels, log } = upload;
    const sightings = sightingsIn(upload, publication, homeOf, stored);
    const [name, newRequests] = [log.sources[0]?.file ?? "", newCalls.get(importId)?.length ?? 0];
    const problems = [...log.problems, ...tagging.add(name, labels.tags, sightings)];
    const counts = { newRequests, duplicates: sightings.length - newRequests };
    const held = [...new Set(pluck(sightings, "session"))];
    return {
      upload,
      record: { name, tags: labels.tags, ...counts, problems, sources: log.sources },
      sightings,
      sessions: held,
      begunSessionIds: held.flatMap((session) => (begun.has(session) ? session.id : [])),
    };
  });
  await writeTags(
    tx,
    [...tagging.changed].filter((session) => !begun.has(session)),
  );

  const sessionRows = [...begun].map(([{ id, tags }, owner]) => ({ id, tags, ...owner }));
  const farKeys = families.flatMap((family) => farKeysOf(family, relatives));
  const parts = publication.parts.flatMap(({ idKey, home }) => {
    const sessionId = typeof home === "string" ? home : homes.get(home)?.id;
    return sessionId ? { idKey, sessionId } : [];
  });
  await tx.execute(
    together([
      ...insertAny(sessions, sessionRows, claimedFromTheStart(sessionRows.length)),
      ...growth,
      ...insertParts(parts),
      ...insertAny(sessionRequests, rows),
      ...insertLinkKeys(farKeys, rowIds),
      noteFiles(published.flatMap(({ sightings }) => sightings)),
      ...lastWrites(published),
    ]),
  );
  for (const own of published) await settleGaps(tx, own, relatives);
  return published;
}
