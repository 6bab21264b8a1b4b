import { type SQL, sql } from "drizzle-orm";
import { insertAny } from "@/db/bulk";
import { contents, messageNodes } from "@/db/schema/content";
import type { Hash } from "@/lib/base/hash";
import type { ContentStore } from "@/lib/log/content-store";
import type { LoggedRequest } from "@/lib/log/log";
import { chainsOf, type MessageNode } from "@/lib/log/message-list";
import { partsOf, toRow } from "./request-rows";

/** A writer waits for another that has the same new row. All write in the order of the hashes, so no two wait for each other. */
const unlessStored = (insert: SQL): SQL => sql`${insert} order by hash on conflict do nothing`;

export function insertTexts(hashes: Hash[], content: ContentStore): SQL[] {
  const rows = hashes.map((hash) => ({ hash, text: content.text(hash) }));
  return insertAny(contents, rows).map(unlessStored);
}

export function insertNodes(nodes: MessageNode[]): SQL[] {
  const rows = nodes.map(({ hash, parent, message }) => ({ hash, parent: parent?.hash ?? null, message }));
  return insertAny(messageNodes, rows).map(unlessStored);
}

function nodesOf(requests: LoggedRequest[], except: ReadonlySet<MessageNode> = new Set()): Set<MessageNode> {
  const nodes = new Set<MessageNode>();
  for (const tip of requests.flatMap(({ messages }) => chainsOf(messages)))
    for (let node: MessageNode | null = tip; node && !nodes.has(node) && !except.has(node); node = node.parent) nodes.add(node);
  return nodes;
}

/** The content of these requests, less what the `stored` ones vouch for. */
export function contentBeyond(stored: LoggedRequest[], fresh: LoggedRequest[]): { texts: Hash[]; nodes: MessageNode[] } {
  const known = nodesOf(stored);
  const nodes = [...nodesOf(fresh, known)];
  const texts = new Set([...fresh.map(toRow).flatMap(partsOf), ...nodes.map(({ message }) => message)]);
  for (const part of stored.map(toRow).flatMap(partsOf)) texts.delete(part);
  for (const { message } of known) texts.delete(message);
  return { texts: [...texts], nodes };
}
