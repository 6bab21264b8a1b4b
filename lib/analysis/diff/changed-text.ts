import { textOfContent } from "@/lib/model/content-text";
import { type Change, commonEnds } from "./change";

export interface ChangedText {
  before: string;
  after: string;
  /** The lines of each that hold their differences, or as much of a very long line as lies near them. */
  oldLines: string;
  newLines: string;
  /** The number of characters that the two have in common at their ends. */
  kept: number;
}

export function changedText(change: Change | undefined): ChangedText {
  const [before, after] = [textOfContent(change?.before ?? []), textOfContent(change?.after ?? [])];
  const { head, tail } = commonEnds(before, after);
  const linesOf = (text: string): string => {
    const start = head === 0 ? 0 : text.lastIndexOf("\n", head - 1) + 1;
    const end = text.indexOf("\n", text.length - tail);
    return text.slice(Math.max(start, head - 120), Math.min(end < 0 ? text.length : end + 1, text.length - tail + 120));
  };
  return { before, after, oldLines: linesOf(before), newLines: linesOf(after), kept: head + tail };
}
