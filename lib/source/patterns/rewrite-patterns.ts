import type { EditPattern, WeightedSigns } from "./edit-pattern";
import { describeRendering } from "./setup-patterns";
import * as sign from "./signs";

/** Code that changes what an earlier block says. */

const COPIES_CONTENT = new RegExp(`(?:${sign.COPIES.source}).*\\bcontent\\b`);

const SETS_INPUT =
  /(?:\.|->|\[["':])(?:input|arguments|args)\b["'\]]*(?:\[[^\]]+\]|\.[\w ]+)? ?(?:=[^=>]|\|\|=|\?\?=)|(?:\.\.\.|\*\*).*\binput["']?: |\binput\b["'\])]*\.(?:pop|delete|remove|put|add property|setdefault|update)\b/;

interface RewrittenSubject {
  does: string;
  /** What shows that a line works on this part of the history. */
  signs: WeightedSigns;
  /** Ways of changing it, besides setting a block's content. */
  acts?: WeightedSigns;
}

const SUBJECTS = {
  tool_result_changed: {
    does: "rewrites a tool result",

    signs: [
      [sign.STORE, 0.2],
      [sign.testsType("tool result|tool"), 0.6],
      [sign.TOOL_RESULT, 0.3],
    ],
  },
  tool_input_changed: {
    does: "rewrites a tool call's input",
    signs: [
      [/\b(?:input|arguments|args)\b/, 0.45],
      [sign.TOOL_CALL, 0.45],
    ],
    acts: [[SETS_INPUT, 0.7]],
  },
  message_edited: {
    does: "rewrites a message",
    signs: [
      [sign.testsType("user|text|assistant"), 0.4],
      [sign.STORE, 0.25],
      [sign.HISTORY, 0.2],
    ],
  },
  reply_reshaped: {
    does: "rebuilds a reply",
    signs: [
      [/\bassistant\b/, 0.4],
      [sign.testsType("text|tool use"), 0.3],
      [sign.STORE, 0.35],
    ],
  },
  first_message_changed: {
    does: "rewrites the first message",
    signs: [[/\[0\]|\b(?:first|opening|initial|head|seed|preamble)\b|\(0,/, 0.6]],
    acts: [[/\[0\]\S* ?=[^=]|\b(?:replace|set|unshift|insert)\(0?/, 0.6]],
  },
} satisfies Record<string, RewrittenSubject>;

/** How the text of a block was changed, for the kinds that tell. The first entry that matches the kind applies. */
const ACTS_BY_KIND: [kinds: RegExp, acts: WeightedSigns][] = [
  [/^shortened/, [[sign.CUTS_TEXT, 0.5]]],
  [
    /^excised/,
    [
      [sign.CUTS_TEXT, 0.45],
      [sign.REPLACES_TEXT, 0.5],
    ],
  ],
  [
    /^reserialised/,
    [
      [/\b(?:parse\w*|loads|decode|unmarshal|read tree|from str)\b/, 0.35],
      [sign.SERIALISES, 0.5],
      [sign.SORTS, 0.35],
    ],
  ],
  [
    /reordered|^moved/,
    [
      [sign.SORTS, 0.8],
      [/\b(?:reverse\w*|partition|group by)\b/, 0.5],
    ],
  ],
  [/redacted|secret|substituted|throughout|reworded/, [[sign.REPLACES_TEXT, 0.55]]],
  [
    /whitespace|line_ends|unicode|invisible/,
    [
      [sign.JOINS_TEXT, 0.3],
      [sign.TIDIES_TEXT, 0.6],
      [sign.REPLACES_TEXT, 0.4],
    ],
  ],
  [
    /removed|blank/,
    [
      [sign.FILTER, 0.5],
      [/\b(?:del|delete|pop|unset|omit|except|without|compact)\b/, 0.5],
    ],
  ],
  [/key_added|retyped/, [[/\b(?:setdefault|defaults?|merge|update|assign|coerce)\b|\?\?=|\|\|=/, 0.6]]],
  [/^resplit/, [[sign.JOINS_TEXT, 0.6]]],
];

export function listRewritePatterns(cause: keyof typeof SUBJECTS, kind: string): EditPattern[] {
  const { does, signs, acts = [] }: RewrittenSubject = SUBJECTS[cause];
  const actsOfKind = ACTS_BY_KIND.find(([kinds]) => kinds.test(kind))?.[1] ?? [];
  const rewrites: EditPattern = {
    does,
    topic: sign.MANAGES_HISTORY,
    acts: [[sign.SETS_CONTENT, 0.55], [/^\W?(?:content|text) ?=[^=>]/, 0.35], [COPIES_CONTENT, 0.55], ...actsOfKind, ...acts],
    setting: [...signs, [sign.IS_OLD, 0.3], [sign.WALKS, 0.15], [sign.HISTORY, 0.15]],
  };
  // A first message is often rendered again for each request, as a system prompt is.
  const isRendered = cause === "first_message_changed" || /^(?:date|clock|id|counter)$/.test(kind);
  return isRendered ? [rewrites, describeRendering(kind, signs)] : [rewrites];
}
