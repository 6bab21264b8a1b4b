import { sumBy } from "@/lib/base/maps";
import { STATUS_LABELS } from "@/lib/base/vocabulary";
import { formatCount } from "@/lib/base/words";
import type { SourceSummary } from "@/lib/log/log";
import type { Situation } from "@/lib/protocol/results";
import { MAX_PROBLEMS_SHOWN } from "@/lib/report/brief-report";
import { SYNTHETIC_RUN } from "@/lib/report/headline";
import type { Report } from "@/lib/report/report-types";
import type { Survey } from "@/lib/report/survey";
import { formatProblemLine } from "../shared/read-paths";
import { joinParagraphs } from "../shared/terminal";
import { formatCache } from "./cache-lines";
import { CallLocator } from "./call-locator";
import type { CheckedLog } from "./checked-log";
import { formatLogCost } from "./cost-lines";
import { formatDoubts } from "./doubt-lines";
import { formatFindings } from "./finding-lines";

/** Formats what `check` and `test` print without `--json`. */

/** Says how large the log is, and for which model its status is a prediction. */
export function describeExtent({ report: { conversations, target }, tally }: Survey): string {
  const size = `${formatCount(tally.requests, "request")} in ${formatCount(conversations.length, "conversation")}`;
  return target ? `${size}, as if ${target} had served them on a new account` : size;
}

function formatHeadline(survey: Survey): string[] {
  const { status, headline } = survey.report;
  // "What this log cannot prove" says that a run is synthetic.
  const sentences = headline.filter((sentence) => sentence !== SYNTHETIC_RUN);
  return [`${STATUS_LABELS[status].toUpperCase()}  ${describeExtent(survey)}`, ...sentences];
}

/** Formats the verdict of every replayed block. The report has these only with `--blocks`. */
function formatBlocks({ requests }: Report, locator: CallLocator): string[] {
  return requests.flatMap((request) => {
    if (!request.blocks?.length) return [];
    return [
      `${locator.locate(request)}, turn ${request.turn}`,
      ...request.blocks.map(
        ({ path, verdict, reported }) => `  ${path}  ${verdict}${reported ? `, ${reported} by the API` : ""}`,
      ),
    ];
  });
}

/** Lists the situations that the log did not go through. Labels lose their parenthesis, to be short enough for a list. */
export function listUncoveredSituations({ situations }: Report): Pick<Situation, "id" | "label">[] {
  return situations.flatMap(({ id, label, covered }) => (covered ? [] : { id, label: label.replace(/ \(.*/, "") }));
}

/** Names what a healthy log did not test. Any other log has more pressing things to say. */
export function suggestSituations(report: Report): string[] {
  const missing = listUncoveredSituations(report).map(({ label }) => label.toLowerCase());
  return missing.length > 0 && report.status === "healthy" ? [`Worth testing, and not in this log: ${missing.join("; ")}.`] : [];
}

/** Formats what the log shows about the account, and what its format cannot prove. */
function formatCaveats({ account, cannotProve }: Report): string[] {
  const limits = cannotProve.map((limit) => `  - ${limit}`);
  return [
    ...(account.enforcement === "unknown" ? [] : [account.explanation]),
    ...(limits.length > 0 ? ["What this log cannot prove:", ...limits] : []),
  ];
}

function formatPassedOver(sources: SourceSummary[]): string[] {
  const count = sumBy(sources, ({ passedOver }) => passedOver);
  return count > 0
    ? [`Passed over ${formatCount(count, "record")}, such as other traffic and calls to other vendors' models.`]
    : [];
}

function formatProblems({ problems }: Report): string[] {
  if (problems.length === 0) return [];
  return [
    `Skipped, with ${formatCount(problems.length, "problem")}:`,
    ...problems.slice(0, MAX_PROBLEMS_SHOWN).map((problem) => `  ${formatProblemLine(problem)}`),
  ];
}

/** `closing` are paragraphs that the command adds at the end, such as whether the log passed. */
export function formatCheckReport(checked: CheckedLog, ...closing: string[][]): string {
  const { log, survey, asLogged } = checked;
  const { report, mask } = survey;
  const locator = new CallLocator(log.placements, checked.isTemporary);
  return joinParagraphs([
    formatHeadline(survey),
    ...formatFindings(checked, locator),
    formatDoubts(report.doubts, locator),
    formatBlocks(report, locator),
    // A simulator bills nothing, and makes its token counts up.
    report.synthetic ? [] : [...formatLogCost(report, asLogged), ...formatCache(report)],
    formatCaveats(report),
    formatPassedOver(log.sources),
    formatProblems(report),
    ...mask.answer(closing),
  ]);
}
