import type { ShareLevel } from "@/lib/base/vocabulary";
import { answerQuery } from "@/lib/engine";
import { BUILT_IN_MODELS } from "@/lib/model/models";
import { type Ask, limitToLevel } from "@/lib/report/share/at-level";
import { buildOutline } from "@/lib/view/timeline/outline";
import { pointAtFinding } from "@/lib/view/timeline/selection";
import type { Agent } from "@/test/support/conversation";
import { judge } from "@/test/support/judge";

/** Each finding of a log with its diff, as the screen gets them at a level. */
export async function showFindings(source: Agent | string, level: ShareLevel = "full", target?: string) {
  const { examination, view: fullView } = await judge(source, target);
  const answer = async (query) => (query.kind === "view" ? fullView : answerQuery(examination, query));
  const ask = limitToLevel(answer as Ask, level, BUILT_IN_MODELS, new Error("refused"));
  const view = await ask({ kind: "view" });
  const outline = buildOutline(view);
  return Promise.all(
    view.findings.map(async (finding, index) => {
      const { editIndex } = pointAtFinding(outline, index);
      const diff = editIndex === null ? null : await ask({ kind: "edit", editIndex });
      return { finding, diff, level, target: view.target, framework: finding.framework };
    }),
  );
}
