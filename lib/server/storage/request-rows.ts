import { type SQL, sql } from "drizzle-orm";
import { insertRows, insertRowsIfAny } from "@/db/bulk";
import { linkKeys, requests } from "@/db/schema/requests";
import type { Hash } from "@/lib/base/hash";
import { pluck, sumBy } from "@/lib/base/maps";
import type { ContentStore } from "@/lib/log/content-store";
import type { LoggedRequest } from "@/lib/log/log";
import type { MessageList, MessageNode } from "@/lib/log/message-list";

/** A `requests` row has a column for each hash that points at content, and keeps the other fields of a request in `details`. */
type RequestRow = typeof requests.$inferSelect;

/** The ids of `requests` rows, by request key. */
export type RowIds = Map<Hash, number>;

export function toRow(request: LoggedRequest): Omit<RequestRow, "id"> {
  const { key, params, system, tools, messages, response, importId = "", tags, ...details } = request;
  const responseDetails = response && { status: response.status, headers: response.headers, partial: response.partial };
  const chains = messages && "chains" in messages ? pluck(messages.chains, "hash") : null;
  const hashes = { params, system, tools, messages: messages?.hash ?? null, chains, responseBody: response?.body ?? null };
  return { key, importId, ...hashes, details: { response: responseDetails, ...details } };
}

/** Puts a response together again from the two columns that hold it. */
export function assembleResponse({
  details,
  responseBody,
}: Pick<RequestRow, "details" | "responseBody">): LoggedRequest["response"] {
  return details.response && { body: responseBody, ...details.response };
}

/** The last node of each chain that a row points at. Most rows have one chain. */
export function listChainTips({ messages, chains }: Pick<RequestRow, "messages" | "chains">): Hash[] {
  if (chains) return chains;
  return messages === null ? [] : [messages];
}

function resolveMessages(row: RequestRow, content: ContentStore): MessageList | null {
  const chains = listChainTips(row).map((tip): MessageNode => {
    const node = content.node(tip);
    if (!node) throw new Error(`The chain ${tip} is not loaded.`);
    return node;
  });
  if (!row.chains || !row.messages) return chains[0] ?? null;
  return { hash: row.messages, length: sumBy(chains, ({ length }) => length), chains };
}

/** The row's message chains must have been loaded into `content`. */
export function fromRow(row: RequestRow, content: ContentStore): LoggedRequest {
  const { key, importId, params, system, tools, details } = row;
  return {
    key,
    importId,
    ...details,
    params,
    system,
    tools,
    messages: resolveMessages(row, content),
    response: assembleResponse(row),
  };
}

/** The hashes of the texts that a row points at directly. Its messages are reached through its chains instead. */
export function listContentHashes(row: Pick<RequestRow, "params" | "system" | "tools" | "responseBody">): Hash[] {
  return [row.params, row.system, row.tools, row.responseBody].filter((hash) => hash !== null);
}

export type WrittenRow = { id: string; key: Hash };

/** The statement returns a `WrittenRow` for each row. Ids are assigned in the order given. */
export function insertRequests(rows: Omit<RequestRow, "id">[]): SQL {
  return sql`${insertRows(requests, rows)} returning id, key`;
}

export function getRowId({ key }: LoggedRequest, rowIds: RowIds): number {
  const id = rowIds.get(key);
  if (id === undefined) throw new Error("A request was published before its row was written.");
  return id;
}

/** Indexes each request under its keys, so that a later upload can find it (see ../imports/relatives.ts). */
export function insertLinkKeys(indexed: LoggedRequest[], listKeys: (request: LoggedRequest) => Hash[], rowIds: RowIds): SQL[] {
  const rows = indexed.flatMap((request) => listKeys(request).map((key) => ({ key, requestId: getRowId(request, rowIds) })));
  return insertRowsIfAny(linkKeys, rows).map((insert) => sql`${insert} on conflict do nothing`);
}
