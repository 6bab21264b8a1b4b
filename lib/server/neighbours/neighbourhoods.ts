import { and, ne } from "drizzle-orm";
import { LRUCache } from "lru-cache";
import { isAnyOf } from "@/db/bulk";
import type { Tx } from "@/db/connection";
import { sessionRequests } from "@/db/schema/requests";
import type { Neighbour } from "@/db/schema/sessions";
import { pluck } from "@/lib/base/maps";
import { type CacheContext, detachAsCacheContext, examine } from "@/lib/engine";
import type { ModelTable } from "@/lib/model/models";
import type { SessionRow } from "../sessions/find-session";
import type { LoadedRequest, Neighbourhood } from "../sessions/session-cache";
import { loadNeighbourRequests, type WantedRequest } from "./load-neighbours";

/**
 * Turns a session's neighbours (starts.ts) into the context for its examination, in the analysis thread.
 *
 * A neighbour gives its first request, which shows what its conversation opened with, and the setup of its latest one, which
 * shows until when it kept the shared entries alive. One request serves the 8 sessions after it, so each is examined only once.
 *
 * Invariant: a context can put another session's text into a finding's diff. So it is for members only, and never goes into a
 * share link, an export, a report file or a preview.
 */

type ContextRequest = CacheContext[number];

/** By row id, with the sign turned for a setup. Rows never change, so an entry is right until its row is deleted. */
const memo = new LRUCache<number, ContextRequest>({ max: 512, maxSize: 64 * 2 ** 20, ttl: 10 * 60_000, ttlAutopurge: true });

const toMemoKey = ({ rowId, whole }: WantedRequest): number => (whole ? rowId : -rowId);

export const listMemoisedRowIds = (): number[] => [...memo.keys()].map(Math.abs);

export function forgetMemoisedRows(rowIds: Set<number>): void {
  for (const key of [...memo.keys()]) if (rowIds.has(Math.abs(key))) memo.delete(key);
}

function listWanted([firstRowId, latestRowId]: Neighbour): WantedRequest[] {
  const first = { rowId: firstRowId, whole: true };
  return latestRowId === firstRowId ? [first] : [first, { rowId: latestRowId, whole: false }];
}

/** A neighbour that cannot be examined fails by itself, and must not fail the sessions after it too. */
function toContextRequest({ request, content }: LoadedRequest, models: ModelTable): ContextRequest | undefined {
  try {
    return detachAsCacheContext(examine({ content, requests: [request], gaps: [] }, { models, cacheContext: null }))[0];
  } catch {
    return undefined;
  }
}

async function loadContextRequests(tx: Tx, wanted: WantedRequest[], models: ModelTable): Promise<Map<number, ContextRequest>> {
  const found = new Map<number, ContextRequest>();
  const missing = new Map<number, WantedRequest>();
  for (const one of wanted) {
    const memoised = memo.get(toMemoKey(one));
    if (memoised) found.set(toMemoKey(one), memoised);
    else missing.set(toMemoKey(one), one);
  }
  for (const [one, loaded] of await loadNeighbourRequests(tx, [...missing.values()])) {
    const request = toContextRequest(loaded, models);
    if (!request) continue;
    found.set(toMemoKey(one), request);
    memo.set(toMemoKey(one), request, { size: 1 + loaded.content.bytes });
  }
  return found;
}

/** Examined alone, a later request looks like the opening of a conversation. This makes it the child of the first. */
function linkToFirst(latest: ContextRequest, first: ContextRequest): ContextRequest {
  return { ...latest, parent: first, prompt: latest.prompt && { ...latest.prompt, readOpening: null } };
}

/** Returns each session's neighbourhood, by session id. The neighbours' rows must exist in this transaction's snapshot. */
export async function loadNeighbourhoods(
  tx: Tx,
  chosen: Pick<SessionRow, "id" | "neighbours">[],
  models: ModelTable,
): Promise<Map<string, Neighbourhood>> {
  const found = await loadContextRequests(tx, pluck(chosen, "neighbours").flat().flatMap(listWanted), models);
  function toContext(neighbour: Neighbour): CacheContext {
    const [first, latest] = listWanted(neighbour).map((one) => found.get(toMemoKey(one)));
    if (!first) return [];
    return latest ? [first, linkToFirst(latest, first)] : [first];
  }
  return new Map(chosen.map(({ id, neighbours }) => [id, { rowIds: neighbours.flat(), context: neighbours.flatMap(toContext) }]));
}

/**
 * The neighbourhood of a session's summary, so that its screen agrees with the list. A neighbour that has since been deleted, or
 * merged into this session, is left out at once, without waiting for the next summary.
 */
export async function loadStoredNeighbourhood(
  tx: Tx,
  { id, neighbours }: SessionRow,
  models: ModelTable,
): Promise<Neighbourhood | undefined> {
  if (neighbours.length === 0) return undefined;
  const rows = await tx
    .select({ requestId: sessionRequests.requestId })
    .from(sessionRequests)
    .where(and(isAnyOf(sessionRequests.requestId, neighbours.flat()), ne(sessionRequests.sessionId, id)));
  const storedIds = new Set(pluck(rows, "requestId"));
  const remaining = neighbours.filter((rowIds) => rowIds.every((rowId) => storedIds.has(rowId)));
  return (await loadNeighbourhoods(tx, [{ id, neighbours: remaining }], models)).get(id);
}
