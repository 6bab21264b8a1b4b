import type { Occurrence } from "@/lib/analysis/blame/findings";
import type { Cause } from "@/lib/causes/causes";
import type { Explanation } from "@/lib/causes/explain";
import type { Fix } from "@/lib/protocol/results";
import type { FullExamination } from "../examination";
import { planFix, quotesLogText } from "./fix-plan";

/** With more edits than this, the snippet shows one as an example. */
const MAX_EDITS_IN_SNIPPET = 5;

/**
 * Plans the fix for a whole finding. The steps mend the request of the `leading` edit, but the snippet also covers the finding's
 * other edits: if one tool is removed at turn 3 and another at turn 5, a snippet for turn 3 alone would leave the second callable.
 */
export function planFindingFix(leading: Occurrence<Cause>, examination: FullExamination, explanation: Explanation): Fix | null {
  const fix = planFix(leading, examination, explanation);
  const edits = leading.finding.occurrences.filter(({ changes }) => changes.length > 0);
  if (!fix?.steps?.some(quotesLogText) || explanation.isStamp || edits.length < 2) return fix;
  const getTurn = ({ exchange }: Occurrence<Cause>): number => examination.requestOf(exchange).turn;
  if (edits.length > MAX_EDITS_IN_SNIPPET)
    return { ...fix, advice: `${fix.advice} This example is for turn ${getTurn(leading)}. Do the same at each such change.` };

  const editFixes = edits.flatMap((edit) => {
    const editFix = edit === leading ? fix : planFix(edit, examination);
    return editFix?.snippet ? { ...editFix, turn: getTurn(edit) } : [];
  });
  if (editFixes.every(({ snippet }) => snippet === fix.snippet)) return fix;
  return {
    ...fix,
    snippet: editFixes.map(({ turn, snippet }) => `${explanation.printComment(`At turn ${turn}`)}\n${snippet}`).join("\n\n"),
    betaHeaders: [...new Set(editFixes.flatMap(({ betaHeaders }) => betaHeaders))],
  };
}
