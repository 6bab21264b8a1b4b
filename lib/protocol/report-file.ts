import type { ValueTableEntry } from "@/lib/base/value-table";
import type { ShareLevel } from "@/lib/base/vocabulary";
import type { SessionQuery } from "./session-detail";

/** The data embedded in an HTML report. Each report also embeds the code that reads it, so this format can change freely. */
export interface ReportFile {
  level: ShareLevel;
  /** The target model that the report opens with. */
  target: string | null;
  /** The number of records and files in the log that could not be read. */
  problems: number;
  /** The number of conversations left out of a very large log. The report keeps the worst. */
  leftOut: number;
  /** For each session, a map from `buildAnswerKey(query)` to the answer's position in `entries`. */
  sessions: Record<string, number>[];
  /** All answers, with equal parts stored once (see `lib/base/value-table.ts`). */
  entries: ValueTableEntry[];
}

/** The id of the script element that holds the `ReportFile` as JSON. */
export const REPORT_DATA_ID = "report-data";

function listIndexes(query: SessionQuery): number[] {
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

/** For example "block 3 7 target". A transcript is stored whole, so all its pages share one key. */
export function buildAnswerKey(query: SessionQuery): string {
  return [query.kind, ...listIndexes(query), ...(query.target ? ["target"] : [])].join(" ");
}
