import { isObject } from "@/lib/base/json";
import { removeStackFrames, splitIntoPassages } from "./error-passages";

/**
 * Classifies the API's error messages and explains them to the user.
 *
 * The message is rarely alone. A gateway wraps it in JSON inside JSON, an SDK in an exception, and a person pastes it with a
 * stack trace or the whole request, any of which can contain the same words. So the message is first dug out, and only then
 * matched against `PATTERNS`. An unrecognised error is never assumed to be harmless: see `isUnrelated`.
 */

export type ApiErrorKind =
  | "prefix_mismatch"
  | "signature_invalid"
  | "thinking_modified"
  | "signature_missing"
  | "thinking_text_missing"
  | "thinking_expected"
  | "thinking_refused"
  | "thinking_setting"
  | "message_shape"
  | "summary_modified"
  | "block_binding_refused"
  | "data_retention"
  | "other";

export interface ErrorExplanation {
  kind: ApiErrorKind;
  /** The API's message, without what a gateway or an SDK wrapped around it. */
  message: string;
  /** The block that the message names, such as "messages.1.content.0". The API counts consecutive messages of one role as one. */
  path: string | null;
  /** For a prefix mismatch, the API's closing sentence on what changed, verbatim. */
  hint: string | null;
  /**
   * True only if the error is certainly not about the history or thinking, such as a low credit balance or a prompt that is too
   * long.
   */
  unrelated: boolean;
  /** `title`, `meaning` and `remedy` are fixed sentences, and never quote the log. */
  title: string;
  meaning: string;
  remedy: string;
}

/** The stand-in message for a 400 about thinking whose real text the log lacks. It is stored as content, so never reword it. */
export const THINKING_REFUSED = "a 400 over thinking, whose words are not logged";

type Meaning = Pick<ErrorExplanation, "title" | "meaning" | "remedy">;

const MEANINGS: Record<ApiErrorKind, Meaning> = {
  prefix_mismatch: {
    title: "Something before a thinking block was changed",
    meaning:
      "A thinking block is valid only while the system prompt, the tools and every earlier message stay as they were when it was produced. The error names the first block that failed. The edit itself is somewhere before that block.",
    remedy:
      'Sending the same body again fails the same way. Compare this request with the one that produced the block to find the edit. Meanwhile, remove the failing blocks, or set thinking.block_binding.prefix_mismatch_behavior to "drop_block" with the thinking-binding-controls-2026-08-01 beta header.',
  },
  thinking_refused: {
    title: "The API refused the thinking that was sent back",
    meaning: "The client then sent the request again without its thinking. The log does not have the API's error message.",
    remedy: "Log the same run with `prefixscope record`, which keeps the error and the requests as they were sent.",
  },
  signature_invalid: {
    title: "A thinking block's signature is damaged",
    meaning:
      "The API could not read the signature at all: it was truncated, joined to another, scrubbed or made up. The API did not get as far as comparing the history.",
    remedy:
      'Replay signatures byte for byte: keep signature_delta events and exempt signatures from secret scrubbing. "drop_block" does not help; remove the damaged block and those after it.',
  },
  thinking_modified: {
    title: "The latest reply's thinking blocks were modified",
    meaning:
      "The thinking blocks of the latest assistant message differ from the reply: one was edited, moved, merged or left out.",
    remedy: 'Store each reply\'s content array and replay it as returned. "drop_block" does not help.',
  },
  signature_missing: {
    title: "A thinking block has no signature",
    meaning: "The signature field was lost between the reply and its replay, often in a stream parser or a storage schema.",
    remedy: "Keep the signature that arrives in signature_delta, also for blocks whose thinking text is empty.",
  },
  thinking_text_missing: {
    title: "A thinking block has no `thinking` key",
    meaning: "The key was lost between the reply and its replay, often in a serialiser that leaves out empty strings.",
    remedy: "Send every block with its `thinking` key, as an empty string where the reply had one.",
  },
  thinking_expected: {
    title: "Thinking blocks are not where the API expects them",
    meaning:
      "An assistant turn lacks the thinking block that it must start with, or has one where none may stand. Either the reply was stripped or reordered, or thinking was switched on or off inside a tool loop.",
    remedy: "Replay each reply's content array as returned, and switch thinking only after a tool loop has ended.",
  },
  thinking_setting: {
    title: "The API did not accept the thinking setting",
    meaning:
      "The `thinking` parameter does not work with this model, or with another parameter of the request. No edit is involved.",
    remedy:
      "Change the setting that the message names. Recent models use adaptive thinking, and the effort setting controls how much they think.",
  },
  message_shape: {
    title: "The messages have a shape that the API refuses",
    meaning:
      "A message is empty or in the wrong place, or a tool call and its result are no longer paired. This often happens when the history is trimmed or stripped.",
    remedy: "Send earlier messages as they were sent before. Each tool call needs its result in the next message.",
  },
  summary_modified: {
    title: "A signed summary was changed",
    meaning: "A `compaction` block is signed, and its content is no longer what the API returned.",
    remedy: "Send the block exactly as it came. Put anything that you want to add into a user message after it.",
  },
  block_binding_refused: {
    title: "The API did not accept block_binding",
    meaning:
      "The thinking-binding-controls-2026-08-01 beta header did not arrive, or thinking is not in a mode that takes block_binding.",
    remedy: "Send the beta header, check that no gateway removes it, and use adaptive thinking.",
  },
  data_retention: {
    title: "The model needs 30-day data retention",
    meaning: "This model is not served to an organisation or workspace with zero data retention. No edit is involved.",
    remedy:
      "Turn on 30-day retention for the workspace, ask Anthropic for an exception, or use a model that is offered without it.",
  },
  other: {
    title: "This error is not about preserved thinking",
    meaning: "The text matches none of the errors that the API gives for thinking blocks.",
    remedy: "If thinking blocks are involved, upload the request and response log instead.",
  },
};

/** The API's messages about a malformed history, which an edit such as trimming can cause. */
const MESSAGE_SHAPE_PHRASES = [
  "tool_use ids (were found without|must be unique)",
  "unexpected tool_use_id|must have a (single result|corresponding tool_)|without a corresponding \\w*tool_",
  "Expected toolResult blocks|number of toolResult blocks",
  "role .?system.? must|roles must alternate|must alternate between|(first message must use|start with a) (the )?.?user",
  "must have non-empty content|text content blocks must|field .{0,80} is (empty|blank)",
  "Tool reference .{0,200} not found",
];

/**
 * A prefix mismatch and a damaged signature both start with "Invalid signature in thinking block". Only the mismatch has more
 * sentences, so any fragment of them identifies it.
 */
const PREFIX_MISMATCH_PHRASES = [
  "bound to a different conversation",
  "Invalid signature in thinking block\\. The b",
  "Remove the block, or set thinking\\.block_binding",
  "differs from the one this block was created with",
];

/** The first match wins. Gateways remove backticks and add line breaks, so the patterns are matched against `simplifyText`. */
const PATTERNS: [ApiErrorKind, RegExp][] = [
  ["prefix_mismatch", new RegExp(PREFIX_MISMATCH_PHRASES.join("|"), "i")],
  ["thinking_refused", new RegExp(THINKING_REFUSED)],
  ["summary_modified", /compaction block.{0,40}(not match|modified)|Invalid signature in compaction block/i],
  ["thinking_modified", /thinking.{0,120}cannot be modified/i],
  ["signature_missing", /(signature|redacted_thinking\.data): (Field required|Input should be a valid string)/i],
  [
    "thinking_text_missing",
    /thinking\.thinking: (Field required|Input should be a valid string)|thinking block must contain thinking/i,
  ],
  ["signature_invalid", /Invalid (signature in thinking|data in redacted_thinking) block/i],
  ["block_binding_refused", /block_binding: Extra inputs are not permitted/i],
  ["data_retention", /data retention/i],
  [
    "thinking_expected",
    /Expected thinking or redacted_thinking|(first|final) block.{0,60} thinking|(start with|cannot contain).{0,20} thinking/i,
  ],
  // A misplaced cache marker has its own cause in `lib/causes`. Without this entry, the next two patterns would match it.
  ["other", /thinking\.cache_control/],
  ["thinking_modified", /content\.\d+\.(redacted_)?thinking\.\w+: /],
  [
    "thinking_setting",
    /(?<![\w/\\.-])thinking\.(type|enabled|disabled|adaptive|between_tools|budget_tokens|display|block_binding)\b|\bthinking: |(adaptive|when|with) thinking\b|\bthinking (is|may|cannot)\b/i,
  ],
  ["message_shape", new RegExp(MESSAGE_SHAPE_PHRASES.join("|"), "i")],
];

/** The kinds whose wording is too specific to appear by chance in a prompt or a line of code. */
const UNMISTAKABLE: ApiErrorKind[] = ["prefix_mismatch", "signature_invalid", "signature_missing", "thinking_text_missing"];

/** The API's phrases for errors that no edit can cause. */
const UNRELATED_PHRASE =
  /(prompt|input) is too long|context (window|length|limit)|too many (input )?tokens|credit balance|usage limits?|spend limit|content filtering|could not process image/i;
/** Weaker evidence: an error about the history can quote these words too, as the name of a tool or of an argument. */
const UNRELATED_WORD = /\bbilling\b|\bquota\b|api[ _-]?key/i;
/** An error starts with the parameter that it is about: "max_tokens: Field required". */
const PARAMETER = /^([a-z_]+)(?:\.[\w.]+)?: /;
const ABOUT_HISTORY = /messages|system|tool|thinking|thread|compaction|context_management/i;

const hasUnrelatedWording = (text: string): boolean => UNRELATED_PHRASE.test(text) || UNRELATED_WORD.test(text);

/** Returns false when in doubt, because calling an error unrelated can clear a log that has a break. */
function isUnrelated(message: string): boolean {
  const parameter = PARAMETER.exec(message)?.[1];
  if (parameter !== undefined && ABOUT_HISTORY.test(parameter)) return false;
  if (UNRELATED_PHRASE.test(message)) return true;
  return !ABOUT_HISTORY.test(message) && (parameter !== undefined || UNRELATED_WORD.test(message));
}

const MAX_LENGTH = 20_000;

const simplifyText = (text: string): string => text.replaceAll("`", "").replace(/(\s|\\+[nr])+/g, " ");
const classifyError = (text: string): ApiErrorKind =>
  PATTERNS.find(([, pattern]) => pattern.test(simplifyText(text)))?.[0] ?? "other";

/** Keys that the general search skips: `message` and `error` are read first, and the rest hold a stack trace or the request. */
const SKIPPED_KEY = /^(?:message|error|request|messages|system|tools)$|stack|trace/i;

/**
 * Collects the strings of a JSON value, opening JSON that is nested in strings. `message` and `error` come before other fields.
 */
function collectStrings(value: unknown, depth: number): string[] {
  if (depth > 12) return [];
  if (Array.isArray(value)) return value.flatMap((member) => collectStrings(member, depth + 1));
  if (isObject(value)) {
    const otherFields = Object.entries(value).flatMap(([key, member]) => (SKIPPED_KEY.test(key) ? [] : [member]));
    return collectStrings([value.message, value.error, ...otherFields], depth);
  }
  if (typeof value !== "string") return [];
  try {
    const isQuoted = value.startsWith('"');
    const start = isQuoted ? 0 : value.indexOf("{");
    const end = isQuoted ? value.length : value.lastIndexOf("}") + 1;
    const opened: unknown = JSON.parse(value.slice(start, end));
    // A message can quote JSON, so the words around the JSON count too.
    const around = value.slice(0, start) + value.slice(end);
    return [...collectStrings(opened, depth + 1), around];
  } catch {
    return [value];
  }
}

/** Strips a wrapping that is not JSON from a message, such as a Python dict or an exception's name. */
function unwrap(text: string): string {
  const line = text.replace(/(\s|\\+[nr])+/g, " ").replace(/\\+(["'])/g, "$1");
  const start = line.search(/messages\.\d+/);
  const message = start > 0 ? line.slice(start) : line;
  return message.replace(/["'](\s*[}\]]|,\s*["']\w+["']\s*:).*$/, "").trim();
}

/**
 * Returns what follows the standard sentences of a prefix mismatch, such as "The `system` prompt differs from the one this block
 * was created with." It stays verbatim, since the API can add new ones. Null if the message stops within a standard sentence.
 */
function findClosingSentence(message: string): string | null {
  const standardPart = /^.*(?:anthropic-beta`? header|drop_block[`"']*|different conversation)\.?/i.exec(message)?.[0];
  const rest = standardPart ? message.slice(standardPart.length).trim() : "";
  const stopsInStandardPart = ["Remove the block", "That setting requires"].some(
    (start) => rest.startsWith(start) || start.startsWith(rest.replace(/[.…]+$/, "")),
  );
  return stopsInStandardPart ? null : rest;
}

function explain(text: string): ErrorExplanation {
  const candidates = collectStrings(text.slice(0, MAX_LENGTH).trim(), 0).map(removeStackFrames);
  // The API's own message is the first candidate. The text around it is used only if that message is not recognised.
  const known = candidates.find((candidate) => classifyError(candidate) !== "other" || hasUnrelatedWording(candidate));
  const kind = known === undefined ? "other" : classifyError(known);
  const rawMessage = known ?? candidates[0] ?? "";
  const message = kind === "other" ? rawMessage.slice(0, 2000) : unwrap(rawMessage);
  return {
    kind,
    message,
    path: kind === "other" ? null : (/^messages\.\d+\.content\.\d+/.exec(message)?.[0] ?? null),
    hint: kind === "prefix_mismatch" ? findClosingSentence(message) : null,
    unrelated: kind === "other" && isUnrelated(message),
    ...MEANINGS[kind],
  };
}

/** Finds an API error inside other text, such as a traceback or a request. If there are several, the last one wins. */
export function findApiError(text: string): ErrorExplanation | null {
  const passages = splitIntoPassages(text).map((passage) => ({ ...passage, kind: classifyError(passage.text) }));
  const found =
    passages.findLast(({ kind, text }) => kind !== "other" && /^messages\.\d/.test(text)) ??
    passages.findLast(({ kind, startsMessage, text }) => startsMessage && (kind !== "other" || hasUnrelatedWording(text))) ??
    passages.findLast(({ kind }) => UNMISTAKABLE.includes(kind));
  return found ? explain(found.text) : null;
}

/** Explains an error body, however a gateway wrapped it. */
export function explainApiError(text: string): ErrorExplanation {
  return (text.length > MAX_LENGTH ? findApiError(text) : null) ?? explain(text);
}
