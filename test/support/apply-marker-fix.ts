import { asArray, asObject, isObject, type Json, type JsonObject } from "@/lib/base/json";
import type { FixStep } from "@/lib/causes/fix-steps";
import { collectObjects, getMessages, isThinking, toBlocks } from "@/lib/model/blocks";
import { isBlankText } from "@/lib/model/canonical";

/** The steps of `apply-fix.ts` that are about the prompt cache. Each function changes a copy of the request in place. */

export type MarkerStep = Extract<FixStep, { do: "mark" | "mark_newest" | "unmark" | "move_lines" | "sort_tools" }>;

/** Returns a field as a list of blocks that can be changed. A string becomes one text block. */
function openList(owner: JsonObject, field: string): JsonObject[] {
  const blocks = toBlocks(owner[field]).map(asObject);
  if (owner[field] !== undefined) owner[field] = blocks;
  return blocks;
}

/** The list that a path leads into, and its block. A path without an index means the last block. */
function locate(body: JsonObject, path: string): { list: JsonObject[]; block: JsonObject | undefined } {
  const [part = "", first, , second] = path.split(".");
  const list = part === "messages" ? openList(asObject(getMessages(body)[Number(first)]), "content") : openList(body, part);
  return { list, block: list.at(Number((part === "messages" ? second : first) ?? -1)) };
}

function markNewest(body: JsonObject): void {
  const canTakeMarker = (block: Json): boolean => !isThinking(block) && !isBlankText(block);
  const newest = getMessages(body).findLast(({ clear_at, content }) => !clear_at && toBlocks(content).some(canTakeMarker));
  const block = newest && openList(newest, "content").findLast(canTakeMarker);
  if (block) block.cache_control ??= { type: "ephemeral" };
}

function moveLines(body: JsonObject, path: string, lines: string[]): void {
  const { list, block } = locate(body, path);
  if (!block) return;
  const kept = String(block.text).split("\n");
  block.text = kept.filter((line) => !lines.includes(line)).join("\n");
  if (isBlankText(block)) {
    const index = list.indexOf(block);
    const previous = list[index - 1];
    if (previous && block.cache_control) previous.cache_control = block.cache_control;
    list.splice(index, 1);
  }
  list.push({ type: "text", text: lines.join("\n") });
}

function sortKeys(value: Json): Json {
  if (Array.isArray(value)) return value.map(sortKeys);
  if (!isObject(value)) return value;
  return Object.fromEntries(
    Object.keys(value)
      .sort()
      .map((key) => [key, sortKeys(value[key] ?? null)]),
  );
}

/** Each marker keeps its index, so the marker of the last tool stays on the last tool. */
function sortTools(body: JsonObject): void {
  const tools = asArray(body.tools).map(asObject);
  body.tools = tools
    .toSorted((a, b) => String(a.name).localeCompare(String(b.name)))
    .map((tool, index) => ({
      ...tool,
      input_schema: tool.input_schema && sortKeys(tool.input_schema),
      cache_control: tools[index]?.cache_control,
    }));
}

/** Returns the changed request. A step whose block the request lacks changes nothing. */
export function applyMarkerStep(step: MarkerStep, sent: JsonObject): JsonObject {
  const body = structuredClone(sent);
  switch (step.do) {
    case "mark":
      Object.assign(locate(body, step.path).block ?? {}, { cache_control: { type: "ephemeral", ttl: step.ttl } });
      break;
    case "mark_newest":
      markNewest(body);
      break;
    case "unmark":
      for (const owner of step.path ? collectObjects(locate(body, step.path).block) : [body]) owner.cache_control = undefined;
      break;
    case "move_lines":
      moveLines(body, step.path, step.lines);
      break;
    case "sort_tools":
      sortTools(body);
  }
  return body;
}
