import { counted } from "@/lib/base/words";
import { cannotProve } from "@/lib/import/cannot-prove";
import { STATUS_LABELS } from "@/lib/model/vocabulary";
import type { Situation } from "@/lib/protocol/results";
import { talliedHeadline } from "@/lib/report/headline";
import type { Report } from "@/lib/report/json-report";
import { isAllSimulated } from "@/lib/examination/facts/totals";
import { problemLine } from "../shared/read-paths";
import { paragraphText } from "../shared/terminal";
import type { CheckedLog } from "./checked-log";
import { costLines } from "./cost-lines";
import { doubtLines } from "./doubt-lines";
import { findingParagraphs } from "./finding-lines";

/** What `check` prints for a person. */

const MAX_PROBLEMS = 20;

function blockLines({ requests }: Report): string[] {
  return requests.flatMap(({ file, index, blocks }) =>
    blocks?.length
      ? [
          `${file}, request ${index}`,
          ...blocks.map(({ path, verdict, reported }) => `  ${path}  ${verdict}${reported ? `, ${reported} by the API` : ""}`),
        ]
      : [],
  );
}

/** With labels that are short enough for a list. */
export function uncoveredSituations({ situations }: Report): Pick<Situation, "id" | "label">[] {
  return situations.flatMap(({ id, label, covered }) => (covered ? [] : { id, label: label.replace(/ \(.*/, "") }));
}

/** It limits an all-clear, and adds nothing to a fault. */
export function worthTesting(report: Report): string[] {
  const missing = uncoveredSituations(report).map(({ label }) => label.toLowerCase());
  return missing.length > 0 && report.status === "healthy" ? [`Worth testing, and not in this log: ${missing.join("; ")}.`] : [];
}

function limitLines({ survey, report: { account } }: CheckedLog): string[] {
  const limits = cannotProve(survey.judgedRecords()).map((limit) => `  - ${limit}`);
  return [
    ...(account.enforcement === "unknown" ? [] : [account.explanation]),
    ...(limits.length > 0 ? ["What this log cannot prove:", ...limits] : []),
  ];
}

export function checkText(outcome: CheckedLog, ...closing: string[][]): string {
  const { survey, report } = outcome;
  const { status, target, problems } = report;
  const size = `${counted(survey.tally.requests, "request")} in ${counted(report.conversations.length, "conversation")}`;
  const quiet = status === "healthy" || status === "unknown" || status === "untested";
  return paragraphText([
    [
      `${STATUS_LABELS[status].toUpperCase()}  ${size}${target ? `, as if ${target} had served them on a new account` : ""}`,
      ...(quiet ? talliedHeadline(survey.tally, status, target) : []),
    ],
    ...findingParagraphs(outcome),
    doubtLines(survey.mask.answer(survey.healthOf().doubts)),
    blockLines(report),
    // Nothing was billed, and the counts are made up.
    isAllSimulated(survey.tally) ? [] : costLines(report, outcome.asLogged),
    limitLines(outcome),
    problems.length > 0
      ? [
          `Skipped, with ${counted(problems.length, "problem")}:`,
          ...problems.slice(0, MAX_PROBLEMS).map((problem) => `  ${problemLine(problem)}`),
        ]
      : [],
    ...survey.mask.answer(closing),
  ]);
}
