import { findClues } from "@/lib/log/gaps";
import { mayBeClaude } from "@/lib/model/api-route";
import type { LostCall } from "./gap-list";

/**
 * Tells noise from a lost call. Whatever a reader skips counts as a lost call unless a rule here shows that it is none:
 * `{'level': 'info'}` is a whole log line, while `{"timestamp":"2026-10` may be all that is left of the call that broke.
 */

const WORD_OF_CALL = /\b(?:messages|role|content|request|response|stop_reason|signature|usage)\\?["']\s*:/i;
const THINKING_BLOCK =
  /"(?:thinking|redacted_thinking)\\?"\s*,\s*\\?"(?:thinking|signature|data)\\?"\s*:|"reasoningContent\\?"\s*:/;
/** In JSON, in JSON that a string or a CSV cell quotes, or in a Python dict. */
const KEY_OF_CALL = /"(?:messages|role|stop_reason)\\*"+\s*:|'messages':\s*\[\s*\{/;
const OPENS_OBJECT = /\{\s*\\*["']/;
const MODEL = /"model(?:Id)?\\?"\s*:\s*\\?"([^"\\]{1,200})/;
const ROLE = /"role\\?"\s*:/;

export const skippedRecord = (recordText: string): LostCall => ({ reason: "record_skipped", clues: findClues(recordText) });

function balanceOf(text: string): number {
  return text.split("{").length - text.split("}").length;
}

/** For a line that starts a record and is not JSON. */
export function isWholeLogLine(line: string): boolean {
  const isClosed = balanceOf(line) === 0 && (line.trimEnd().endsWith("}") || !OPENS_OBJECT.test(line));
  return isClosed && !WORD_OF_CALL.test(line) && !isGarbled(line);
}

/** A crash leaves runs of NUL in a file. Colour codes, which loggers write, are no damage. */
function isGarbled(line: string): boolean {
  // biome-ignore lint/suspicious/noControlCharactersInRegex: these are the characters to find
  return /[\0-\x06\x0e-\x1a]/.test(line);
}

/**
 * For a line that does not start a record: it has a call's keys, the start or the end of a JSON record, or bytes that are no text.
 * `amongPrefixed` says that earlier records of the file stood behind a logger's prefix. Any unclosed object may then be another.
 */
export function isPartOfRecord(line: string, amongPrefixed: boolean): boolean {
  const startsLikeCall = amongPrefixed || WORD_OF_CALL.test(line) || MODEL.test(line);
  const opensRecord = startsLikeCall && balanceOf(line) > 0;
  const closesRecord = /["\d\]el}]\}\s*$/.test(line) && balanceOf(line) < 0;
  return KEY_OF_CALL.test(line) || opensRecord || closesRecord || isGarbled(line);
}

/** For valid JSON that no format can read as a request. A call to another vendor is no loss. */
export function looksLikeCallToClaude(recordText: string): boolean {
  const model = MODEL.exec(recordText)?.[1];
  return model === undefined ? THINKING_BLOCK.test(recordText) : mayBeClaude(model) && ROLE.test(recordText);
}

const LOG_NAME = /\.(?:jsonl|ndjson|har)(?:[.-][\w.-]*)?$/i;
const DOCUMENT_NAME =
  /\.(?:md|markdown|rst|adoc|pdf|docx?|png|jpe?g|gif|webp|svg|ico|mp4|mov|[cm]?[jt]sx?|pyc?|sh)$|(?:^|[\\/])(?:readme|license)[^\\/]*$/i;

/** Such a file is a log by its name, so text in it that is no record at all is a damaged log. */
export const isNamedAsLog = (fileName: string): boolean => LOG_NAME.test(fileName);

/** A README, a screenshot or a script. Unless it gives a request after all, nothing in it is a lost call. */
export const isNamedAsDocument = (fileName: string): boolean => DOCUMENT_NAME.test(fileName) && !isNamedAsLog(fileName);
