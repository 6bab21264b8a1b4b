import type { EditPattern } from "./edit-pattern";
import * as sign from "./signs";

/** Code that takes messages or blocks out of the history, or puts some in. */

export const CUTS_HISTORY: EditPattern = {
  does: "cuts the history",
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

export const DROPS_MESSAGES: EditPattern = {
  does: "leaves some messages out",
  topic: sign.MANAGES_HISTORY,
  acts: [[sign.FILTER, 0.55]],
  setting: [
    [sign.HISTORY, 0.4],
    [sign.IS_OLD, 0.3],
    [sign.SHRINKING_NAME, 0.3],
    [sign.ROLE, 0.15],
  ],
  against: [[/["':]text\b|\btool use\b/, 0.6]],
};

export const PRUNES_CALLS: EditPattern = {
  does: "leaves out tool calls or their results",
  topic: sign.MANAGES_HISTORY,
  acts: [
    [sign.FILTER, 0.7],
    [sign.REMOVE, 0.6],
  ],
  setting: [
    [sign.TOOL_RESULT, 0.5],
    [sign.TOOL_CALL, 0.3],
    [sign.IS_OLD, 0.4],
    [sign.SHRINKING_NAME, 0.3],
    [sign.HISTORY, 0.2],
  ],
};

export const SUMMARISES: EditPattern = {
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

export const SENDS_COPY: EditPattern = {
  does: "adds to a copy of the newest message",
  acts: [
    [sign.APPENDS, 0.45],
    [sign.COPIES, 0.4],
    [sign.SETS_CONTENT, 0.4],
    [/ \+ /, 0.25],
  ],
  setting: [
    [sign.NEWEST, 0.45],
    [
      /\b(?:remind\w*|nudge|hint|ephemeral|transient|context|inject\w*|augment\w*|outgoing|outbound|view|wire|copy|clone|dup)\b/,
      0.4,
    ],
    [/\bcontent\b/, 0.2],
    [sign.HISTORY, 0.2],
  ],
  against: [[/\bassistant\b|\btool (?:result|use)\b/, 0.6]],
};

export const STRIPS_REMINDER: EditPattern = {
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

export const INSERTS: EditPattern = {
  does: "inserts into a list of messages",
  acts: [
    [/\b(?:insert\w*|splice|unshift|prepend|add first|array unshift)\b|\badd\(\d/, 0.8],
    [sign.APPENDS, 0.25],
    [sign.SETS_CONTENT, 0.35],
    [sign.SLICE, 0.3],
  ],
  setting: [
    [sign.HISTORY, 0.5],
    [sign.ROLE, 0.3],
    [/\b(?:pin\w*|inject\w*)\b/, 0.3],
  ],
};

export const DROPS_MEDIA: EditPattern = {
  does: "changes or removes images or documents",
  acts: [
    [sign.REMOVE, 0.4],
    [sign.testsType("image|document"), 0.6],
    [sign.FILTER, 0.4],
    [/["':]image\b|["':]document\b/, 0.3],
    [/\b(?:resize|thumb\w*|compress\w*|downscale|re ?encode|presign\w*|signed url)\b/, 0.5],
    [sign.SETS_CONTENT, 0.3],
  ],
  setting: [
    [sign.MEDIA, 0.6],
    [sign.IS_OLD, 0.35],
    [sign.NEWEST, 0.3],
    [sign.HISTORY, 0.2],
  ],
  against: [[/\bmedia type\b/, 0.5]],
};
