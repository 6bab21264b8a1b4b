import { asArray, asString, type Json, type JsonObject } from "@/lib/base/json";
import { NOT_LOGGED } from "@/lib/log/masks";
import { collectObjects } from "@/lib/model/blocks";

/**
 * For writers that log tools without `defer_loading`. Adding, removing or rewording a deferred tool is no edit until the
 * conversation has loaded it, so a changed list alone proves nothing. Each tool that may be deferred gets `NOT_LOGGED` as its
 * `defer_loading`, and the diff masks a change to such a tool.
 *
 * Example: the tools are `lookup` and `order`, the history calls `lookup`, and no `tool_reference` names it. The model could see
 * `lookup` without loading it, so it is not deferred, and rewording it is an edit. A change to `order` cannot be judged.
 */

const isToolSearch = ({ name }: JsonObject): boolean => asString(name)?.startsWith("tool_search") ?? false;

/** The names of the tools that the model called although nothing had loaded them. */
function findCalledUnloaded(tools: JsonObject[], messages: JsonObject[], reply: JsonObject[]): Set<Json | undefined> {
  const history = messages.flatMap(({ content }) => asArray(content));
  // The search that loaded a tool can be missing from a logged reply.
  const objects = collectObjects([history, tools.some(isToolSearch) ? [] : reply]);
  // A summary can replace the reference that loaded a tool.
  if (objects.some(({ type }) => type === "compaction")) return new Set();
  const called = new Set(objects.filter(({ type }) => type === "tool_use").map(({ name }) => name));
  for (const { type, tool_name, name } of objects) if (type === "tool_reference") called.delete(tool_name ?? name);
  return called;
}

/** Masks `defer_loading` on each tool that this call does not prove to be loaded from the start. */
export function hideDeferral(tools: JsonObject[], messages: JsonObject[], reply: JsonObject[] = []): JsonObject[] {
  // The API refuses a list in which every tool is deferred.
  if (tools.length === 1) return tools;
  const called = findCalledUnloaded(tools, messages, reply);
  return tools.map((tool) =>
    called.has(tool.name) || tool.defer_loading !== undefined ? tool : { ...tool, defer_loading: NOT_LOGGED },
  );
}
