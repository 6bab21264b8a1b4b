import type { EditPattern, WeightedSigns } from "./edit-pattern";
import * as sign from "./signs";

/** Code that decides on a request's system prompt, tools, model or settings. */

export function describeRendering(kind: string, setting: WeightedSigns): EditPattern {
  const byKind: Record<string, WeightedSigns> = {
    date: [[sign.CLOCK, 0.8]],
    clock: [[sign.CLOCK, 0.8]],
    id: [[sign.RANDOM, 0.8]],
    counter: [[/\b(?:count\w*|len|length|size|remaining|left|used|attempts?|steps?|turns?|tokens)\b/, 0.4]],
    reserialised: [
      [sign.SERIALISES, 0.7],
      [sign.SORTS, 0.5],
    ],
    reordered: [[sign.SORTS, 0.6]],
  };
  const fills: WeightedSigns = [
    [/\b(?:format|render|sprintf|substitute|interpolate|fill|expand|execute)\b/, 0.35],
    [sign.JOINS_TEXT, 0.3],
    [/\$\{|#\{|\bf["']|\+=/, 0.25],
  ];
  return {
    does: "puts a value that can change into text",
    topic: sign.PROMPT,
    writesText: true,
    acts: [...(byKind[kind] ?? []), ...fills],
    setting,
  };
}

export const HOISTS_SYSTEM: EditPattern = {
  does: "picks out system-role messages",
  acts: [[sign.testsType("system"), 0.8]],
  setting: [
    [sign.ROLE, 0.6],
    [sign.HISTORY, 0.4],
  ],
};

const TOOLS = /\b(?:tools?|toolbox|toolset|skills?|kit|registry|capabilit\w+|specs|manifest|definitions|schemas)\b/;

export const CHOOSES_TOOLS: EditPattern = {
  does: "decides which tools are offered",
  topic: TOOLS,
  acts: [
    [sign.FILTER, 0.55],
    [sign.CONDITION, 0.35],
    [sign.APPENDS, 0.35],
    [/\b(?:delete|remove|register|unregister|enable|disable|unlock|pop|discard)\b/, 0.45],
  ],
  setting: [
    [TOOLS, 0.7],
    [/\b(?:offer\w*|available|enabled|allowed|active|visible|unlocked|permitted)\b/, 0.3],
  ],
  against: [[/\btool (?:use|result)\b|\bname\b["'\]]* ?===?|^(?:case|when)\b|\b(?:raise|throw)\b/, 0.7]],
};

/** `path` shows which member of the definition changed, as in `tools.0.input_schema.properties.city.enum`. */
export function describeToolDefinition(path: string | null): EditPattern {
  let members = "enum|choices?|required|properties";
  if (path?.endsWith("description")) members = "description";
  else if (path?.includes("enum")) members = "enum|choices?|options";
  return {
    does: "fills in a tool's definition",
    acts: [
      [new RegExp(`\\b(?:${members})\\b["']?\\]?(?:\\s*(?::|=>|=|,)\\s*|\\()(?!\\s|["'{]|\\[["']|new\\b|$)`), 0.7],
      [sign.SORTS, 0.3],
    ],
    setting: [
      [TOOLS, 0.5],
      [/\b(?:schema|properties)\b/, 0.5],
    ],
  };
}

export const CHOOSES_MODEL: EditPattern = {
  does: "chooses a model",
  acts: [
    [/\b(?:models?|tiers?)\b/, 0.4],
    [sign.CONDITION, 0.25],
    [/\breturn\b/, 0.2],
    [/\b(?:fallback|cheap\w*|economy|haiku|sonnet|fast|small|light)\b/, 0.4],
  ],
  setting: [
    [/\b(?:models?|tiers?)\b/, 0.6],
    [/\b(?:rout\w+|fallback|choose|pick|select)\b/, 0.4],
    [sign.CONDITION, 0.3],
  ],
};

/** A migration check is about one field of the request, and its path names the field: `tool_choice`, `thinking.type`. */
export function listFieldPatterns(path: string | null): EditPattern[] {
  const field = path?.split(".").findLast((key) => /^[a-z_]{4,30}$/.test(key) && !/^(?:type|content|messages|text)$/.test(key));
  if (!field) return [];
  const name = field.replaceAll("_", " ");
  return [
    {
      does: `sets \`${field}\``,
      acts: [[new RegExp(`\\b${name}\\b["'\\]]* ?(?::|=[^=]|=>|\\(|,)`), 0.9]],
      setting: [[/\b(?:model|messages|max tokens)\b/, 0.9]],
    },
  ];
}
