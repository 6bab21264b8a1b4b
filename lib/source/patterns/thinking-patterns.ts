import type { EditPattern } from "./edit-pattern";
import * as sign from "./signs";

/** Code that loses or damages thinking blocks. */

/** A bare `continue` says nothing. The test before it is the lead. */
const FILTERS_IN_LINE = new RegExp(`^(?!(?:continue|next|return \\S+);?$).*(?:${sign.FILTER.source})`);

/** Puts some of a message's blocks in the place of all. */
const REPLACES_BLOCKS =
  /\b(?:content|blocks|parts)["'\]]* ?(?::|=|=>) ?.*\b(?:content|blocks|parts)\b.*\b(?:filter\w*|select|reject|where|collect|if)\b/;

const PICKS_RESULTS = /^(?!.*\b(?:text|thinking)\b).*(?:==|\beq\b).{0,4}tool result\b/;

const BLOCKS = /\b(?:blocks?|parts?|content|type|kind)\b/;

/** Asks whether a block's `thinking` text is empty, as it is when only the signature was returned. */
const TESTS_THINKING_TEXT =
  /(?:\.|["':])thinking\b(?! signature)[^,;]{0,16}\b(?:trim|strip|empty|blank|length|present)\b|(?:\bnot |!|\?\? ?|\|\| |\bor |\bif \(?)\w+(?:\.|\[["':]|\.get\(["'])thinking\b(?! signature)/;

const FILTERS_THINKING: EditPattern = {
  does: "filters thinking blocks",
  outcome: sign.FILTER,
  topic: sign.CONVERTS_MESSAGES,
  acts: [
    [REPLACES_BLOCKS, 0.4],
    [sign.testsType("(?:redacted )?thinking|reasoning"), 0.45],
    [FILTERS_IN_LINE, 0.4],
    [TESTS_THINKING_TEXT, 0.75],
  ],
  setting: [
    [new RegExp(`^(?=.*${BLOCKS.source}).*(?:${sign.THINKING.source})`), 0.6],
    [sign.FILTER, 0.3],
    [sign.STORE, 0.3],
    [/\bassistant\b/, 0.25],
    [/\bsignature\b/, 0.25],
  ],
  against: [
    [sign.JOINS_TEXT, 0.5],
    [/\b(?:level|budget|effort|model|options|delta|event)\b/, 0.7],
    [PICKS_RESULTS, 0.7],
  ],
};

/** A store that lists the types which it keeps never mentions thinking. */
export const KEEPS_LISTED_TYPES: EditPattern = {
  does: "keeps only some types of block",
  topic: sign.CONVERTS_MESSAGES,
  acts: [
    [/^(?!.*\btype\b["']? ?(?::|=>|=) ?["'])(?=.*(?:["':[(| ]text\b["']?[,|: )\]])).*\btool use\b/, 0.75],
    [
      /^(?:case |when )?["':.]?tool use["']? ?(?::|=>|->|,|$)|^(?:case |when )["':.]?text(?![ -]\w)\b|^["']?text["']? ?(?::|=>) ?[[(]|^["']text["'],$/,
      0.6,
    ],
    [/^(?!.*\b(?:user|system)\b).*\bcontent["']? ?(?::|=>|=) ?[\w$@[\] .]+\.text\b/, 0.5],
    [sign.testsType("text"), 0.3],
    [/\(\[?["']text["']\]?[,)]/, 0.25],
    [FILTERS_IN_LINE, 0.25],
    [/^(?:default|else|otherwise) ?(?::|->|=>)|^=> /, 0.3],
    [/\b(?:retain|select!|reject!|remove if|remove all|delete func)/, 0.4],
    [/^(?=.*\bassistant\b).*(?:\btext\b|\b(?:filter|select|where)\b)/, 0.45],
  ],
  setting: [
    [/\btool use\b/, 0.35],
    [/\btext\b/, 0.25],
    [sign.STORE, 0.35],
    [/\bassistant\b/, 0.3],
    [BLOCKS, 0.2],
    [/\b(?:allow\w*|known|kept|keep|supported|types|kinds)\b/, 0.3],
  ],
  against: [
    [sign.JOINS_TEXT, 0.6],
    [/\btype\b["']? ?(?::|=>|=) ?["'](?!text)/, 0.5],
    [PICKS_RESULTS, 0.7],
  ],
};

const LISTS_THINKING =
  /^(?:case |when )["':.]?(?:thinking|reasoning)\b|^["':.]?thinking\b(?!.*\b(?:adaptive|enabled)\b)|["':]thinking["']?,.*\btool use\b/;

const LISTS_REDACTED = /\bredacted thinking\b/;

/** A list that names the lost type of block is not what lost it. */
export function listStrippingPatterns(kind: string): EditPattern[] {
  const ruledOutBy = kind === "redacted_left_out" ? LISTS_REDACTED : LISTS_THINKING;
  return [FILTERS_THINKING, { ...KEEPS_LISTED_TYPES, ruledOutBy }];
}

/** OpenAI's shape keeps a reply's thinking apart from its text, so the order is lost when the reply is put together again. */
export const REASSEMBLES_REPLY: EditPattern = {
  does: "puts a reply together again from its parts",
  topic: sign.CONVERTS_MESSAGES,
  acts: [
    [/(?:\b(?:extend|push|append|insert|unshift|concat)\(|\.\.\.|\*|\+ )[^,]*\b(?:thinking|reasoning|thoughts)\b/, 0.85],
    [sign.SORTS, 0.5],
  ],
  setting: [
    [/\bassistant\b/, 0.7],
    [sign.THINKING, 0.4],
    [/\bcontent\b/, 0.3],
  ],
};

export const TOUCHES_SIGNATURE: EditPattern = {
  does: "handles a thinking block's signature",
  topic: sign.CONVERTS_MESSAGES,
  acts: [
    [/\bsignature\b|\bsig\b/, 0.55],
    [sign.CUTS_TEXT, 0.35],
    [sign.REPLACES_TEXT, 0.25],
    [/\bvarchar\b|\bmax length\b/, 0.4],
  ],
  setting: [
    [sign.THINKING, 0.4],
    [/\bsignature\b/, 0.4],
    [sign.STORE, 0.3],
    [sign.CUTS_TEXT, 0.3],
    [/\b(?:base64|opaque|blob|delta)\b/, 0.3],
  ],
  against: [[/\b(?:hmac|sha\d*|webhook|headers?|hex)\b/, 0.8]],
};
