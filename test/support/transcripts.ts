// biome-ignore-all lint/suspicious/noExplicitAny: this writer takes any request.
import { hash } from "node:crypto";
import type { Call } from "./traces";

/** Synthetic calls as Claude Code writes them into a transcript. It shares no code with the reader. */

export const SESSION = "00000000-0000-4000-8000-000000000001";

const sorted = (_: string, value: any) =>
  value?.constructor === Object ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
const digest = (value: unknown) => hash("sha256", JSON.stringify(value, sorted));
const withBlocks = (message) =>
  typeof message.content === "string" ? { ...message, content: [{ type: "text", text: message.content }] } : message;

const MARKER = { type: "ephemeral" };

/** A user's message is a row where it is a tool's result, and else a blob. The last block of each request has a cache marker. */
export function transcriptRows(calls: Call[], agentId?: string): any[] {
  const own = { sessionId: SESSION, agentId };
  const known = new Set<string>();
  const once = (name: string, row: object) => (known.has(name) || !known.add(name) ? [] : { ...own, ...row });
  let previous = { id: undefined, hashes: [] };
  return calls.flatMap(({ n, time, body: { system, tools, messages, metadata, ...params }, reply }, index) => {
    const id = `request-${agentId ?? ""}${n}`;
    const hashes = messages.map((message) => digest(withBlocks(message)));
    const changed = hashes.findIndex((one, at) => one !== previous.hashes[at]);
    const keep = changed < 0 ? hashes.length : changed;
    const marked = structuredClone(messages.map(withBlocks));
    marked.at(-1).content.at(-1).cache_control = MARKER;
    const shapeHash = digest({ system, tools });
    const rows = [
      once(shapeHash, { type: "api-request-shape", shapeHash, shape: { system, tools } }),
      ...messages.map((message, at) =>
        at === messages.length - 1 && message.content[0].type === "tool_result"
          ? once(hashes[at], { type: "user", uuid: `user-${n}`, message })
          : once(hashes[at], { type: "api-request-blob", hash: hashes[at], message }),
      ),
      {
        ...own,
        type: "api-request",
        id,
        timestamp: time,
        shapeHash,
        params,
        base: keep > 0 ? previous.id : undefined,
        keep,
        tail: hashes.slice(keep),
        cacheControl: [{ path: ["messages", marked.length - 1, "content", marked.at(-1).content.length - 1], value: MARKER }],
        requestDigest: digest({ ...params, system, tools, messages: marked }),
      },
      calls[index - 1]?.error ? { ...own, type: "attachment", uuid: `note-${n}`, attachment: { type: "thinking_stripped" } } : [],
      ...(reply?.content ?? []).map((block, apiBlockIndex) => ({
        ...own,
        type: "assistant",
        uuid: `reply-${n}-${apiBlockIndex}`,
        requestRef: id,
        apiBlockIndex,
        message: { stop_reason: "tool_use", ...reply, content: [block] },
      })),
    ];
    if (reply) known.add(digest({ role: "assistant", content: reply.content }));
    previous = { id, hashes };
    return rows.flat();
  });
}
