import { getOrCreate } from "@/lib/base/maps";
import type { Report } from "./report-types";

/**
 * Keeps the JSON of a long log small. One fault in 500 conversations is 500 findings, and each would carry the same recipe. A
 * later finding refers to the first that has it, with `recipesAt`. This is the last step before a report is handed out.
 */

/** Leaves its argument as it is. */
export function omitRepeats<Whole extends Pick<Report, "findings">>(report: Whole): Whole {
  const holders = new Map<string, number>();
  const findings = report.findings.map((finding, index) => {
    const holderIndexes = finding.recipes.map(({ framework, topic, cautions }) =>
      getOrCreate(holders, [framework, topic, ...cautions].join("\n"), () => index),
    );
    const recipesAt = [...new Set(holderIndexes)].filter((holder) => holder !== index);
    if (recipesAt.length === 0) return finding;
    return { ...finding, recipes: finding.recipes.filter((_, position) => holderIndexes[position] === index), recipesAt };
  });
  return { ...report, findings };
}
