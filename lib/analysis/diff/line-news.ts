import { splitAtCuts } from "@/lib/log/masks";
import { align } from "./align";
import { hasOnlyLostWords } from "./replacements";

/**
 * What an edited text tells the model that the old text did not. A fix appends these lines in place of the edit. They never hold
 * removed text.
 */
export interface News {
  /** Each new or changed line. */
  lines: string[];
  /** Whether something was removed with nothing in its place. */
  withdraws: boolean;
}

/** A longer line is a paragraph, of which only the changed sentences are kept. */
const MAX_LINE = 400;

const splitLines = (text: string): string[] =>
  splitAtCuts(text).flatMap((part) => part.split(/\r?\n/).filter((line) => line.trim()));
const splitSentences = (line: string): string[] => (line.length > MAX_LINE ? line.split(/(?<=[.!?]) /) : [line]);
const trim = (text: string): string => text.trim();

function keepChangedSentences(line: string, removed: string[]): string {
  const old = new Set(removed.flatMap(splitSentences));
  return splitSentences(line)
    .filter((sentence) => !old.has(sentence))
    .join(" ");
}

export function findNews(before: string, after: string): News {
  const { hunks } = align(splitLines(before), splitLines(after), trim);
  const removedLines = new Set(hunks.flatMap(({ removed }) => removed.map(trim)));
  const addedLines = new Set(hunks.flatMap(({ added }) => added.map(trim)));
  const news: News = { lines: [], withdraws: false };
  for (const hunk of hunks) {
    // A line that only moved says nothing new.
    const removed = hunk.removed.filter((line) => !addedLines.has(line.trim()));
    const added = hunk.added.filter((line) => !removedLines.has(line.trim()));
    if (hasOnlyLostWords(removed.join(" "), added.join(" "))) news.withdraws = true;
    else {
      news.withdraws ||= removed.length > added.length;
      news.lines.push(...added.map((line) => keepChangedSentences(line, removed)).filter(Boolean));
    }
  }
  return news;
}
