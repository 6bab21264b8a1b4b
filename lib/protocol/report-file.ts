import type { Entry } from "@/lib/base/value-table";
import type { ShareLevel } from "@/lib/model/vocabulary";
import type { SessionQuery } from "./session-detail";

/** What a report file holds. Each file carries the code that reads it, so this is no lasting format. */
export interface ReportFile {
  level: ShareLevel;
  /** The model that it opens judged for. */
  target: string | null;
  /** Records and files of the log that could not be read. */
  problems: number;
  /** Conversations of a very large log that the file has no room for. None is worse than those that it holds. */
  leftOut: number;
  /** For each session, the position in `entries` of each answer, by `answerKey`. */
  sessions: Record<string, number>[];
  entries: Entry[];
}

export const REPORT_DATA_ID = "report-data";

function indexesOf(query: SessionQuery): number[] {
  switch (query.kind) {
    case "view":
      return [];
    case "edit":
      return [query.editIndex];
    case "block":
      return [query.blockIndex, query.requestIndex];
    case "compare":
      return [query.fromIndex, query.toIndex];
    default:
      return [query.requestIndex];
  }
}

/** A transcript is kept whole, so all its pages have one key. */
export function answerKey(query: SessionQuery): string {
  return [query.kind, ...indexesOf(query), ...(query.target ? ["target"] : [])].join(" ");
}
