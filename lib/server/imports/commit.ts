import { type SQL, sql } from "drizzle-orm";
import { insertRows, together } from "@/db/bulk";
import type { Tx } from "@/db/connection";
import { withSharedStore, withStoreLock } from "@/db/locks";
import { imports, placements } from "@/db/schema/imports";
import type { Hash } from "@/lib/base/hash";
import type { Grouping } from "@/lib/engine";
import { plainKeyOf } from "@/lib/import/deduplicate/request-keys";
import type { LoggedRequest } from "@/lib/log/log";
import { contentBeyond, insertNodes, insertTexts } from "../storage/content-rows";
import { rowsIn } from "../storage/load-requests";
import { insertLinkKeys, insertRequests, rowIdOf, toRow, type WrittenRow } from "../storage/request-rows";
import { freshAmong, inPlace, Matcher } from "./matches";
import { reachesStore } from "./place-gaps";
import { planSessions } from "./plan-sessions";
import { type Published, publish } from "./publish";
import type { ParsedUpload } from "./read-upload";
import { Relatives } from "./relatives";

export interface KeyedUpload extends ParsedUpload {
  lockKeys: Hash[];
}

/** Postgres has room for some thousands of locks, for all its connections together. */
export const MAX_LOCKED_KEYS = 600;
/** A request without a parent is looked for by all its replies. So many are locked in case. */
const LOCKED_TURNS = 4;

export const identityKeys = ({ key, openKey }: LoggedRequest): Hash[] => [plainKeyOf(key), openKey];

/** Two writers that could store one request twice, or put one conversation into two sessions, share one of these. */
export function lockKeysOf(requests: LoggedRequest[], { keys, recentKeys }: Grouping): Hash[] {
  return [
    ...new Set(requests.flatMap((request) => [...identityKeys(request), ...keys(request), ...recentKeys(request, LOCKED_TURNS)])),
  ];
}

function recordImports(all: Published[], createdAt: Date): SQL[] {
  const rows = all.map(({ upload, record }) => ({ id: upload.importId, uploaderId: upload.uploaderId, createdAt, ...record }));
  const placed = all.flatMap(({ upload: { importId }, sightings }) =>
    sightings.map(({ placement, storedKey }, position) => ({ importId, position, ...placement, key: storedKey })),
  );
  return [insertRows(imports, rows, [imports.publishedAt, sql`now()`]), insertRows(placements, placed)];
}

/**
 * Stores uploads of one content store in one transaction, with nothing staged: beside other writers where it can, and else
 * alone. No two may hold the same request.
 */
export async function storeTogether(uploads: KeyedUpload[], createdAt: Date): Promise<Published[]> {
  const content = uploads[0]?.log.content;
  if (!content) return [];
  const log = { content, requests: uploads.flatMap((upload) => upload.log.requests) };
  const [relatives, matcher] = [new Relatives(log), new Matcher(log)];

  /** With `locked`, it writes nothing and gives null where those keys do not keep other writers from what it depends on. */
  async function write(tx: Tx, locked: Set<Hash> | null): Promise<Published[] | null> {
    const matches = await matcher.match(tx);
    const fresh = freshAmong(log.requests, matches);
    await relatives.update(tx, fresh, matches);
    const plan = await planSessions(tx, fresh, relatives);
    const merges = plan.families.some(({ sessionIds }) => sessionIds.length > 1);
    const doubtsOthers = uploads.some((upload) => upload.log.gaps.some(reachesStore));
    if (locked && (merges || doubtsOthers || fresh.flatMap(relatives.grouping.farKeys).some((key) => !locked.has(key))))
      return null;

    const placed = fresh.map((request) => inPlace(request, matches));
    const rows = placed.map(toRow);
    const { texts, nodes } = contentBeyond(relatives.stored, fresh);
    const writes = [...insertTexts(texts, log.content), ...insertNodes(nodes)];
    const written = rows.length > 0 ? await tx.execute<WrittenRow>(together([...writes, insertRequests(rows)])) : [];
    const rowIds = new Map(written.map(({ id, key }) => [key, Number(id)]));
    // The next turn finds its parent here. An id that is rolled back is never given again.
    for (const request of placed) rowsIn(log.content).set(rowIdOf(request, rowIds), request);

    const nearKeys = fresh.map((request): [LoggedRequest, Hash[]] => [request, relatives.grouping.storedKeys(request)]);
    return publish(tx, { uploads, relatives, matches, formerKeys: matcher.formerKeys, ...plan, rowIds }, (all) => [
      ...insertLinkKeys(nearKeys, rowIds),
      ...recordImports(all, createdAt),
    ]);
  }

  const locked = new Set(uploads.flatMap(({ lockKeys }) => lockKeys));
  const beside = locked.size <= MAX_LOCKED_KEYS && (await withSharedStore([...locked], (tx) => write(tx, locked)));
  return beside || (await withStoreLock((tx) => write(tx, null))) || [];
}
