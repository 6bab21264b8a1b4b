import type { Occurrence } from "@/lib/analysis/blame/findings";
import type { Cause } from "@/lib/causes/causes";
import type { Explanation } from "@/lib/causes/explain";
import type { Fix } from "@/lib/protocol/results";
import type { Examination } from "../examine";
import { planFix } from "./fix-plan";
import { quotesText } from "./quoted-text";

/**
 * The fix of a whole finding. Its steps mend the request of its leading edit. Its snippet also covers the finding's other edits:
 * where one tool is removed at turn 3 and another at turn 5, a snippet with the first alone would leave the second callable.
 */

/** More edits than this are a habit, which one example shows. */
const MAX_EDITS_SHOWN = 5;

export function planFindingFix(leading: Occurrence<Cause>, examination: Examination, explanation: Explanation): Fix | null {
  const fix = planFix(leading, examination, explanation);
  const edits = leading.finding.occurrences.filter(({ changes }) => changes.length > 0);
  if (!fix?.steps?.some(quotesText) || explanation.isStamp || edits.length < 2) return fix;
  const turnOf = ({ exchange }: Occurrence<Cause>): number => examination.requestOf(exchange).turn;
  if (edits.length > MAX_EDITS_SHOWN)
    return { ...fix, advice: `${fix.advice} This example is for turn ${turnOf(leading)}. Do the same at each such change.` };

  const fixes = edits.flatMap((edit) => {
    const own = edit === leading ? fix : planFix(edit, examination);
    return own?.snippet ? { ...own, turn: turnOf(edit) } : [];
  });
  if (fixes.every(({ snippet }) => snippet === fix.snippet)) return fix;
  return {
    ...fix,
    snippet: fixes.map(({ turn, snippet }) => `// At turn ${turn}\n${snippet}`).join("\n\n"),
    betaHeaders: [...new Set(fixes.flatMap(({ betaHeaders }) => betaHeaders))],
  };
}
