import type { requests } from "@/db/schema/requests";
import type { ContentStore, Hash } from "@/lib/model/content-store";
import type { LoggedRequest } from "@/lib/model/log";

type RequestRow = typeof requests.$inferSelect;

export function toRow(request: LoggedRequest, importId: string): Omit<RequestRow, "id"> {
  const { key, params, system, tools, messages, response, importId: _, tags, ...details } = request;
  const head = response && { status: response.status, headers: response.headers, partial: response.partial };
  const hashes = { params, system, tools, messages: messages?.hash ?? null, responseBody: response?.body ?? null };
  return { key, importId, ...hashes, details: { ...details, response: head } };
}

export function responseOf({ details, responseBody }: Pick<RequestRow, "details" | "responseBody">): LoggedRequest["response"] {
  return details.response && { ...details.response, body: responseBody };
}

/** Its chain must be in `content`. */
export function fromRow(row: RequestRow, content: ContentStore): LoggedRequest {
  const { key, importId, params, system, tools, messages, details } = row;
  const last = messages === null ? null : content.node(messages);
  if (last === undefined) throw new Error(`The chain ${messages} is not loaded.`);
  return { ...details, key, importId, params, system, tools, messages: last, response: responseOf(row) };
}

/** The content that a row points at directly, which leaves out its messages. */
export function partsOf(row: Pick<RequestRow, "params" | "system" | "tools" | "responseBody">): Hash[] {
  return [row.params, row.system, row.tools, row.responseBody].filter((hash) => hash !== null);
}
