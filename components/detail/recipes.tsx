import { type ReactNode, useState } from "react";
import { CodeBlock, Prose } from "@/components/ui/code-block";
import { Select } from "@/components/ui/input";
import type { FindingView } from "@/lib/engine/types";
import { FRAMEWORK_IDS, FRAMEWORKS, type Framework } from "@/lib/model/frameworks";
import { type Recipe, recipesFor } from "@/lib/recipes/recipes";
import { topicsOf } from "@/lib/recipes/topics";

function RecipeText({ recipe: { feature, advice, cautions, code, ranOn } }: { recipe: Recipe }): ReactNode {
  return (
    <>
      <p>
        <Prose text={`This usually comes from ${feature}. ${advice}`} />
      </p>
      {cautions.map((caution) => (
        <p key={caution} className="border-l-2 pl-2 text-xs">
          <Prose text={caution} />
        </p>
      ))}
      <CodeBlock code={code} className="max-h-96" />
      <p className="text-muted text-xs">
        <Prose text={`Tested on ${ranOn}. Prove your own fix with \`prefixscope test\`.`} />
      </p>
    </>
  );
}

/** The fix in a framework's own code. A choice holds while the panel is open, also for other findings. */
export function Recipes({ finding }: { finding: FindingView }): ReactNode {
  const [chosen, choose] = useState<Framework | "">();
  if (topicsOf(finding).length === 0) return null;
  const framework = chosen ?? finding.framework ?? "";
  return (
    <section aria-label="The fix in your framework" className="mt-1 flex flex-col gap-2 border-t pt-2">
      {/* biome-ignore lint/a11y/noLabelWithoutControl: the control is the child. */}
      <label className="flex flex-wrap items-center justify-between gap-2">
        <span className="font-semibold">In your framework</span>
        <Select value={framework} onChange={({ target }) => choose(target.value as Framework | "")}>
          <option value="">{framework ? "None" : "Choose…"}</option>
          {FRAMEWORK_IDS.map((id) => (
            <option key={id} value={id}>
              {FRAMEWORKS[id]}
              {id === finding.framework ? " (from the log)" : ""}
            </option>
          ))}
        </Select>
      </label>
      {framework && recipesFor(finding, framework).map((recipe) => <RecipeText key={recipe.topic} recipe={recipe} />)}
    </section>
  );
}
