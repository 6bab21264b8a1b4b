import { listJudgedBlocks } from "@/lib/analysis/judge/judgement";
import { listContent } from "@/lib/analysis/read/history/nodes";
import { compactOnServer } from "../fixes/make-room";
import { createTurnsKind, INSIDE_LOOP, PRUNED } from "../kinds/cut-kinds";
import { defineEdit, type Edit } from "../rule";

const TITLE = "The oldest turns were cut";

/**
 * Tells pruning from a sliding window, since inside a tool loop both remove only calls and results. Pruning removes them from
 * several places, or keeps the thinking that came with the removed calls.
 */
function isPruning({ changes, request }: Edit): boolean {
  const removedHashes = new Set(changes.flatMap(({ before }) => before.map(({ hash }) => hash)));
  const keepsThinking = listJudgedBlocks(request.judgement).some(({ block }) =>
    listContent(block.reply.turn.messages).some(({ hash }) => removedHashes.has(hash)),
  );
  return changes.length > 1 || keepsThinking;
}

export default defineEdit({
  title: TITLE,
  quotes: "nothing",
  arisesIn: "request",
  retestNeeds: [],
  recipes: { tool_calls_pruned: ["pruning"], turns: ["trimming"] },
  exercises: "compaction",
  kinds: [
    INSIDE_LOOP,
    { ...PRUNED, is: (edit) => PRUNED.is(edit) && isPruning(edit) },
    createTurnsKind("cut from the start of the history", TITLE),
  ],
  fix: (subject) =>
    compactOnServer(
      subject,
      "If you cut turns yourself, strip the thinking of all that you keep, and cut rarely, in large steps.",
    ),
});
