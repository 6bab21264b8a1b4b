import type { Doubt } from "@/lib/protocol/results";
import { field, placeText } from "../shared/terminal";

/** What `check`, `test` and `compare` print of a log's doubts. */
export function doubtLines(doubts: Doubt[]): string[] {
  return doubts.flatMap(({ reason, message, place }, index) => [
    ...(index > 0 ? [""] : []),
    `DOUBT ${reason}`,
    `  ${message}`,
    ...(place ? [field("where", placeText(place.file, place.line))] : []),
  ]);
}
