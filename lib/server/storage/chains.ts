import { type SQL, sql } from "drizzle-orm";
import { isAnyOf } from "@/db/bulk";
import { messageNodes } from "@/db/schema/content";
import type { Hash } from "@/lib/base/hash";

/**
 * A request's messages are stored as a *chain*: a linked list of nodes, each of which names one message and the node before it.
 * A request points at the last node, the *tip*. Requests that begin with the same messages share those nodes, so a resent
 * history is stored once.
 */
export type NodeRow = typeof messageNodes.$inferSelect;

/**
 * A request usually differs from a stored one only in this many messages at its end. Looking there first saves walking the rest.
 */
export const NEAR_DEPTH = 8;

/**
 * A WITH clause that defines `chain` as the nodes in `tips` and their ancestors, at most `depth` nodes from each tip. `limit 1`
 * keeps each step an index lookup. Without it the planner might scan the table once for every message.
 */
export function buildChainCte(tips: Hash[], depth?: number): SQL {
  const nextDepth = depth === undefined ? sql`1` : sql`chain.depth + 1`;
  const isWithinDepth = depth === undefined ? sql`true` : sql`chain.depth < ${depth}`;
  return sql`with recursive chain as (
    select hash, parent, message, 1 as depth from ${messageNodes} where ${isAnyOf(messageNodes.hash, tips)}
    union
    select node.hash, node.parent, node.message, ${nextDepth}
    from chain, lateral (select * from ${messageNodes} where hash = chain.parent limit 1) node where ${isWithinDepth}
  )`;
}
