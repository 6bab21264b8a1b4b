import cutCode from "./code.json" with { type: "json" };
import { type Framework, MANIFESTS } from "./frameworks";
import type { Need } from "./manifest";
import type { Topic } from "./topics";

/** A fix in one framework's own code. A recipe holds no text from the log. */
export interface Recipe {
  framework: Framework;
  topic: Topic;
  /** The framework's feature that usually makes the edit. */
  feature: string;
  advice: string;
  cautions: string[];
  /** Cut from a program that passes `prefixscope test`. */
  code: string;
  /** The packages and versions that the program was tested on. */
  ranOn: string;
}

/** Written by `npm run recipes`. */
const CODE: Record<Framework, { ranOn: string; code: Partial<Record<Topic, string>> }> = cutCode;

const NEED_NAMES: Record<Need, string> = {
  systemMessages: "system-role messages",
  inlineTools: "tool definitions in messages",
  onDemandCompaction: "on-demand compaction",
  thresholdCompaction: "compaction",
};

const warnOfNeed = (need: Need): string =>
  `This code uses ${NEED_NAMES[need]}, which the logged request cannot use. Until that changes, follow the general fix.`;

/** The framework's recipes for a finding, likeliest first. Topics that the framework has no recipe for are skipped. */
export function findRecipes(finding: { recipeTopics: Topic[]; lacks?: Need[] }, framework: Framework): Recipe[] {
  return finding.recipeTopics.flatMap((topic) => {
    const wording = MANIFESTS[framework].topics[topic];
    const code = CODE[framework].code[topic];
    if (!wording || !code) return [];
    const { feature, limitation, advice, cautions = [], needs } = wording;
    return {
      framework,
      topic,
      feature,
      advice: limitation ? `${limitation} ${advice}` : advice,
      cautions: needs && finding.lacks?.includes(needs) ? [warnOfNeed(needs), ...cautions] : cautions,
      code,
      ranOn: CODE[framework].ranOn,
    };
  });
}
