import { findClues, gapLine, isGapLine } from "@/lib/log/gaps";

/** Marks wait in memory while a destination is down. Past this many, further calls are only counted. */
const MAX_MARKS = 100;

/** The calls that a log lacks and does not yet say so of. Each becomes a mark: a line that an import reads as a gap. */
export class LostCalls {
  private marks: string[] = [];
  private withoutMark = 0;

  get isEmpty(): boolean {
    return this.marks.length === 0;
  }

  /** Takes the text of a lost call, or a mark that could not be delivered. */
  add(remains: string): void {
    if (this.marks.length >= MAX_MARKS) this.withoutMark += isGapLine(remains) ? JSON.parse(remains).prefixscope.gap.count : 1;
    else this.marks.push(isGapLine(remains) ? remains : markFor(1, findClues(remains)));
  }

  takeMarks(): string[] {
    const marks = this.withoutMark > 0 ? [...this.marks, markFor(this.withoutMark, [])] : this.marks;
    this.marks = [];
    this.withoutMark = 0;
    return marks;
  }
}

function markFor(count: number, clues: string[]): string {
  return gapLine({ reason: "calls_dropped", count, clues, ongoing: true });
}

/** The marks that stand for these lines, if they are given up. */
export function toMarks(lines: string[]): string[] {
  const losses = new LostCalls();
  for (const line of lines) losses.add(line);
  return losses.takeMarks();
}

export const countCalls = (lines: string[]): number => lines.filter((line) => !isGapLine(line)).length;

/** The end of a warning that starts "Calls were dropped, because". */
export function explainFault(destination: string, fault: Error): string {
  return `they do not reach ${destination}: ${String(fault.message).replace(/(?<![.?])$/, ".")}`;
}
