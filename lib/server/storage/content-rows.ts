import { type SQL, sql } from "drizzle-orm";
import { insertRowsIfAny } from "@/db/bulk";
import { contents, messageNodes } from "@/db/schema/content";
import type { Hash } from "@/lib/base/hash";
import type { ContentStore } from "@/lib/log/content-store";
import type { LoggedRequest } from "@/lib/log/log";
import { getChains, type MessageNode } from "@/lib/log/message-list";
import { listContentHashes, toRow } from "./request-rows";

/**
 * A transaction that inserts a row waits for any other that has inserted the same row and not yet committed. Inserting in hash
 * order keeps two such transactions from deadlocking.
 */
const skipStoredRows = (insert: SQL): SQL => sql`${insert} order by hash on conflict do nothing`;

export function insertTexts(hashes: Hash[], content: ContentStore): SQL[] {
  const rows = hashes.map((hash) => ({ hash, text: content.text(hash) }));
  return insertRowsIfAny(contents, rows).map(skipStoredRows);
}

export function insertNodes(nodes: MessageNode[]): SQL[] {
  const rows = nodes.map(({ hash, parent, message }) => ({ hash, parent: parent?.hash ?? null, message }));
  return insertRowsIfAny(messageNodes, rows).map(skipStoredRows);
}

function collectNodes(requests: LoggedRequest[], except: ReadonlySet<MessageNode> = new Set()): Set<MessageNode> {
  const nodes = new Set<MessageNode>();
  for (const tip of requests.flatMap(({ messages }) => getChains(messages)))
    for (let node: MessageNode | null = tip; node && !nodes.has(node) && !except.has(node); node = node.parent) nodes.add(node);
  return nodes;
}

/** The texts and nodes of `fresh` that may need inserting: all except those that the `stored` requests prove to be there. */
export function findUnstoredContent(fresh: LoggedRequest[], stored: LoggedRequest[]): { texts: Hash[]; nodes: MessageNode[] } {
  const storedNodes = collectNodes(stored);
  const nodes = [...collectNodes(fresh, storedNodes)];
  const texts = new Set([...fresh.map(toRow).flatMap(listContentHashes), ...nodes.map(({ message }) => message)]);
  for (const hash of stored.map(toRow).flatMap(listContentHashes)) texts.delete(hash);
  for (const { message } of storedNodes) texts.delete(message);
  return { texts: [...texts], nodes };
}
