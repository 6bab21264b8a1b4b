import cutCode from "./code.json" with { type: "json" };
import { FRAMEWORK_NAMES, type Framework, listFrameworks, MANIFESTS, type Sender } from "./frameworks";
import { NEED_NAMES, type Need } from "./manifest";
import type { Topic } from "./topics";

/** A fix in one framework's own terms. A recipe holds no text from the log. */
export interface Recipe {
  framework: Framework;
  topic: Topic;
  /** The framework's feature that usually makes the edit. */
  feature: string;
  advice: string;
  cautions: string[];
  /** Cut from a program that passes `prefixscope test`. Null if the recipe is words only. */
  code: string | null;
  /** The packages and versions that the program was tested on. Null if the recipe is words only. */
  ranOn: string | null;
  /** For a recipe that is words only: the packages and versions whose source it was read from. It was never run. */
  readFrom: string | null;
}

interface RecipeQuery {
  recipeTopics: Topic[];
  lacks?: Need[];
}

/** Written by `npm run recipes`. */
const CODE: Partial<Record<Framework, { ranOn: string; code: Partial<Record<Topic, string>> }>> = cutCode;

const warnOfNeed = (need: Need): string =>
  `This recipe uses ${NEED_NAMES[need]}, which the logged request cannot use. Until that changes, follow the general fix.`;

/** The framework's recipes for a finding, likeliest first. Topics that the framework has no recipe for are skipped. */
export function findRecipes(finding: RecipeQuery, framework: Framework): Recipe[] {
  const { topics, readFrom = null } = MANIFESTS[framework];
  return finding.recipeTopics.flatMap((topic) => {
    const wording = topics[topic];
    if (!wording) return [];
    const { feature, limitation, advice, cautions = [], needs } = wording;
    return {
      framework,
      topic,
      feature,
      advice: limitation ? `${limitation} ${advice}` : advice,
      cautions: needs && finding.lacks?.includes(needs) ? [warnOfNeed(needs), ...cautions] : cautions,
      code: CODE[framework]?.code[topic] ?? null,
      ranOn: CODE[framework]?.ranOn ?? null,
      readFrom,
    };
  });
}

/** The frameworks that have a recipe for a finding, in the log's language if that is known. */
export function listFrameworksWithRecipe(finding: RecipeQuery & Pick<Sender, "language">): Framework[] {
  return listFrameworks(finding.language).filter((id) => findRecipes(finding, id).length > 0);
}

export function sayNoRecipe(framework: Framework | null | undefined): string {
  return `There is no recipe for this edit${framework ? ` in ${FRAMEWORK_NAMES[framework]}` : ""}. Follow the fix.`;
}

export const sayUntested = (readFrom: string): string => `This was read from the source of ${readFrom}, and has not been run.`;
