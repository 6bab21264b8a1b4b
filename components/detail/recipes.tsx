import type { ReactNode } from "react";
import { useScreenState } from "@/components/session/screen-state";
import { CodeBlock, Prose } from "@/components/ui/code-block";
import { Select } from "@/components/ui/input";
import { Panel } from "@/components/ui/panel";
import type { FindingView } from "@/lib/protocol/results";
import { chooseFramework, FRAMEWORK_IDS, FRAMEWORK_NAMES, type Framework } from "@/lib/recipes/frameworks";
import { findRecipes, listFrameworksWithRecipe, type Recipe, sayNoRecipe, sayUntested } from "@/lib/recipes/recipes";

function RecipeText({
  recipe: { feature, advice, cautions, code, ranOn, readFrom },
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
      {code && <CodeBlock code={code} />}
      <p className="text-muted text-xs">
        <Prose
          text={`${readFrom ? sayUntested(readFrom) : `Tested on ${ranOn}.`} Prove your own fix with \`prefixscope test\`.`}
        />
      </p>
    </>
  );
}

/** The framework whose recipes a finding shows: the user's choice, or else the one that the log shows. */
export function useFramework(finding: FindingView): Framework | undefined {
  const { chosen } = useScreenState().framework;
  return chosen === "" ? undefined : chooseFramework(chosen, finding);
}

/** Shows the fix as code for a framework. The chosen framework stays chosen for the session's other findings. */
export function Recipes({ finding }: { finding: FindingView }): ReactNode {
  const { choose } = useScreenState().framework;
  const framework = useFramework(finding) ?? "";
  if (!finding.isClientEdit) return null;
  const withRecipe = listFrameworksWithRecipe(finding);
  const recipes = framework ? findRecipes(finding, framework) : [];
  const lacksRecipe = framework ? recipes.length === 0 : withRecipe.length === 0;
  const picker = (
    <Select aria-label="Framework" value={framework} onChange={({ target }) => choose(target.value as Framework | "")}>
      <option value="">{framework ? "None" : "Choose…"}</option>
      {FRAMEWORK_IDS.filter((id) => id === framework || id === finding.framework || withRecipe.includes(id)).map((id) => (
        <option key={id} value={id}>
          {FRAMEWORK_NAMES[id]}
          {id === finding.framework ? " (from the log)" : ""}
        </option>
      ))}
    </Select>
  );
  return (
    <Panel title="In your framework" badge={withRecipe.length > 0 && picker}>
      {lacksRecipe && <p className="px-3 pb-3 text-muted">{sayNoRecipe(framework || null)}</p>}
      {recipes.length > 0 && (
        <div className="wrap-anywhere flex flex-col gap-2 px-3 pb-3">
          {recipes.map((recipe, index) => (
            <RecipeText key={recipe.topic} recipe={recipe} first={index === 0} />
          ))}
        </div>
      )}
    </Panel>
  );
}
