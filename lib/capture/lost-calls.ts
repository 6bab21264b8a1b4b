import { findClues, formatGapLine, isGapLine } from "@/lib/log/gaps";

/** Bounds memory while a file or a dashboard stays unavailable. Further lost calls share one gap line, which has only a count. */
const MAX_GAP_LINES = 100;

/**
 * Calls that could not be logged, held until the log can be told so. Each becomes a gap line, such as
 * `{"prefixscope":{"version":1,"gap":{"reason":"calls_dropped","count":1,"clues":["session chat-7"],"ongoing":true}}}`.
 * Without that line, a log that lacks the very call that broke could be reported as healthy.
 */
export class LostCalls {
  private gapLines: string[] = [];
  private overflowCalls = 0;

  get isEmpty(): boolean {
    return this.gapLines.length === 0;
  }

  /** `text` is either what is available of a lost call, or a gap line that could not be delivered. */
  add(text: string): void {
    if (this.gapLines.length < MAX_GAP_LINES) this.gapLines.push(isGapLine(text) ? text : formatDroppedCalls(1, findClues(text)));
    else this.overflowCalls += isGapLine(text) ? JSON.parse(text).prefixscope.gap.count : 1;
  }

  takeGapLines(): string[] {
    const lines = this.gapLines;
    if (this.overflowCalls > 0) lines.push(formatDroppedCalls(this.overflowCalls));
    this.gapLines = [];
    this.overflowCalls = 0;
    return lines;
  }
}

export function formatDroppedCalls(count: number, clues: string[] = []): string {
  return formatGapLine({ reason: "calls_dropped", count, clues, ongoing: true });
}

/** Returns the gap lines to send in place of log lines that cannot be delivered. */
export function toGapLines(lines: string[]): string[] {
  const lostCalls = new LostCalls();
  for (const line of lines) lostCalls.add(line);
  return lostCalls.takeGapLines();
}

/** Counts the log lines that are not gap lines. */
export function countCalls(lines: string[]): number {
  return lines.filter((line) => !isGapLine(line)).length;
}
