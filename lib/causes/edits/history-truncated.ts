import { blocksIn } from "@/lib/analysis/judge/judgement";
import { contentIn } from "@/lib/analysis/read/history";
import { compactOnServer } from "../fixes/shared";
import { INSIDE_LOOP, PRUNED, turnsWere } from "../kinds/cut-kinds";
import { defineEdit, type Edit } from "../rule";

const TITLE = "The oldest turns were cut";

/** In a tool loop a sliding window takes calls and results too. Pruning skips other content, or leaves the calls' thinking. */
function isPruning({ changes, request }: Edit): boolean {
  const gone = new Set(changes.flatMap(({ before }) => before.map(({ hash }) => hash)));
  const keepsThinking = blocksIn(request.judgement).some(({ block }) =>
    contentIn(block.reply.turn.messages).some(({ hash }) => gone.has(hash)),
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
    turnsWere("cut from the start of the history", TITLE),
  ],
  fix: (subject) =>
    compactOnServer(
      subject,
      "If you cut turns yourself, strip the thinking of all that you keep, and cut rarely, in large steps.",
    ),
});
