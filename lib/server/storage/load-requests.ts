import { sql } from "drizzle-orm";
import { anyOf, batches } from "@/db/bulk";
import type { Tx } from "@/db/connection";
import { contents } from "@/db/schema/content";
import { requests } from "@/db/schema/requests";
import type { Hash } from "@/lib/base/hash";
import { remembered } from "@/lib/base/maps";
import type { ContentStore } from "@/lib/log/content-store";
import type { LoggedRequest } from "@/lib/log/log";
import { NEAR_DEPTH, type NodeRow, withChain } from "./chains";
import { fromRow, partsOf, tipsOf } from "./request-rows";

const ROWS_PER_QUERY = 2000;

/** The stored nodes that lead from each tip back to a node in `content`, or to the start. */
async function missingNodes(tx: Tx, tips: Hash[], content: ContentStore): Promise<Map<Hash, NodeRow>> {
  const found = new Map<Hash, NodeRow>();
  const lacks = (hash: Hash | null): hash is Hash => hash !== null && !content.node(hash) && !found.has(hash);
  let wanted = tips.filter(lacks);
  for (const depth of content.nodeCount === 0 ? [undefined] : [NEAR_DEPTH, undefined]) {
    if (wanted.length === 0) break;
    const rows = await tx.execute<NodeRow>(sql`${withChain(wanted, depth)} select hash, parent, message from chain`);
    for (const row of rows) if (lacks(row.hash)) found.set(row.hash, row);
    wanted = [...found.values()].map(({ parent }) => parent).filter(lacks);
  }
  return found;
}

function appendChain(tip: Hash, rows: Map<Hash, NodeRow>, content: ContentStore): void {
  const pending: NodeRow[] = [];
  for (let row = rows.get(tip); row && !content.node(row.hash); row = rows.get(row.parent ?? "")) pending.push(row);
  for (const { parent, message } of pending.reverse()) content.append(content.node(parent ?? "") ?? null, message);
}

const known = new WeakMap<ContentStore, Map<number, LoggedRequest>>();

/** The rows whose content this holds, by id. Rows never change, so none goes stale, though it may have been deleted. */
export function rowsIn(content: ContentStore): Map<number, LoggedRequest> {
  return remembered(known, content, () => new Map<number, LoggedRequest>());
}

/** Request rows by id. Only what `content` lacks of them is read, and added to it. */
export async function loadRequests(tx: Tx, ids: number[], content: ContentStore): Promise<Map<number, LoggedRequest>> {
  const loaded = rowsIn(content);
  const unseen = ids.filter((id) => !loaded.has(id));
  for (const batch of batches(unseen, ROWS_PER_QUERY)) {
    const rows = await tx.select().from(requests).where(anyOf(requests.id, batch));
    const tips = rows.flatMap(tipsOf);
    const nodes = await missingNodes(tx, tips, content);

    const hashes = new Set([...rows.flatMap(partsOf), ...[...nodes.values()].map(({ message }) => message)]);
    const missing = [...hashes].filter((hash) => !content.has(hash));
    for (const some of batches(missing, ROWS_PER_QUERY)) {
      const texts = await tx.select({ text: contents.text }).from(contents).where(anyOf(contents.hash, some));
      for (const { text } of texts) content.put(Buffer.from(text));
    }
    // Last, so that a read which fails half-way leaves no node without its message.
    for (const tip of tips) appendChain(tip, nodes, content);
    for (const row of rows) loaded.set(row.id, fromRow(row, content));
  }
  return new Map(
    ids.flatMap((id) => {
      const request = loaded.get(id);
      return request ? [[id, request]] : [];
    }),
  );
}
