import { sql } from "drizzle-orm";
import { isAnyOf } from "@/db/bulk";
import type { Tx } from "@/db/connection";
import { requests } from "@/db/schema/requests";
import type { Hash } from "@/lib/base/hash";
import { pluck, sumBy } from "@/lib/base/maps";
import { ContentStore } from "@/lib/log/content-store";
import type { LoggedRequest } from "@/lib/log/log";
import { listMessageHashes, type MessageNode } from "@/lib/log/message-list";
import { findLoadedRequest, type LoadedRequest } from "../sessions/session-cache";
import { buildChainCte, type NodeRow } from "../storage/chains";
import { loadRequests, loadTexts } from "../storage/load-requests";
import { fromRow, listChainTips, listContentHashes } from "../storage/request-rows";

/**
 * Loads a neighbour's request without its long history. A request is either loaded *whole*, or as its *setup*: its settings,
 * tools and system prompt, which is the part that other conversations share. A setup has no response, since the token counts in
 * that are for the whole prompt.
 *
 * Invariant: each result has a `ContentStore` of its own, so that dropping the result drops its text.
 */

export interface WantedRequest {
  rowId: number;
  /** A request with more than `MAX_MESSAGES` is loaded as its setup all the same. */
  whole: boolean;
}

const MAX_MESSAGES = 64;

function copyRequest({ request, content: source }: LoadedRequest, whole: boolean): LoadedRequest {
  const content = new ContentStore();
  const copyText = (hash: Hash): Hash => content.put(Buffer.from(source.text(hash)), hash);
  const isWhole = whole && request.messages !== null && request.messages.length <= MAX_MESSAGES;
  const response = isWhole ? request.response : null;
  for (const hash of listContentHashes({ ...request, responseBody: response?.body ?? null })) copyText(hash);
  let messages: MessageNode | null = null;
  if (isWhole) for (const hash of listMessageHashes(request.messages)) messages = content.append(messages, copyText(hash));
  const copy: LoggedRequest = { ...request, messages, response };
  return { request: copy, content };
}

type RequestRow = typeof requests.$inferSelect;

/** Follows each row's chains for no more than `MAX_MESSAGES` nodes. */
async function selectShortRows(tx: Tx, rows: RequestRow[]): Promise<RequestRow[]> {
  if (rows.length === 0) return [];
  const chain = buildChainCte(rows.flatMap(listChainTips), MAX_MESSAGES);
  const nodes = await tx.execute<Pick<NodeRow, "hash" | "parent">>(sql`${chain} select distinct hash, parent from chain`);
  const parents = new Map(nodes.map(({ hash, parent }) => [hash, parent]));
  function measureChain(tip: Hash | null): number {
    if (tip === null) return 0;
    const parent = parents.get(tip);
    return parent === undefined ? Infinity : 1 + measureChain(parent);
  }
  return rows.filter((row) => sumBy(listChainTips(row), measureChain) <= MAX_MESSAGES);
}

async function readRequests(tx: Tx, wanted: WantedRequest[]): Promise<Map<number, LoadedRequest>> {
  if (wanted.length === 0) return new Map();
  const content = new ContentStore();
  const rows = await tx
    .select()
    .from(requests)
    .where(isAnyOf(requests.id, pluck(wanted, "rowId")));
  const wholeIds = new Set(wanted.flatMap(({ rowId, whole }) => (whole ? rowId : [])));
  const wholeRows = rows.filter(({ id }) => wholeIds.has(id));
  const loaded = await loadRequests(tx, pluck(await selectShortRows(tx, wholeRows), "id"), content);
  const setups = rows.map((row) => ({ ...row, messages: null, chains: null, responseBody: null }));
  await loadTexts(tx, setups.flatMap(listContentHashes), content);
  return new Map(setups.map((row) => [row.id, { request: loaded.get(row.id) ?? fromRow(row, content), content }]));
}

/** Leaves out a row that does not exist. A row that the session cache holds costs no query. */
export async function loadNeighbourRequests(tx: Tx, wanted: WantedRequest[]): Promise<Map<WantedRequest, LoadedRequest>> {
  const cached = new Map(wanted.map(({ rowId }) => [rowId, findLoadedRequest(rowId)]));
  const uncached = wanted.filter(({ rowId }) => !cached.get(rowId));
  const read = await readRequests(tx, uncached);
  const copies = new Map<WantedRequest, LoadedRequest>();
  for (const one of wanted) {
    const source = cached.get(one.rowId) ?? read.get(one.rowId);
    if (source) copies.set(one, copyRequest(source, one.whole));
  }
  return copies;
}
