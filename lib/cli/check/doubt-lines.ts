import type { Doubt } from "@/lib/protocol/results";
import { formatLabelledLine } from "../shared/terminal";
import { CallLocator } from "./call-locator";

/** Formats a log's doubts for `check`, `test` and `compare`. */
export function formatDoubts(doubts: Doubt[], locator = new CallLocator([])): string[] {
  return doubts.flatMap(({ reason, message, place }, index) => {
    const where = place && locator.locateLine(place);
    return [
      ...(index > 0 ? [""] : []),
      `DOUBT ${reason}`,
      `  ${message}`,
      ...(where ? [formatLabelledLine("where", where)] : []),
    ];
  });
}
