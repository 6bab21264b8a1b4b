import { GAP_REASONS, toSessionClue } from "@/lib/log/gaps";
import type { Format } from "./format";

const MAX_CLUES = 8;
const SESSION_CLUE_START = toSessionClue("");

/**
 * Reads the lines in which a logger records that it lost calls (`formatGapLine`). Even a line with invalid fields counts as a
 * gap.
 */
export const gapMarks: Format = {
  id: "jsonl",
  name: "JSON Lines",
  cannotProve: [],
  recognises: ({ node }) => node.get("prefixscope", "gap").exists,
  open: ({ collector }) => ({
    read(found) {
      const mark = found.node.get("prefixscope", "gap");
      const count = mark.get("count").number() ?? 1;
      const clues = mark
        .get("clues")
        .items()
        .slice(0, MAX_CLUES)
        .flatMap((clue) => clue.string() ?? []);
      found.source.supports = true;
      collector.budget.hold(clues.join().length);
      collector.gaps.add(found, {
        reason: GAP_REASONS.find((reason) => reason === mark.get("reason").string()) ?? "calls_dropped",
        count: Number.isSafeInteger(count) && count > 0 ? count : 1,
        clues,
        sessionId: clues.find((clue) => clue.startsWith(SESSION_CLUE_START))?.slice(SESSION_CLUE_START.length),
        ongoing: mark.get("ongoing").text() === "true",
      });
    },
  }),
};
