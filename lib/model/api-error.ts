import { isObject } from "@/lib/base/json";
import { passagesOf, withoutStackFrames } from "./error-passages";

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
  /** The API's message, freed of gateway wrappings. */
  message: string;
  /** The block that it names, as the API counts. */
  path: string | null;
  /** The closing sentence on what changed, as it came. */
  hint: string | null;
  /** It is surely about something else than the history and its thinking, such as credit or the length of the prompt. */
  unrelated: boolean;
  /** These three hold no text from the log. */
  title: string;
  meaning: string;
  remedy: string;
}

/** Stands for the words of a 400 of which a log shows only that it was over thinking. */
export const THINKING_REFUSED = "a 400 over thinking, whose words are not logged";

type Meaning = Pick<ErrorExplanation, "title" | "meaning" | "remedy">;

const MEANINGS: Record<ApiErrorKind, Meaning> = {
  prefix_mismatch: {
    title: "Something before a thinking block was changed",
    meaning:
      "A thinking block holds only while the system prompt, the tools and every earlier message stay as they were when it was produced. The path names the first block that failed, not the edit, which lies before it.",
    remedy:
      'Sending the same body again fails the same way. Compare this request with the one that produced the block to find the edit. Meanwhile, remove the failing blocks, or set thinking.block_binding.prefix_mismatch_behavior to "drop_block" with the thinking-binding-controls-2026-08-01 beta header.',
  },
  thinking_refused: {
    title: "The API refused the thinking that was sent back",
    meaning: "The client then sent the request again without its thinking. The log does not have the API's words.",
    remedy: "Log the same run with `prefixscope record`, which has the error and shows the requests as they were sent.",
  },
  signature_invalid: {
    title: "A thinking block's signature is damaged",
    meaning:
      "The API could not read the signature at all: it was cut, joined, scrubbed or made up. The history was not compared.",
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
    meaning: "The `thinking` parameter does not suit this model, or another parameter beside it. No edit is involved.",
    remedy: "Change the setting that the message names. Recent models take adaptive thinking, and effort sets how much.",
  },
  message_shape: {
    title: "The messages have a shape that the API refuses",
    meaning:
      "A message is empty or in the wrong place, or a tool call and its result no longer go together. Trimming or stripping the history often leaves that behind.",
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

/** What an edit can leave behind. */
const SHAPES = [
  "tool_use ids (were found without|must be unique)",
  "unexpected tool_use_id|must have a (single result|corresponding tool_)|without a corresponding \\w*tool_",
  "Expected toolResult blocks|number of toolResult blocks",
  "role .?system.? must|roles must alternate|must alternate between|(first message must use|start with a) (the )?.?user",
  "must have non-empty content|text content blocks must|field .{0,80} is (empty|blank)",
  "Tool reference .{0,200} not found",
];

/** Only the error about an edit goes on after "block", so any piece of what follows tells it from a damaged signature. */
const BOUND = [
  "bound to a different conversation",
  "Invalid signature in thinking block\\. The b",
  "Remove the block, or set thinking\\.block_binding",
  "differs from the one this block was created with",
];

/** First match wins. They are tried on text without backticks and line breaks, which gateways remove and add. */
const PATTERNS: [ApiErrorKind, RegExp][] = [
  ["prefix_mismatch", new RegExp(BOUND.join("|"), "i")],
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
  // A misplaced cache marker, which a migration check explains. The next two patterns would claim it.
  ["other", /thinking\.cache_control/],
  ["thinking_modified", /content\.\d+\.(redacted_)?thinking\.\w+: /],
  [
    "thinking_setting",
    /(?<![\w/\\.-])thinking\.(type|enabled|disabled|adaptive|between_tools|budget_tokens|display|block_binding)\b|\bthinking: |(adaptive|when|with) thinking\b|\bthinking (is|may|cannot)\b/i,
  ],
  ["message_shape", new RegExp(SHAPES.join("|"), "i")],
];

/** Kinds whose words no prompt or line of code has by chance. */
const UNMISTAKABLE: ApiErrorKind[] = ["prefix_mismatch", "signature_invalid", "signature_missing", "thinking_text_missing"];

/** The API's phrases for what no edit can cause. */
const UNRELATED_PHRASE =
  /(prompt|input) is too long|context (window|length|limit)|too many (input )?tokens|credit balance|usage limits?|spend limit|content filtering|could not process image/i;
/** An error about the history can quote these too, as the name of a tool or of its argument. */
const UNRELATED_WORD = /\bbilling\b|\bquota\b|api[ _-]?key/i;
/** An error starts with the parameter that it is about: "max_tokens: Field required". */
const PARAMETER = /^([a-z_]+)(?:\.[\w.]+)?: /;
const OF_HISTORY = /messages|system|tool|thinking|thread|compaction|context_management/i;

const mentionsUnrelated = (text: string): boolean => UNRELATED_PHRASE.test(text) || UNRELATED_WORD.test(text);

/** Where it is unclear whether an error is about the history, it is taken to be. */
function isUnrelated(message: string): boolean {
  const parameter = PARAMETER.exec(message)?.[1];
  if (parameter !== undefined && OF_HISTORY.test(parameter)) return false;
  if (UNRELATED_PHRASE.test(message)) return true;
  return !OF_HISTORY.test(message) && (parameter !== undefined || UNRELATED_WORD.test(message));
}

const MAX_LENGTH = 20_000;

const plain = (text: string): string => text.replaceAll("`", "").replace(/(\s|\\+[nr])+/g, " ");
const kindOf = (text: string): ApiErrorKind => PATTERNS.find(([, pattern]) => pattern.test(plain(text)))?.[0] ?? "other";

/** Members that are read first, or that hold a stack trace or a copy of the request, which can say anything. */
const NO_MESSAGE = /^(?:message|error|request|messages|system|tools)$|stack|trace/i;

/** The strings of a JSON value, with JSON inside strings opened. A `message` comes before its neighbours. */
function stringsIn(value: unknown, depth: number): string[] {
  if (depth > 12) return [];
  if (Array.isArray(value)) return value.flatMap((member) => stringsIn(member, depth + 1));
  if (isObject(value))
    return stringsIn(
      [value.message, value.error, ...Object.entries(value).flatMap(([key, member]) => (NO_MESSAGE.test(key) ? [] : [member]))],
      depth,
    );
  if (typeof value !== "string") return [];
  try {
    const [start, end] = value.startsWith('"') ? [0, value.length] : [value.indexOf("{"), value.lastIndexOf("}") + 1];
    const opened: unknown = JSON.parse(value.slice(start, end));
    // A message can quote JSON, so the words around the JSON count too.
    const around = value.slice(0, start) + value.slice(end);
    return [...stringsIn(opened, depth + 1), around];
  } catch {
    return [value];
  }
}

/** Frees the message of a wrapping that is not JSON, such as a Python dict or an exception's name. */
function unwrap(text: string): string {
  const line = text.replace(/(\s|\\+[nr])+/g, " ").replace(/\\+(["'])/g, "$1");
  const start = line.search(/messages\.\d+/);
  const message = start > 0 ? line.slice(start) : line;
  return message.replace(/["'](\s*[}\]]|,\s*["']\w+["']\s*:).*$/, "").trim();
}

/** What follows the fixed sentences of the 400. The API's list of closing sentences is open, so it stays as it came. */
function closingSentence(message: string): string | null {
  const fixed = /^.*(?:anthropic-beta`? header|drop_block[`"']*|different conversation)\.?/i.exec(message)?.[0];
  const rest = fixed ? message.slice(fixed.length).trim() : "";
  const isCutFixed = ["Remove the block", "That setting requires"].some(
    (start) => rest.startsWith(start) || start.startsWith(rest.replace(/[.…]+$/, "")),
  );
  return isCutFixed ? null : rest;
}

function explain(text: string): ErrorExplanation {
  const candidates = stringsIn(text.slice(0, MAX_LENGTH).trim(), 0).map(withoutStackFrames);
  // The API's own message comes first. What wraps it is searched only where that message says nothing known.
  const known = candidates.find((candidate) => kindOf(candidate) !== "other" || mentionsUnrelated(candidate));
  const kind = known === undefined ? "other" : kindOf(known);
  const said = known ?? candidates[0] ?? "";
  const message = kind === "other" ? said.slice(0, 2000) : unwrap(said);
  return {
    kind,
    message,
    path: kind === "other" ? null : (/^messages\.\d+\.content\.\d+/.exec(message)?.[0] ?? null),
    hint: kind === "prefix_mismatch" ? closingSentence(message) : null,
    unrelated: kind === "other" && isUnrelated(message),
    ...MEANINGS[kind],
  };
}

/** Finds an error amid other text, such as a traceback or its request. Of several, the last one counts. */
export function findApiError(text: string): ErrorExplanation | null {
  const passages = passagesOf(text).map((passage) => ({ ...passage, kind: kindOf(passage.text) }));
  const found =
    passages.findLast(({ kind, text }) => kind !== "other" && /^messages\.\d/.test(text)) ??
    passages.findLast(({ kind, announced, text }) => announced && (kind !== "other" || mentionsUnrelated(text))) ??
    passages.findLast(({ kind }) => UNMISTAKABLE.includes(kind));
  return found ? explain(found.text) : null;
}

/** Reads an error body, in whatever a gateway wrapped it. */
export function explainApiError(text: string): ErrorExplanation {
  return (text.length > MAX_LENGTH ? findApiError(text) : null) ?? explain(text);
}
