import { findClues } from "@/lib/log/gaps";
import { mayBeClaude } from "@/lib/model/api-route";
import type { LostCall } from "./gap-list";

/**
 * Decides whether a skipped line was noise or a lost call. Anything that a reader skips counts as a lost call, unless a rule
 * here shows otherwise. `{'level': 'info'}` is a complete log line and is noise, while `{"timestamp":"2026-10` may be all that
 * is left of the call that broke.
 */

const WORD_OF_CALL = /\b(?:messages|role|content|request|response|stop_reason|signature|usage)\\?["']\s*:/i;
const THINKING_BLOCK =
  /"(?:thinking|redacted_thinking)\\?"\s*,\s*\\?"(?:thinking|signature|data)\\?"\s*:|"reasoningContent\\?"\s*:/;
/** A key that only a call has, as it is written in JSON, in JSON quoted by a string or a CSV cell, or in a Python dict. */
const KEY_OF_CALL = /"(?:messages|role|stop_reason)\\*"+\s*:|'messages':\s*\[\s*\{/;
const OPENS_OBJECT = /\{\s*\\*["']/;
const MODEL = /"model(?:Id)?\\?"\s*:\s*\\?"([^"\\]{1,200})/;
const ROLE = /"role\\?"\s*:/;

export const describeSkippedRecord = (recordText: string): LostCall => ({
  reason: "record_skipped",
  clues: findClues(recordText),
});

/** The first model that a record's text names, even if the text is cut off. */
export const findModelInText = (recordText: string): string | null => MODEL.exec(recordText)?.[1] ?? null;

function countUnclosedBraces(text: string): number {
  return text.split("{").length - text.split("}").length;
}

/**
 * For a line that starts like a record but is not JSON: whether it is a complete, harmless log line rather than a damaged call.
 */
export function isWholeLogLine(line: string): boolean {
  const isClosed = countUnclosedBraces(line) === 0 && (line.trimEnd().endsWith("}") || !OPENS_OBJECT.test(line));
  return isClosed && !WORD_OF_CALL.test(line) && !isGarbled(line);
}

/** A crash leaves runs of NUL bytes in a file. The escape character is allowed, because loggers write colour codes. */
function isGarbled(line: string): boolean {
  // biome-ignore lint/suspicious/noControlCharactersInRegex: these are the characters to find
  return /[\0-\x06\x0e-\x1a]/.test(line);
}

/**
 * For a line that does not start like a record: whether it is a fragment of one. A fragment has a call's keys, unbalanced braces
 * or control characters. `amongPrefixed` means that earlier records of the file came after a logger's prefix, in which case any
 * unclosed object may be another such record.
 */
export function isPartOfRecord(line: string, amongPrefixed: boolean): boolean {
  const startsLikeCall = amongPrefixed || WORD_OF_CALL.test(line) || MODEL.test(line);
  const opensRecord = startsLikeCall && countUnclosedBraces(line) > 0;
  const closesRecord = /["\d\]el}]\}\s*$/.test(line) && countUnclosedBraces(line) < 0;
  return KEY_OF_CALL.test(line) || opensRecord || closesRecord || isGarbled(line);
}

/**
 * For valid JSON that no format recognises: whether it seems to be a call to Claude. Skipping another vendor's call loses
 * nothing.
 */
export function looksLikeCallToClaude(recordText: string): boolean {
  const model = MODEL.exec(recordText)?.[1];
  return model === undefined ? THINKING_BLOCK.test(recordText) : mayBeClaude(model) && ROLE.test(recordText);
}

const LOG_NAME = /\.(?:jsonl|ndjson|har)(?:[.-][\w.-]*)?$/i;
const DOCUMENT_NAME =
  /\.(?:md|markdown|rst|adoc|pdf|docx?|png|jpe?g|gif|webp|svg|ico|mp4|mov|[cm]?[jt]sx?|pyc?|sh)$|(?:^|[\\/])(?:readme|license)[^\\/]*$/i;

/** Whether the file's name says that it is a log. If such a file has text but no records, it is a damaged log. */
export const isNamedAsLog = (fileName: string): boolean => LOG_NAME.test(fileName);

/**
 * Whether the name is that of a README, a screenshot or a script. Unless such a file gives a request, nothing in it is a lost
 * call.
 */
export const isNamedAsDocument = (fileName: string): boolean => DOCUMENT_NAME.test(fileName) && !isNamedAsLog(fileName);
