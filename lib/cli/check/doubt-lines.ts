import type { Doubt } from "@/lib/protocol/results";
import { field, placeText } from "../shared/terminal";

/** Formats a log's doubts for `check`, `test` and `compare`. */
export function doubtLines(doubts: Doubt[]): string[] {
  return doubts.flatMap(({ reason, message, place }, index) => [
    ...(index > 0 ? [""] : []),
    `DOUBT ${reason}`,
    `  ${message}`,
    ...(place ? [field("where", placeText(place.file, place.line))] : []),
  ]);
}
