import type { Doubt } from "@/lib/protocol/results";
import { formatFileAndLine, formatLabelledLine } from "../shared/terminal";

/** Formats a log's doubts for `check`, `test` and `compare`. */
export function formatDoubts(doubts: Doubt[]): string[] {
  return doubts.flatMap(({ reason, message, place }, index) => [
    ...(index > 0 ? [""] : []),
    `DOUBT ${reason}`,
    `  ${message}`,
    ...(place ? [formatLabelledLine("where", formatFileAndLine(place.file, place.line))] : []),
  ]);
}
