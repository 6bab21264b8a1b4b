import { and, eq, notExists, sql } from "drizzle-orm";
import { anyOf, insertRows } from "@/db/bulk";
import type { Tx } from "@/db/connection";
import { importHolds, imports, placements } from "@/db/schema/imports";
import { requests, sessionRequests } from "@/db/schema/requests";
import { sessions } from "@/db/schema/sessions";
import type { Hash } from "@/lib/model/content-store";
import { DisjointSets } from "@/lib/model/disjoint-sets";
import type { ImportedLog, LoggedRequest } from "@/lib/model/log";
import { pluck } from "@/lib/model/maps";
import { mergeSessions } from "../sessions/merge";
import { markPending } from "../sessions/summaries";
import { deleteRequests } from "../storage/collect";
import { newId } from "../storage/ids";
import { type Labels, noteFiles, tagImported } from "./labels";
import type { Matches } from "./matches";
import type { Relatives } from "./relatives";
import type { Staging } from "./staging";

export interface Publication {
  log: ImportedLog;
  uploaderId: string | null;
  labels: Labels;
  staging: Staging;
  relatives: Relatives;
  matches: Matches;
  formerKeys: Map<LoggedRequest, Hash>;
  fresh: LoggedRequest[];
}

/** Fresh requests and the stored sessions that they belong with, which become one session. */
interface Family {
  fresh: LoggedRequest[];
  sessionIds: string[];
}

function familiesOf({ relatives, fresh }: Publication): Family[] {
  const isFresh = new Set(fresh);
  const sets = new DisjointSets<LoggedRequest | string>();
  const members = new Set<LoggedRequest | string>(fresh);
  for (const group of relatives.grouping.groups) {
    const first = group.find((request) => isFresh.has(request));
    if (!first) continue;
    for (const request of group) {
      const sessionId = relatives.sessionOf.get(request);
      sets.join(first, request);
      if (sessionId === undefined) continue;
      sets.join(first, sessionId);
      members.add(sessionId);
    }
  }
  return sets.partition([...members]).map((family) => ({
    fresh: family.filter((member) => typeof member !== "string"),
    sessionIds: family.filter((member) => typeof member === "string"),
  }));
}

/** A request with no parent yet can be found by every reply that it carries, in case an earlier part of its log comes later. */
function farKeysOf({ fresh, sessionIds }: Family, relatives: Relatives): [LoggedRequest, Hash[]][] {
  const known = sessionIds.length > 0 ? relatives.keysLeadingTo(sessionIds) : new Set();
  return fresh.map((request) => [request, relatives.grouping.farKeys(request).filter((key) => !known.has(key))]);
}

async function addToSessions(tx: Tx, homes: Map<LoggedRequest, string>, { staging, matches }: Publication): Promise<void> {
  if (homes.size === 0) return;
  const completed = [...homes.keys()].flatMap((request) => matches.get(request)?.requestId ?? []);
  if (completed.length > 0) {
    await tx.update(sessionRequests).set({ superseded: true }).where(anyOf(sessionRequests.requestId, completed));
  }
  const rows = [...homes].map(([request, sessionId]) => {
    const requestId = staging.rowIdOf(request);
    const { key, openKey } = request;
    return { requestId, key, openKey, sessionId, arrival: matches.get(request)?.arrival ?? requestId };
  });
  await tx.execute(insertRows(sessionRequests, rows));
}

/** A twin, or a copy without its reply, is stored under another key than it came with. */
async function repointPlacements(tx: Tx, publication: Publication, homes: Map<LoggedRequest, string>): Promise<void> {
  const { log, staging, matches, formerKeys } = publication;
  const pairs = log.requests
    .map((request) => ({
      incoming: formerKeys.get(request) ?? request.key,
      stored: homes.has(request) ? request.key : (matches.get(request) ?? request).key,
    }))
    .filter(({ incoming, stored }) => incoming !== stored);
  if (pairs.length === 0) return;
  const [from, to] = [pluck(pairs, "incoming"), pluck(pairs, "stored")];
  await tx.execute(sql`update ${placements} set key = pair.stored
    from unnest(${sql.param(from)}::text[], ${sql.param(to)}::text[]) pair(incoming, stored)
    where ${placements.importId} = ${staging.importId} and ${placements.key} = pair.incoming`);
}

/** Another record of a call that the store or the import has already is kept, and is no new request. */
function newCallsIn({ log, matches, relatives }: Publication): number {
  const unseen = new Set(log.requests.filter((request) => !matches.has(request)));
  return [...unseen].filter((request) => {
    const records = relatives.grouping.sameCall(request);
    return records[0] === request && records.every((record) => unseen.has(record));
  }).length;
}

/** Makes a staged import visible, all at once. Call it under the store's lock. Gives the sessions that it began. */
export async function publish(tx: Tx, publication: Publication): Promise<string[]> {
  const { log, uploaderId, labels, staging, relatives, fresh } = publication;
  const { importId } = staging;
  const { tags, sample } = labels;
  const families = familiesOf(publication);
  await markPending(
    tx,
    families.flatMap(({ sessionIds }) => sessionIds),
  );

  const homes = new Map<LoggedRequest, string>();
  const begun: string[] = [];
  const extended: string[] = [];
  for (const family of families) {
    const isNew = family.sessionIds.length === 0;
    const id = isNew ? newId() : await mergeSessions(tx, family.sessionIds);
    (isNew ? begun : extended).push(id);
    for (const request of family.fresh) homes.set(request, id);
  }
  if (begun.length > 0)
    await tx.execute(
      insertRows(
        sessions,
        begun.map((id) => ({ id, uploaderId, sample })),
      ),
    );
  if (extended.length > 0) {
    await tx
      .update(sessions)
      .set({ revision: sql`${sessions.revision} + 1`, updatedAt: sql`now()`, ...(!sample && { sample }) })
      .where(anyOf(sessions.id, extended));
  }
  await addToSessions(tx, homes, publication);
  await repointPlacements(tx, publication, homes);
  await noteFiles(tx, importId);
  const name = log.sources[0]?.file ?? "";
  const untagged = await tagImported(tx, importId, name, tags, log.placements);
  const farKeys = new Map(families.flatMap((family) => farKeysOf(family, relatives)));
  await staging.addLinkKeys(tx, fresh, (request) => farKeys.get(request) ?? []);

  await tx.delete(importHolds).where(eq(importHolds.importId, importId));
  if (staging.stagedRows > fresh.length) {
    // Another import published some of the same requests first, or some were staged twice.
    const published = tx.select().from(sessionRequests).where(eq(sessionRequests.requestId, requests.id));
    await deleteRequests(tx, and(eq(requests.importId, importId), notExists(published)));
  }
  const newRequests = newCallsIn(publication);
  await tx
    .update(imports)
    .set({
      name,
      tags,
      publishedAt: sql`now()`,
      newRequests,
      duplicates: log.placements.length - newRequests,
      problems: [...log.problems, ...untagged],
      sources: log.sources,
    })
    .where(eq(imports.id, importId));
  return begun;
}
