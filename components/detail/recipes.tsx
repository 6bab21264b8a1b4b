import { type ReactNode, useState } from "react";
import { CodeBlock, Prose } from "@/components/ui/code-block";
import { Select } from "@/components/ui/input";
import { Panel } from "@/components/ui/panel";
import type { FindingView } from "@/lib/protocol/results";
import { FRAMEWORK_IDS, FRAMEWORK_NAMES, type Framework } from "@/lib/recipes/frameworks";
import { findRecipes, type Recipe } from "@/lib/recipes/recipes";

function RecipeText({
  recipe: { feature, advice, cautions, code, ranOn },
  first,
}: {
  recipe: Recipe;
  first: boolean;
}): ReactNode {
  return (
    <>
      <p>
        <Prose text={`${first ? "This usually comes" : "Or it comes"} from ${feature}. ${advice}`} />
      </p>
      {cautions.map((caution) => (
        <p key={caution} className="border-l-2 pl-2 text-xs">
          <Prose text={caution} />
        </p>
      ))}
      <CodeBlock code={code} />
      <p className="text-muted text-xs">
        <Prose text={`Tested on ${ranOn}. Prove your own fix with \`prefixscope test\`.`} />
      </p>
    </>
  );
}

/** Shows the fix as code for a framework. The chosen framework stays chosen for other findings while the panel is mounted. */
export function Recipes({ finding }: { finding: FindingView }): ReactNode {
  const [chosen, setChosen] = useState<Framework | "">();
  if (finding.recipeTopics.length === 0) return null;
  const framework = chosen ?? finding.framework ?? "";
  const picker = (
    <Select aria-label="Framework" value={framework} onChange={({ target }) => setChosen(target.value as Framework | "")}>
      <option value="">{framework ? "None" : "Choose…"}</option>
      {FRAMEWORK_IDS.filter((id) => id === framework || findRecipes(finding, id).length > 0).map((id) => (
        <option key={id} value={id}>
          {FRAMEWORK_NAMES[id]}
          {id === finding.framework ? " (from the log)" : ""}
        </option>
      ))}
    </Select>
  );
  return (
    <Panel title="In your framework" badge={picker}>
      {framework && (
        <div className="wrap-anywhere flex flex-col gap-2 px-3 pb-3">
          {findRecipes(finding, framework).map((recipe, index) => (
            <RecipeText key={recipe.topic} recipe={recipe} first={index === 0} />
          ))}
        </div>
      )}
    </Panel>
  );
}
