import { and, eq, notExists, type SQL, sql } from "drizzle-orm";
import { isAnyOf } from "@/db/bulk";
import type { Tx } from "@/db/connection";
import { contents, messageNodes } from "@/db/schema/content";
import { importHolds } from "@/db/schema/imports";
import { requests } from "@/db/schema/requests";
import type { Hash } from "@/lib/base/hash";
import { groupBy, pluck } from "@/lib/base/maps";
import { buildChainCte, type NodeRow } from "./chains";
import { listChainTips, listContentHashes } from "./request-rows";

/**
 * Deletes requests, and then the content that nothing else uses. Content is shared between requests and between sessions, and has
 * no reference counts, so each candidate is checked against everything that could point at it.
 *
 * If one request has the messages A B C and another A B D, deleting the first removes C and its node, and keeps A and B.
 *
 * The invariant: whatever a remaining request or a running import (through `import_holds`) needs is kept.
 */

const CONTENT_REFERENCES = [messageNodes.message, requests.params, requests.system, requests.tools, requests.responseBody];

/** Deletes the nodes of these chains that are no longer needed, and returns the hashes of their messages. */
async function deleteUnusedNodes(tx: Tx, tips: Hash[], held: Set<Hash>): Promise<Hash[]> {
  const nodes = await tx.execute<NodeRow & { requested: boolean; children: number }>(sql`${buildChainCte(tips)}
    select hash, parent, message,
      (select true from ${requests} where ${requests.messages} = chain.hash and chains is null limit 1) is not null as requested,
      (select count(*)::int from ${messageNodes} child where child.parent = chain.hash) as children
    from chain`);
  const multiChainTips = await tx.execute<{ tip: Hash }>(sql`
    select distinct unnest(chains) as tip from ${requests} where chains && ${sql.param(pluck(nodes, "hash"))}::text[]`);
  const tipsInUse = new Set(pluck(multiChainTips, "tip"));
  const candidatesByParent = groupBy(nodes, ({ parent }) => parent);
  const unused = new Map(nodes.map((node) => [node.hash, node]));
  for (const { hash, requested, children } of nodes) {
    const hasChildElsewhere = children !== (candidatesByParent.get(hash)?.length ?? 0);
    const isNeeded = requested || tipsInUse.has(hash) || held.has(hash) || hasChildElsewhere;
    if (!isNeeded) continue;
    // A node that stays keeps all of its ancestors.
    for (let node = unused.get(hash); node; node = unused.get(node.parent ?? "")) unused.delete(node.hash);
  }
  await tx.delete(messageNodes).where(isAnyOf(messageNodes.hash, [...unused.keys()]));
  return [...unused.values()].map(({ message }) => message);
}

/**
 * Deletes the requests that meet `condition`, and their content if nothing else uses it. `released` adds candidates: the hashes
 * that a discarded import held. The caller holds the store lock exclusively.
 */
export async function deleteRequests(tx: Tx, condition: SQL | undefined, released: Hash[] = []): Promise<void> {
  const { params, system, tools, messages, chains, responseBody } = requests;
  const rows = await tx.delete(requests).where(condition).returning({ params, system, tools, messages, chains, responseBody });
  if (rows.length === 0 && released.length === 0) return;

  const holds = await tx.select({ hashes: importHolds.hashes }).from(importHolds);
  const held = new Set(holds.flatMap(({ hashes }) => hashes));
  const freedMessages = await deleteUnusedNodes(tx, [...rows.flatMap(listChainTips), ...released], held);
  const candidates = [...new Set([...rows.flatMap(listContentHashes), ...freedMessages, ...released])].filter(
    (hash) => !held.has(hash),
  );
  const unreferenced = CONTENT_REFERENCES.map((column) =>
    notExists(tx.select({ column }).from(column.table).where(eq(column, contents.hash))),
  );
  await tx.delete(contents).where(and(isAnyOf(contents.hash, candidates), ...unreferenced));
}
