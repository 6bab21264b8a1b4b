/** Splits a long text, such as a traceback or a request with its error, so that each error message is a passage of its own. */

export interface Passage {
  text: string;
  /** The passage starts like an error message. Other passages are code, stack frames and prompts, which can say anything. */
  startsMessage: boolean;
}

/** An error comes before or after the megabytes of its request, so only this much of each end of a text is searched. */
const END_LENGTH = 200_000;
const MAX_PASSAGE_LENGTH = 2000;

const MESSAGE_START = /messages\.\d{1,6}[\w.]{0,80}: |\bmessage\\{0,7}["']?\s?[:=]\s?\\{0,7}["']|(?:Error|Exception)\b|\b400\b/;
/**
 * A message ends at the quote that closes its field, a blank line, a stack frame, or a line that opens a value or has a label.
 */
const MESSAGE_END =
  /\\{0,7}["']\s?[}\]]|\\{0,7}["'],\s{0,40}\\{0,7}["']?\w{1,40}\\{0,7}["']?\s?:|\n\s{0,40}(?:\n|at .{0,300}:\d|File "|[{[]|\w[\w ]{0,30}: )/;

const BOUNDARY = new RegExp(`(?=${MESSAGE_START.source}|${MESSAGE_END.source})`);
const STARTS_MESSAGE = new RegExp(`^(?:${MESSAGE_START.source})`);

export function keepBothEnds(text: string): string {
  return text.length > 2 * END_LENGTH ? `${text.slice(0, END_LENGTH)}\n\n${text.slice(-END_LENGTH)}` : text;
}

/** A JavaScript or JVM stack frame, such as "at send (/app/thinking.ts:8:1)". The line break before it may be escaped or lost. */
const FRAME = /(?:\s|\\+n)at (?:async |new )?(?:[\w$.<>[\] ]{1,200} ?\([^()\n]{1,300}:\d+\)|[^\s()"']{1,300}:\d+)/g;
/** A Python stack frame, with the line of code that is printed under it. */
const PYTHON_FRAME = /File \\*"[^"\n]{1,300}", line \d+(?:, in [\w<>.]+)?(?:(?:\r?\n|\\+n) {4}(?:[^\n\\]|\\(?!n)){0,500})*/g;

/** Removes stack frames, whose file names and code can contain the same words as the API's errors. */
export function removeStackFrames(text: string): string {
  return text.replace(FRAME, "").replace(PYTHON_FRAME, "");
}

export function splitIntoPassages(text: string): Passage[] {
  return removeStackFrames(keepBothEnds(text))
    .split(BOUNDARY)
    .filter((passage) => /\w/.test(passage))
    .map((passage) => ({ text: passage.slice(0, MAX_PASSAGE_LENGTH), startsMessage: STARTS_MESSAGE.test(passage) }));
}
