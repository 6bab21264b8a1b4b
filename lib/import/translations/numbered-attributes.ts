import { asString, type Json, type JsonObject } from "@/lib/base/json";
import { getOrCreate } from "@/lib/base/maps";
import { CUT_AFTER } from "@/lib/log/masks";
import type { TraceSpan } from "../spans/span";
import { type GenAiContent, markBeginningCut } from "./gen-ai";
import { parseLoggedJson } from "./logged-json";
import { translatePythonTool } from "./python-gen-ai";
import { makeTextBlock, makeUnsignedThinking, parseToolInput, splitSystem } from "./rebuilt";
import { dropRepeatedCalls, parseStringifiedBlocks } from "./stringified-blocks";

/**
 * Translates the attributes that OpenLLMetry wrote before 0.54, which number each message and tool:
 *
 *     gen_ai.prompt.1.role      assistant
 *     gen_ai.prompt.1.content   [{"type": "thinking", "signature": "…"}, {"type": "tool_use", …}]
 *
 * A tool loop passes the limit of 128 attributes after about 15 turns. Python then drops the oldest, which are the system prompt
 * and the first messages.
 */

type Fields = ReadonlyMap<string, Json>;

/** Groups `prefix.N.field` by N, in ascending order. */
function groupByNumber(attributes: Fields, prefix: string): [number, Fields][] {
  const groups = new Map<number, Map<string, Json>>();
  for (const [key, value] of attributes) {
    const [, number, field] = (key.startsWith(prefix) && /^\.(\d+)\.(.+)$/.exec(key.slice(prefix.length))) || [];
    if (field) getOrCreate(groups, Number(number), () => new Map()).set(field, value);
  }
  return [...groups].sort(([a], [b]) => a - b);
}

const getContent = (fields: Fields): string => asString(fields.get("content")) ?? "";

function readBlocks(fields: Fields): JsonObject[] {
  const text = getContent(fields);
  if (fields.get("role") === "thinking") return [makeUnsignedThinking(text)];
  const blocks = parseStringifiedBlocks(text) ?? (text ? [makeTextBlock(text)] : []);
  if (fields.has("tool_call_id")) return [{ type: "tool_result", tool_use_id: fields.get("tool_call_id"), content: blocks }];
  const calls = groupByNumber(fields, "tool_calls").map(([, call]) => ({
    type: "tool_use",
    id: call.get("id"),
    name: call.get("name"),
    input: parseToolInput(call.get("arguments")),
  }));
  return dropRepeatedCalls([...blocks, ...calls]);
}

function translateMessage(fields: Fields): JsonObject {
  const role = fields.get("role");
  return { role: role === "assistant" || role === "system" ? role : "user", content: readBlocks(fields) };
}

/** Whether a length limit cut the list of blocks, or the input of a tool call. */
function isCut(fields: Fields, span: TraceSpan): boolean {
  return [...fields].some(([key, value]) => {
    const isJson = key.endsWith(".arguments") || (key === "content" && getContent(fields).startsWith('[{"'));
    return isJson && parseLoggedJson(asString(value), span.context).cut;
  });
}

/** Returns null if the span has no numbered messages. The reply's blocks are not all there, and have no signatures. */
export function readNumberedContent(span: TraceSpan): GenAiContent | null {
  const numbered = groupByNumber(span.attributes, "gen_ai.prompt");
  const [firstNumber, first] = numbered[0] ?? [];
  if (!first) return null;
  const hasLostStart = !(firstNumber === 0 && first.has("role") && first.has("content"));
  // The oldest message that is left may have lost some of its attributes.
  const kept = numbered.slice(hasLostStart ? 1 : 0).map(([, fields]) => fields);
  const cutIndex = kept.findIndex((fields) => isCut(fields, span));
  const whole = (cutIndex < 0 ? kept : kept.slice(0, cutIndex)).map(translateMessage);
  const { system, messages } = hasLostStart ? { system: null, messages: markBeginningCut([{}, ...whole]) } : splitSystem(whole);
  const completions = groupByNumber(span.attributes, "gen_ai.completion").map(([, fields]) => fields);
  const isReplyCut = completions.some((fields) => isCut(fields, span));
  return {
    system: cutIndex === 0 ? null : system,
    messages: cutIndex < 0 ? messages : [...messages, { role: "user", content: [makeTextBlock(CUT_AFTER)] }],
    reply: completions.length === 0 || isReplyCut ? undefined : completions.flatMap(readBlocks),
    cut: cutIndex >= 0 || isReplyCut,
  };
}

/** Returns null if the span has no numbered tools, or if the attribute limit may have taken the first of them. */
export function readNumberedTools(span: TraceSpan): JsonObject[] | null {
  const numbered = groupByNumber(span.attributes, "llm.request.functions");
  if (numbered[0]?.[0] !== 0 || !numbered[0][1].has("name")) return null;
  return numbered.map(([, fields]) => {
    const schema = fields.get("input_schema") ?? fields.get("parameters");
    return translatePythonTool({ ...Object.fromEntries(fields), input_schema: schema && parseToolInput(schema) });
  });
}
