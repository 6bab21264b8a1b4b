import { asArray, asNumber, asObject, asString, type JsonObject } from "@/lib/base/json";
import { pluck } from "@/lib/base/maps";
import { listToolChanges, listVisibleBlocks } from "./conversation";

/** Server-side context editing and compaction, as `context_management` requests them. The constants are the API's defaults. */

const CLEAR_ABOVE_TOKENS = 100_000;
const KEPT_CALLS = 3;
const COMPACT_ABOVE_TOKENS = 150_000;

/** Finds the first entry of `context_management.edits` whose type starts with `prefix`. */
export function findContextEdit(body: JsonObject, prefix: "clear_" | "clear_tool_uses_" | "compact_"): JsonObject | undefined {
  const edits = asArray(asObject(body.context_management).edits).map(asObject);
  return edits.find(({ type }) => asString(type)?.startsWith(prefix));
}

/** The ids of the tool calls whose results the API clears from a prompt of `tokens` tokens. */
export function findCallsToClear(body: JsonObject, tokens: number): Set<unknown> {
  const edit = findContextEdit(body, "clear_tool_uses_");
  if (!edit) return new Set();
  const calls = pluck(listVisibleBlocks(body), "block").filter(({ type }) => type === "tool_use");
  const { type, value } = asObject(edit.trigger);
  const amount = type === "tool_uses" ? calls.length : tokens;
  if (amount <= (asNumber(value) ?? CLEAR_ABOVE_TOKENS)) return new Set();
  const keptCount = asNumber(asObject(edit.keep).value) ?? KEPT_CALLS;
  const olderCalls = calls.slice(0, Math.max(0, calls.length - keptCount));
  return new Set(olderCalls.filter(({ name = null }) => !asArray(edit.exclude_tools).includes(name)).map(({ id }) => id));
}

/** Returns the compaction edit if a prompt of `tokens` tokens is over its trigger. */
export function findDueCompaction(body: JsonObject, tokens: number): JsonObject | undefined {
  const edit = findContextEdit(body, "compact_");
  return tokens > (asNumber(asObject(edit?.trigger).value) ?? COMPACT_ABOVE_TOKENS) ? edit : undefined;
}

export function makeSummary(body: JsonObject, tokens: number): JsonObject {
  const changes = listVisibleBlocks(body).flatMap(listToolChanges);
  const content = `A synthetic summary of ${tokens} tokens of conversation.`;
  return { type: "compaction", content, ...(changes.length > 0 && { tool_changes: changes }) };
}
