import CODE from "./code.json" with { type: "json" };
import type { Framework, Need } from "./frameworks";
import { type Named, type Topic, topicsOf } from "./topics";
import { WORDING } from "./wording";

/** A fix in one framework's terms. It holds no text from the log. */
export interface Recipe {
  framework: Framework;
  topic: Topic;
  /** The feature that usually makes this edit. */
  feature: string;
  advice: string;
  cautions: string[];
  /** Cut from a program that passes `prefixscope test`. */
  code: string;
  /** The packages and versions that the program runs on. */
  ranOn: string;
}

const NEEDS: Record<Need, string> = {
  systemMessages: "system-role messages",
  inlineTools: "tool definitions in messages",
  onDemandCompaction: "on-demand compaction",
  thresholdCompaction: "compaction",
};

export function recipesFor(finding: Named & { lacks?: Need[] }, framework: Framework): Recipe[] {
  return topicsOf(finding).map((topic) => {
    const { feature, advice, noWay, cautions = [], needs } = WORDING[framework][topic];
    const barred =
      needs && finding.lacks?.includes(needs)
        ? [`This code uses ${NEEDS[needs]}, which the logged request cannot have. Until it can, follow the general fix.`]
        : [];
    const { code, ranOn } = CODE[framework];
    return {
      framework,
      topic,
      feature,
      advice: [noWay, advice].join(" ").trim(),
      cautions: [...barred, ...cautions],
      code: code[topic],
      ranOn,
    };
  });
}
