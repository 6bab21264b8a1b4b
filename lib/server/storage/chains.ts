import { type SQL, sql } from "drizzle-orm";
import { anyOf } from "@/db/bulk";
import { messageNodes } from "@/db/schema/content";
import type { Hash } from "@/lib/base/hash";

export type NodeRow = typeof messageNodes.$inferSelect;

/** A request usually leaves its parent's chain within this many messages of its end. Looking there first saves walking the rest. */
export const NEAR_DEPTH = 8;

/**
 * Defines `chain`: these nodes and their ancestors, at most `depth` of each line.
 * `limit 1` keeps each step an index lookup, where the planner might scan the table once for every message.
 */
export function withChain(tips: Hash[], depth?: number): SQL {
  const [step, bound] = depth === undefined ? [sql`1`, sql`true`] : [sql`chain.depth + 1`, sql`chain.depth < ${depth}`];
  return sql`with recursive chain as (
    select hash, parent, message, 1 as depth from ${messageNodes} where ${anyOf(messageNodes.hash, tips)}
    union
    select node.hash, node.parent, node.message, ${step}
    from chain, lateral (select * from ${messageNodes} where hash = chain.parent limit 1) node where ${bound}
  )`;
}
