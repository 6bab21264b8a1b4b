import { and, eq, notExists, type SQL, sql } from "drizzle-orm";
import { anyOf } from "@/db/bulk";
import type { Tx } from "@/db/connection";
import { contents, messageNodes } from "@/db/schema/content";
import { importHolds } from "@/db/schema/imports";
import { requests } from "@/db/schema/requests";
import type { Hash } from "@/lib/base/hash";
import { groupBy, pluck } from "@/lib/base/maps";
import { type NodeRow, withChain } from "./chains";
import { partsOf, tipsOf } from "./request-rows";

const CONTENT_REFERENCES = [messageNodes.message, requests.params, requests.system, requests.tools, requests.responseBody];

/** Deletes the part of these chains that no request, running import or other chain needs, and gives its messages. */
async function collectNodes(tx: Tx, tips: Hash[], held: Set<Hash>): Promise<Hash[]> {
  const nodes = await tx.execute<NodeRow & { requested: boolean; children: number }>(sql`${withChain(tips)}
    select hash, parent, message,
      (select true from ${requests} where ${requests.messages} = chain.hash and chains is null limit 1) is not null as requested,
      (select count(*)::int from ${messageNodes} child where child.parent = chain.hash) as children
    from chain`);
  const joined = await tx.execute<{ tip: Hash }>(sql`
    select distinct unnest(chains) as tip from ${requests} where chains && ${sql.param(pluck(nodes, "hash"))}::text[]`);
  const tipsInUse = new Set(pluck(joined, "tip"));
  const childrenHere = groupBy(nodes, ({ parent }) => parent);
  const unused = new Map(nodes.map((node) => [node.hash, node]));
  for (const { hash, requested, children } of nodes) {
    if (!requested && !tipsInUse.has(hash) && !held.has(hash) && children === (childrenHere.get(hash)?.length ?? 0)) continue;
    for (let node = unused.get(hash); node; node = unused.get(node.parent ?? "")) unused.delete(node.hash);
  }
  await tx.delete(messageNodes).where(anyOf(messageNodes.hash, [...unused.keys()]));
  return [...unused.values()].map(({ message }) => message);
}

/**
 * Deletes these requests, and whatever of their content and of `released` nothing else uses.
 * Call it under the store's lock.
 */
export async function deleteRequests(tx: Tx, which: SQL | undefined, released: Hash[] = []): Promise<void> {
  const { params, system, tools, messages, chains, responseBody } = requests;
  const rows = await tx.delete(requests).where(which).returning({ params, system, tools, messages, chains, responseBody });
  if (rows.length === 0 && released.length === 0) return;

  const held = new Set((await tx.select({ hashes: importHolds.hashes }).from(importHolds)).flatMap(({ hashes }) => hashes));
  const freed = await collectNodes(tx, [...rows.flatMap(tipsOf), ...released], held);
  const candidates = [...new Set([...rows.flatMap(partsOf), ...freed, ...released])].filter((hash) => !held.has(hash));
  const unreferenced = CONTENT_REFERENCES.map((column) =>
    notExists(tx.select({ column }).from(column.table).where(eq(column, contents.hash))),
  );
  await tx.delete(contents).where(and(anyOf(contents.hash, candidates), ...unreferenced));
}
