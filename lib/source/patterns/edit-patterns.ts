import type { SoughtEdit } from "../edit";
import * as sign from "./signs";

/** What the code that makes each kind of edit looks like. Weights run from 0 to 1, and several signs add up to at most 1. */

export type WeightedSigns = [sign: RegExp, weight: number][];

export interface EditPattern {
  /** Completes "this line …". */
  does: string;
  /** The operation. A line needs one of these. */
  acts: WeightedSigns;
  /** What shows that the operation works on the right thing. These count most on the line, and less around it. */
  setting: WeightedSigns;
  /** What a function or a file that makes the edit tends to be called. */
  topic?: RegExp;
  /** What a line that only tests something must be followed by, at once, to be an edit. */
  outcome?: RegExp;
  /** A sign around the line that it cannot make the edit after all. */
  ruledOutBy?: RegExp;
  /** Whether the edit's result is text. If not, a function that makes one string of its input is no candidate. */
  writesText?: true;
  /** Signs on the line that it does something else. */
  against?: WeightedSigns;
}

const SETS_CONTENT =
  /(?:\.|->|\[["':]|\{)(?:content|text|output|body|result)\b["'\]})]* ?(?:=[^=>]|\|=|\+=|<<)|\b(?:put|set|insert|add property)\(["':](?:content|text)|\bset (?:content|text)\(/;
const COPIES_CONTENT = new RegExp(`(?:${sign.COPIES.source}).*\\bcontent\\b`);
const IS_OLD =
  /\b(?:old\w*|stale|earlier|previous|past|aged?|keep|recent|cutoff|settled|fresh|but last|horizon)\b|\[ ?: ?-|\b(?:length|len|size|count)\b[^=;]{0,24}\s-\s/;
const NEWEST =
  /\b(?:last\w*|latest|newest|current|final)\b|\[-1\]|\bat\(-1\)|\b(?:length|len\(\w+\)|size(?:\(\))?|count) ?- ?1\b|\[\^1\]/;

const CUTS_HISTORY: EditPattern = {
  does: "removes items from what looks like the history",
  topic: sign.MANAGES_HISTORY,
  acts: [
    [sign.REMOVE, 0.75],
    [sign.BOUNDED, 0.7],
    [sign.SLICE, 0.6],
    [sign.FROM_END, 0.3],
  ],
  setting: [
    [sign.HISTORY, 0.55],
    [sign.LIMIT, 0.4],
    [sign.COMPARES_SIZE, 0.35],
    [sign.SHRINKING_NAME, 0.3],
    [sign.ROLE, 0.15],
  ],
  against: [
    [
      /\b(?:text|str|string|chars?|content|line|lines|body|output|value|argv|args|hex|id|uuid)\b["'\]]*(?:\.(?:slice|take|first)\(|\[[^\]]*(?::|\.\.))|\.\.\.["'`]|…/,
      0.7,
    ],
    [sign.JOINS_TEXT, 0.5],
    [/^for\b/, 0.5],
  ],
};

const DROPS_MESSAGES: EditPattern = {
  does: "leaves some messages out",
  topic: sign.MANAGES_HISTORY,
  acts: [[sign.FILTER, 0.55]],
  setting: [
    [sign.HISTORY, 0.4],
    [IS_OLD, 0.3],
    [sign.SHRINKING_NAME, 0.3],
    [sign.ROLE, 0.15],
  ],
  against: [[/["':]text\b|\btool use\b/, 0.6]],
};

const PRUNES_CALLS: EditPattern = {
  does: "leaves out tool calls or their results",
  topic: sign.MANAGES_HISTORY,
  acts: [
    [sign.FILTER, 0.7],
    [sign.REMOVE, 0.6],
  ],
  setting: [
    [sign.TOOL_RESULT, 0.5],
    [sign.TOOL_CALL, 0.3],
    [IS_OLD, 0.4],
    [sign.SHRINKING_NAME, 0.3],
    [sign.HISTORY, 0.2],
  ],
};

const SUMMARISES: EditPattern = {
  does: "rebuilds the history around a summary",
  topic: sign.MANAGES_HISTORY,
  acts: [
    [/\.\.\.\w|[[,] ?\*\w|\] \+ |\+\+ /, 0.3],
    [sign.SLICE, 0.5],
    [sign.REMOVE, 0.5],
    [sign.APPENDS, 0.3],
    [/(?:\b(?:push|append|add|unshift|insert)\(|[=:] \[).*\b(?:summary|recap|digest)\b/, 0.6],
    [
      /^(?:self\.|this(?:\.|->)|@|\$this->|[\w@]+\.)*(?:messages|history|turns|entries|transcript|thread)\b(?:\[:\])? ?=[^=]/,
      0.5,
    ],
    [/\brole\b.*\buser\b/, 0.3],
  ],
  setting: [
    [/\b(?:summar\w+|compact\w*|condens\w+|recap|digest|synopsis|roll up|fold|handover)\b/, 0.7],
    [sign.HISTORY, 0.3],
    [sign.LIMIT, 0.3],
  ],
  against: [
    [sign.JOINS_TEXT, 0.5],
    [/\(\s*(?:`|f["']|["'].*["'] ?\+)/, 0.5],
    [/\(0, ?-1\)|\[: ?-1\]/, 0.4],
  ],
};

function rewrites(does: string, subject: WeightedSigns, acts: WeightedSigns): EditPattern {
  return {
    does,
    topic: sign.MANAGES_HISTORY,
    acts: [[SETS_CONTENT, 0.55], [/^\W?(?:content|text) ?=[^=>]/, 0.35], [COPIES_CONTENT, 0.55], ...acts],
    setting: [...subject, [IS_OLD, 0.3], [sign.WALKS, 0.15], [sign.HISTORY, 0.15]],
  };
}

const IN_RESULTS: WeightedSigns = [
  [sign.STORE, 0.2],
  [sign.testsType("tool result|tool"), 0.6],
  [sign.TOOL_RESULT, 0.3],
];
const IN_INPUTS: WeightedSigns = [
  [/\b(?:input|arguments|args)\b/, 0.45],
  [sign.TOOL_CALL, 0.45],
];
const IN_MESSAGES: WeightedSigns = [
  [sign.testsType("user|text|assistant"), 0.4],
  [sign.STORE, 0.25],
  [sign.HISTORY, 0.2],
];
const IN_REPLIES: WeightedSigns = [
  [/\bassistant\b/, 0.4],
  [sign.testsType("text|tool use"), 0.3],
  [sign.STORE, 0.35],
];
const IN_FIRST: WeightedSigns = [[/\[0\]|\b(?:first|opening|initial|head|seed|preamble)\b|\(0,/, 0.6]];

/** How the text of a block was changed, for the kinds that tell. */
function listTextActs(kind: string): WeightedSigns {
  if (kind === "excised")
    return [
      [sign.CUTS_TEXT, 0.45],
      [sign.REPLACES_TEXT, 0.5],
    ];
  if (kind === "shortened") return [[sign.CUTS_TEXT, 0.5]];
  if (kind === "reserialised")
    return [
      [/\b(?:parse\w*|loads|decode|unmarshal|read tree|from str)\b/, 0.35],
      [sign.SERIALISES, 0.5],
      [sign.SORTS, 0.35],
    ];
  if (/reordered|^moved/.test(kind))
    return [
      [sign.SORTS, 0.8],
      [/\b(?:reverse\w*|partition|group by)\b/, 0.5],
    ];
  if (/redacted|secret|substituted|throughout|excised|reworded/.test(kind)) return [[sign.REPLACES_TEXT, 0.55]];
  if (/whitespace|line_ends|unicode|invisible/.test(kind))
    return [
      [sign.JOINS_TEXT, 0.3],
      [sign.TIDIES_TEXT, 0.6],
      [sign.REPLACES_TEXT, 0.4],
    ];
  if (/removed|blank/.test(kind))
    return [
      [sign.FILTER, 0.5],
      [/\b(?:del|delete|pop|unset|omit|except|without|compact)\b/, 0.5],
    ];
  if (/key_added|retyped/.test(kind)) return [[/\b(?:setdefault|defaults?|merge|update|assign|coerce)\b|\?\?=|\|\|=/, 0.6]];
  if (kind === "resplit") return [[sign.JOINS_TEXT, 0.6]];
  return [];
}

const SETS_INPUT =
  /(?:\.|->|\[["':])(?:input|arguments|args)\b["'\]]*(?:\[[^\]]+\]|\.[\w ]+)? ?(?:=[^=>]|\|\|=|\?\?=)|(?:\.\.\.|\*\*).*\binput["']?: |\binput\b["'\])]*\.(?:pop|delete|remove|put|add property|setdefault|update)\b/;

const SENDS_COPY: EditPattern = {
  does: "adds to a copy of the newest message",
  acts: [
    [sign.APPENDS, 0.45],
    [sign.COPIES, 0.4],
    [SETS_CONTENT, 0.4],
    [/ \+ /, 0.25],
  ],
  setting: [
    [NEWEST, 0.45],
    [
      /\b(?:remind\w*|nudge|hint|ephemeral|transient|context|inject\w*|augment\w*|outgoing|outbound|view|wire|copy|clone|dup)\b/,
      0.4,
    ],
    [/\bcontent\b/, 0.2],
    [sign.HISTORY, 0.2],
  ],
  against: [[/\bassistant\b|\btool (?:result|use)\b/, 0.6]],
};

const STRIPS_REMINDER: EditPattern = {
  does: "takes blocks or text out of earlier messages",
  acts: [
    [sign.FILTER, 0.6],
    [sign.REPLACES_TEXT, 0.45],
    [/\b(?:discard|remove|delete|pop|strip)\b/, 0.45],
  ],
  setting: [
    [/\b(?:remind\w*|nudge|hint|ephemeral|transient|temporary|volatile|injected)\b/, 0.7],
    [/\b(?:content|blocks|parts)\b/, 0.2],
  ],
  against: [
    [/\btool (?:result|use)\b|\bthinking\b/, 0.6],
    [sign.JOINS_TEXT, 0.5],
  ],
};

const INSERTS: EditPattern = {
  does: "inserts into a list of messages",
  acts: [
    [/\b(?:insert\w*|splice|unshift|prepend|add first|array unshift)\b|\badd\(\d/, 0.8],
    [sign.APPENDS, 0.25],
    [SETS_CONTENT, 0.35],
    [sign.SLICE, 0.3],
  ],
  setting: [
    [sign.HISTORY, 0.5],
    [sign.ROLE, 0.3],
    [/\b(?:pin\w*|inject\w*)\b/, 0.3],
  ],
};

const DROPS_MEDIA: EditPattern = {
  does: "changes or removes images or documents",
  acts: [
    [sign.REMOVE, 0.4],
    [sign.testsType("image|document"), 0.6],
    [sign.FILTER, 0.4],
    [/["':]image\b|["':]document\b/, 0.3],
    [/\b(?:resize|thumb\w*|compress\w*|downscale|re ?encode|presign\w*|signed url)\b/, 0.5],
    [SETS_CONTENT, 0.3],
  ],
  setting: [
    [sign.MEDIA, 0.6],
    [IS_OLD, 0.35],
    [NEWEST, 0.3],
    [sign.HISTORY, 0.2],
  ],
  against: [[/\bmedia type\b/, 0.5]],
};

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
    [new RegExp(`(?=.*${BLOCKS.source}).*(?:${sign.THINKING.source})`), 0.6],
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
const KEEPS_LISTED_TYPES: EditPattern = {
  does: "keeps only the types of block that it lists",
  topic: sign.CONVERTS_MESSAGES,
  acts: [
    [/^(?!.*\btype\b["']? ?(?::|=>|=) ?["'])(?=.*(?:["':[(| ]text\b["']?[,|: )\]])).*\btool use\b/, 0.75],
    [
      /^(?:case |when )?["':.]?tool use["']? ?(?::|=>|->|,|$)|^(?:case |when )["':.]?text\b|^["']?text["']? ?(?::|=>) ?[[(]|^["']text["'],$/,
      0.6,
    ],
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

const LISTS_THINKING = /^(?:case |when )?["':.]?thinking\b|["':]thinking["']?,.*\btool use\b/;
const LISTS_REDACTED = /\bredacted thinking\b/;

const TOUCHES_SIGNATURE: EditPattern = {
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

const CHOOSES_MODEL: EditPattern = {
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

const TOOLS = /\b(?:tools?|toolbox|toolset|skills?|kit|registry|capabilit\w+|specs|manifest|definitions|schemas)\b/;

const CHOOSES_TOOLS: EditPattern = {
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
function buildsSchema(path: string | null): EditPattern {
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

const PROMPT = /\b(?:system|prompt|instructions?|persona|brief\w*|preamble)\b/;

function rendersValue(kind: string, setting: WeightedSigns): EditPattern {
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
    topic: PROMPT,
    writesText: true,
    acts: [...(byKind[kind] ?? []), ...fills],
    setting,
  };
}

const HOISTS_SYSTEM: EditPattern = {
  does: "picks out system-role messages",
  acts: [[sign.testsType("system"), 0.8]],
  setting: [
    [sign.ROLE, 0.6],
    [sign.HISTORY, 0.4],
  ],
};

/** A migration check is about one field of the request, and its path names the field: `tool_choice`, `thinking.type`. */
function setsField(path: string | null): EditPattern[] {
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

export function listEditPatterns({ cause, kind, path }: SoughtEdit): EditPattern[] {
  const textActs = listTextActs(kind);
  const isValue = /^(?:date|clock|id|counter)$/.test(kind);
  const rewritesText = (does: string, subject: WeightedSigns): EditPattern[] => [
    rewrites(does, subject, textActs),
    ...(isValue ? [rendersValue(kind, subject)] : []),
  ];
  switch (cause) {
    case "system_changed":
      return [kind === "hoisted" ? HOISTS_SYSTEM : rendersValue(kind, [[PROMPT, 0.8]])];
    case "tools_changed":
      return /edited|shuffled|secret/.test(kind) ? [buildsSchema(path)] : [CHOOSES_TOOLS];
    case "first_message_changed":
      return [
        rewrites("rewrites the first message", IN_FIRST, [
          ...textActs,
          [/\[0\]\S* ?=[^=]|\b(?:replace|set|unshift|insert)\(0?/, 0.6],
        ]),
        rendersValue(kind, IN_FIRST),
      ];
    case "tool_result_changed":
      return kind === "not_stored" ? [SENDS_COPY] : rewritesText("rewrites a tool result", IN_RESULTS);
    case "tool_input_changed":
      return [rewrites("rewrites a tool call's input", IN_INPUTS, [...textActs, [SETS_INPUT, 0.7]])];
    case "message_edited":
      return rewritesText("rewrites a message", IN_MESSAGES);
    case "reply_reshaped":
      return [
        ...rewritesText("rebuilds a reply", IN_REPLIES),
        ...(/thinking|blank|removed/.test(kind) ? [KEEPS_LISTED_TYPES] : []),
      ];
    case "media_changed":
      return [DROPS_MEDIA];
    case "reminder_removed":
      return [SENDS_COPY, STRIPS_REMINDER];
    case "content_inserted":
      return [INSERTS];
    case "history_truncated":
    case "turns_removed":
      return kind === "tool_calls_pruned" ? [PRUNES_CALLS, CUTS_HISTORY] : [CUTS_HISTORY, DROPS_MESSAGES];
    case "history_summarised":
      return [SUMMARISES];
    case "thinking_stripped":
    case "thinking_gap":
    case "thinking_restored":
      return [
        FILTERS_THINKING,
        { ...KEEPS_LISTED_TYPES, ruledOutBy: kind === "redacted_left_out" ? LISTS_REDACTED : LISTS_THINKING },
      ];
    case "signature_damaged":
    case "thinking_text_edited":
      return [TOUCHES_SIGNATURE];
    case "model_switch":
      return [CHOOSES_MODEL];
    default:
      return setsField(path);
  }
}
