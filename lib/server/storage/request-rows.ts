import { type SQL, sql } from "drizzle-orm";
import { insertAny, insertRows } from "@/db/bulk";
import { linkKeys, requests } from "@/db/schema/requests";
import type { Hash } from "@/lib/base/hash";
import { pluck, sumOf } from "@/lib/base/maps";
import type { ContentStore } from "@/lib/log/content-store";
import type { LoggedRequest } from "@/lib/log/log";
import type { MessageList, MessageNode } from "@/lib/log/message-list";

type RequestRow = typeof requests.$inferSelect;

export function toRow(request: LoggedRequest): Omit<RequestRow, "id"> {
  const { key, params, system, tools, messages, response, importId = "", tags, ...details } = request;
  const head = response && { status: response.status, headers: response.headers, partial: response.partial };
  const chains = messages && "chains" in messages ? pluck(messages.chains, "hash") : null;
  const hashes = { params, system, tools, messages: messages?.hash ?? null, chains, responseBody: response?.body ?? null };
  return { key, importId, ...hashes, details: { response: head, ...details } };
}

export function responseOf({ details, responseBody }: Pick<RequestRow, "details" | "responseBody">): LoggedRequest["response"] {
  return details.response && { body: responseBody, ...details.response };
}

/** The last node of each chain that a row points at. */
export function tipsOf({ messages, chains }: Pick<RequestRow, "messages" | "chains">): Hash[] {
  return chains ?? (messages === null ? [] : [messages]);
}

function messagesIn(row: RequestRow, content: ContentStore): MessageList | null {
  const chains = tipsOf(row).map((tip): MessageNode => {
    const node = content.node(tip);
    if (!node) throw new Error(`The chain ${tip} is not loaded.`);
    return node;
  });
  return row.chains && row.messages
    ? { hash: row.messages, length: sumOf(chains, ({ length }) => length), chains }
    : (chains[0] ?? null);
}

/** Its chains must be in `content`. */
export function fromRow(row: RequestRow, content: ContentStore): LoggedRequest {
  const { key, importId, params, system, tools, details } = row;
  return { key, importId, ...details, params, system, tools, messages: messagesIn(row, content), response: responseOf(row) };
}

/** The content that a row points at directly, which leaves out its messages. */
export function partsOf(row: Pick<RequestRow, "params" | "system" | "tools" | "responseBody">): Hash[] {
  return [row.params, row.system, row.tools, row.responseBody].filter((hash) => hash !== null);
}

export type WrittenRow = { id: string; key: Hash };

/** Gives a `WrittenRow` for each. Their ids follow their order. */
export function insertRequests(rows: Omit<RequestRow, "id">[]): SQL {
  return sql`${insertRows(requests, rows)} returning id, key`;
}

export function rowIdOf({ key }: LoggedRequest, rowIds: Map<Hash, number>): number {
  const id = rowIds.get(key);
  if (id === undefined) throw new Error("A request was published before its row was written.");
  return id;
}

export function insertLinkKeys(keysOf: [LoggedRequest, Hash[]][], rowIds: Map<Hash, number>): SQL[] {
  const rows = keysOf.flatMap(([request, keys]) => keys.map((key) => ({ key, requestId: rowIdOf(request, rowIds) })));
  return insertAny(linkKeys, rows).map((insert) => sql`${insert} on conflict do nothing`);
}
