import { getOrCreate } from "@/lib/base/maps";
import type { Fix } from "@/lib/protocol/results";
import type { Report, ReportedFinding } from "./report-types";

/**
 * Keeps the JSON of a long log small. One fault in 500 conversations is 500 findings, and each would carry the same recipe and the
 * same advice. A later finding refers to the first that has them, with `recipesAt` and `fixAt`.
 *
 * The invariant: nothing is lost, and every field keeps its type. A fix's `steps` always stay, because programs apply them.
 */

/** A short report reads better without references, so a fix's wording is written out this many times. */
const WHOLE_COPIES_OF_FIX = 10;

function omitRepeatedRecipes(findings: ReportedFinding[]): ReportedFinding[] {
  const holders = new Map<string, number>();
  return findings.map((finding, index) => {
    const holderIndexes = finding.recipes.map(({ framework, topic, cautions }) =>
      getOrCreate(holders, [framework, topic, ...cautions].join("\n"), () => index),
    );
    const recipesAt = [...new Set(holderIndexes)].filter((holder) => holder !== index);
    if (recipesAt.length === 0) return finding;
    return { ...finding, recipes: finding.recipes.filter((_, position) => holderIndexes[position] === index), recipesAt };
  });
}

function omitRepeatedFixes(findings: ReportedFinding[]): ReportedFinding[] {
  const firsts = new Map<string, { index: number; fix: Fix; copies: number }>();
  return findings.map((finding, index) => {
    const { fix } = finding;
    if (!fix) return finding;
    const first = getOrCreate(firsts, [fix.advice, fix.rescue, fix.rollout].join("\n"), () => ({ index, fix, copies: 0 }));
    first.copies++;
    if (first.copies <= WHOLE_COPIES_OF_FIX) return finding;
    const { steps, betaHeaders } = fix;
    const snippet = fix.snippet === first.fix.snippet ? null : fix.snippet;
    const advice = `See findings[${first.index}].fix.`;
    return { ...finding, fix: { advice, steps, snippet, betaHeaders, rescue: null }, fixAt: first.index };
  });
}

/** The last step before a report is handed out. It leaves its argument as it is. */
export function omitRepeats<Whole extends Pick<Report, "findings">>(report: Whole): Whole {
  return { ...report, findings: omitRepeatedFixes(omitRepeatedRecipes(report.findings)) };
}
