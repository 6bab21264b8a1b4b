import { asArray, asNumber, asObject, asString, type JsonObject } from "@/lib/base/json";
import { pluck } from "@/lib/base/maps";
import { readBlocks, toolChangesIn } from "./conversation";

/** What `context_management` asks for, with the API's defaults. */

const CLEAR_ABOVE_TOKENS = 100_000;
const KEPT_CALLS = 3;
const COMPACT_ABOVE_TOKENS = 150_000;

export function editOf(body: JsonObject, prefix: "clear_" | "clear_tool_uses_" | "compact_"): JsonObject | undefined {
  const edits = asArray(asObject(body.context_management).edits).map(asObject);
  return edits.find(({ type }) => asString(type)?.startsWith(prefix));
}

/** The ids of the calls whose results the model no longer reads, in a prompt of so many tokens. */
export function callsToClear(body: JsonObject, tokens: number): Set<unknown> {
  const edit = editOf(body, "clear_tool_uses_");
  if (!edit) return new Set();
  const calls = pluck(readBlocks(body), "block").filter(({ type }) => type === "tool_use");
  const { type, value } = asObject(edit.trigger);
  if ((type === "tool_uses" ? calls.length : tokens) <= (asNumber(value) ?? CLEAR_ABOVE_TOKENS)) return new Set();
  const old = calls.slice(0, Math.max(0, calls.length - (asNumber(asObject(edit.keep).value) ?? KEPT_CALLS)));
  return new Set(old.filter(({ name = null }) => !asArray(edit.exclude_tools).includes(name)).map(({ id }) => id));
}

/** The edit that compacts a prompt of so many tokens, if one does. */
export function dueCompaction(body: JsonObject, tokens: number): JsonObject | undefined {
  const edit = editOf(body, "compact_");
  return tokens > (asNumber(asObject(edit?.trigger).value) ?? COMPACT_ABOVE_TOKENS) ? edit : undefined;
}

export function summaryOf(body: JsonObject, tokens: number): JsonObject {
  const changes = readBlocks(body).flatMap(toolChangesIn);
  const content = `A synthetic summary of ${tokens} tokens of conversation.`;
  return { type: "compaction", content, ...(changes.length > 0 && { tool_changes: changes }) };
}
