/**
 * Control codes, lone surrogates and text-direction marks, with which a hostile log could command or garble a terminal. Line
 * breaks and tabs are not included, since JSON uses them for layout.
 */
const UNSAFE_CHARACTER = /(?![\n\t\r])[\p{Cc}\p{Cs}\p{Bidi_Control}]/gu;

/**
 * What GitHub's runner takes for a workflow command: `##[` anywhere in a line, and `::name::` at its start. Each pattern matches
 * one character of the marker. The runner compares by locale, which may skip invisible characters.
 */
const OLD_WORKFLOW_COMMAND = /#(?=\p{DI}*#\p{DI}*\[)/gu;
const WORKFLOW_COMMAND = /^([\s\p{DI}]*):(?=\p{DI}*:.*::)/su;

const toUnicodeEscape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;

/**
 * Makes JSON safe to print without changing its value: the unsafe characters can occur only inside strings, where an escape
 * means the same.
 */
export function toSafeJson(jsonText: string): string {
  return jsonText.replace(UNSAFE_CHARACTER, toUnicodeEscape).replace(OLD_WORKFLOW_COMMAND, toUnicodeEscape);
}

/** Makes text from a log safe to print on one line. A line feed, for example, becomes `\u000a`. */
export function toSafeLine(text: string): string {
  return toSafeJson(text)
    .replace(/[\n\t\r]/g, toUnicodeEscape)
    .replace(WORKFLOW_COMMAND, "$1\\u003a");
}

export function warn(message: string): void {
  console.error(`prefixscope: ${toSafeLine(message)}`);
}

const printedWarnings = new Set<string>();

/** Prints each distinct message only once, for a long-running command that meets the same fault again and again. */
export function warnOnce(message: string): void {
  if (!printedWarnings.has(message)) warn(message);
  printedWarnings.add(message);
}

/** Formats an indented line with a label in the margin, as in `  fix     Keep the system prompt fixed.` */
export const formatLabelledLine = (name: string, value: string): string => `  ${name.padEnd(8)}${value}`;

/** Returns `agent.jsonl:12`, or the file alone if the line is unknown. */
export const formatFileAndLine = (file: string, line: number | null): string => (line === null ? file : `${file}:${line}`);

/** Joins lists of lines into paragraphs that are safe to print. Empty paragraphs are left out. */
export function joinParagraphs(paragraphs: string[][]): string {
  return paragraphs
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.map(toSafeLine).join("\n"))
    .join("\n\n");
}
