import { sql } from "drizzle-orm";
import { isAnyOf, splitIntoBatches } from "@/db/bulk";
import type { Tx } from "@/db/connection";
import { contents } from "@/db/schema/content";
import { requests } from "@/db/schema/requests";
import type { Hash } from "@/lib/base/hash";
import { getOrCreate } from "@/lib/base/maps";
import type { ContentStore } from "@/lib/log/content-store";
import type { LoggedRequest } from "@/lib/log/log";
import { buildChainCte, NEAR_DEPTH, type NodeRow } from "./chains";
import { fromRow, listChainTips, listContentHashes } from "./request-rows";

const ROWS_PER_QUERY = 2000;

/** Reads the nodes that `content` lacks, from each tip back to a node that it has or to the start of the chain. */
async function readMissingNodes(tx: Tx, tips: Hash[], content: ContentStore): Promise<Map<Hash, NodeRow>> {
  const found = new Map<Hash, NodeRow>();
  const isMissing = (hash: Hash | null): hash is Hash => hash !== null && !content.node(hash) && !found.has(hash);
  let wanted = tips.filter(isMissing);
  // An empty store needs whole chains. Any other probably has all but the last few nodes.
  const depths = content.nodeCount === 0 ? [undefined] : [NEAR_DEPTH, undefined];
  for (const depth of depths) {
    if (wanted.length === 0) break;
    const rows = await tx.execute<NodeRow>(sql`${buildChainCte(wanted, depth)} select hash, parent, message from chain`);
    for (const row of rows) if (isMissing(row.hash)) found.set(row.hash, row);
    wanted = [...found.values()].map(({ parent }) => parent).filter(isMissing);
  }
  return found;
}

function appendChain(tip: Hash, rows: Map<Hash, NodeRow>, content: ContentStore): void {
  const pending: NodeRow[] = [];
  for (let row = rows.get(tip); row && !content.node(row.hash); row = rows.get(row.parent ?? "")) pending.push(row);
  for (const { parent, message } of pending.reverse()) content.append(content.node(parent ?? "") ?? null, message);
}

/** Adds the texts that `content` lacks. */
export async function loadTexts(tx: Tx, hashes: Hash[], content: ContentStore): Promise<void> {
  const missing = [...new Set(hashes)].filter((hash) => !content.has(hash));
  for (const batch of splitIntoBatches(missing, ROWS_PER_QUERY)) {
    const texts = await tx.select({ text: contents.text }).from(contents).where(isAnyOf(contents.hash, batch));
    for (const { text } of texts) content.put(Buffer.from(text));
  }
}

const rowCaches = new WeakMap<ContentStore, Map<number, LoggedRequest>>();

/**
 * The request rows, by id, whose content is in this `ContentStore`. Rows never change, so an entry cannot go stale, though its
 * row may have been deleted.
 */
export function getRowCache(content: ContentStore): Map<number, LoggedRequest> {
  return getOrCreate(rowCaches, content, () => new Map<number, LoggedRequest>());
}

/** Loads requests by row id, and adds their content to `content`. It reads only the rows and the content that are not cached. */
export async function loadRequests(tx: Tx, ids: number[], content: ContentStore): Promise<Map<number, LoggedRequest>> {
  const rowCache = getRowCache(content);
  const unseen = ids.filter((id) => !rowCache.has(id));
  for (const batch of splitIntoBatches(unseen, ROWS_PER_QUERY)) {
    const rows = await tx.select().from(requests).where(isAnyOf(requests.id, batch));
    const tips = rows.flatMap(listChainTips);
    const nodes = await readMissingNodes(tx, tips, content);

    await loadTexts(tx, [...rows.flatMap(listContentHashes), ...[...nodes.values()].map(({ message }) => message)], content);
    // Nodes are added after their texts, so that a read which fails half-way leaves no node without its message.
    for (const tip of tips) appendChain(tip, nodes, content);
    for (const row of rows) rowCache.set(row.id, fromRow(row, content));
  }
  return new Map(
    ids.flatMap((id) => {
      const request = rowCache.get(id);
      return request ? [[id, request]] : [];
    }),
  );
}
