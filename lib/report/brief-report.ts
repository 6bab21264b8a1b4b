import { groupBy, pick } from "@/lib/base/maps";
import type { Fix } from "@/lib/protocol/results";
import { omitRepeats } from "./omit-repeats";
import type { Report, ReportedFinding } from "./report-types";

/** The report of `--brief`, for coding agents. Like the terminal's text, its size does not depend on the length of the log. */

export const MAX_KINDS_SHOWN = 40;
export const MAX_PROBLEMS_SHOWN = 20;
const MAX_SNIPPET_LENGTH = 4000;
const SNIPPET_IS_CUT = "The snippet is cut short here: --json without --brief has all of it.";

type BriefFinding = ReportedFinding & {
  /** The number of other findings of this kind, which are left out. */
  repeats: number;
};

export interface BriefReport extends Omit<Report, "requests" | "conversations" | "findings" | "cost" | "situations"> {
  /** What the whole report has. */
  counts: Record<"requests" | "conversations" | "findings" | "kinds" | "problems", number>;
  findings: BriefFinding[];
  cost: Pick<
    Report["cost"],
    | "billedUsd"
    | "extraOutputTokens"
    | "extraOutputTokensIfEnforced"
    | "rewrittenTokens"
    | "rewriteUsd"
    | "missedTokens"
    | "missedUsd"
  >;
}

/** Returns the first finding of each kind of edit, in the report's order but with the allowed ones last. */
export function pickExamples(findings: ReportedFinding[]): { finding: ReportedFinding; repeats: number }[] {
  const groups = groupBy(findings, ({ severity, cause, kind, allowed }) => `${severity} ${cause} ${kind} ${allowed}`);
  return [...groups.values()]
    .flatMap(([finding, ...others]) => (finding ? { finding, repeats: others.length } : []))
    .sort((a, b) => Number(a.finding.allowed) - Number(b.finding.allowed));
}

/** The snippet says what the steps say. */
function shortenFix({ steps, ...fix }: Fix): Fix {
  if (!fix.snippet || fix.snippet.length <= MAX_SNIPPET_LENGTH) return fix;
  return { ...fix, advice: `${fix.advice} ${SNIPPET_IS_CUT}`, snippet: `${fix.snippet.slice(0, MAX_SNIPPET_LENGTH)}…` };
}

export function buildBriefReport({
  requests,
  conversations,
  findings,
  problems,
  cost,
  situations,
  ...rest
}: Report): BriefReport {
  const examples = pickExamples(findings);
  return omitRepeats({
    ...rest,
    counts: {
      requests: requests.length,
      conversations: conversations.length,
      findings: findings.length,
      kinds: examples.length,
      problems: problems.length,
    },
    findings: examples
      .slice(0, MAX_KINDS_SHOWN)
      .map(({ finding, repeats }) => ({ ...finding, fix: finding.fix && shortenFix(finding.fix), repeats })),
    problems: problems.slice(0, MAX_PROBLEMS_SHOWN),
    cost: pick(
      cost,
      "billedUsd",
      "extraOutputTokens",
      "extraOutputTokensIfEnforced",
      "rewrittenTokens",
      "rewriteUsd",
      "missedTokens",
      "missedUsd",
    ),
  });
}
