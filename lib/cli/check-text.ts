import { compareEdit, describeFindings, type Examination } from "@/lib/engine";
import type { Cause, ShownChange } from "@/lib/engine/types";
import type { ImportedLog } from "@/lib/model/log";
import { groupBy } from "@/lib/model/maps";
import { type Severity, STATUS_LABELS } from "@/lib/model/vocabulary";
import { counted } from "@/lib/model/words";
import { quietHeadline } from "@/lib/report/headline";
import type { Report, ReportedFinding } from "@/lib/report/json-report";
import { costLines, costOf } from "./cost-lines";
import { diffLines } from "./diff-lines";
import { problemLine } from "./read-paths";
import { field, safeLine } from "./terminal";

/** What `check` prints for a person. */

interface Outcome {
  log: ImportedLog;
  examination: Examination;
  report: Report;
  /** The report without the target, where there is one. */
  asLogged: Report | undefined;
  failing: ReportedFinding[];
  failOn: Severity;
  allow: Cause[];
}

const MAX_PROBLEMS = 20;
const MAX_FINDINGS = 40;

function findingLines(finding: ReportedFinding, changes: ShownChange[], others: number, { log, allow }: Outcome): string[] {
  const { severity, cause, message, path, firstRequest, fix } = finding;
  const line = log.placements.find(({ file, index }) => file === firstRequest.file && index === firstRequest.index)?.line;
  const place = `${firstRequest.file}${line ? `:${line}` : ""}, request ${firstRequest.index}${path ? `, ${path}` : ""}`;
  const cost = costOf(finding);
  const detailed = severity !== "note";
  return [
    `${severity.toUpperCase()} ${cause}${allow.includes(cause) ? " (allowed)" : ""}`,
    `  ${message}`,
    field("where", place),
    ...(others > 0 ? [field("also", `in ${counted(others, "other conversation")}`)] : []),
    ...(detailed ? diffLines(changes) : []),
    ...(cost.length > 0 ? [field("cost", cost.join("; "))] : []),
    ...(fix && detailed
      ? [
          field("fix", fix.advice),
          ...(fix.snippet?.split("\n").map((text) => field("", text)) ?? []),
          ...(fix.betaHeaders.length > 0 ? [field("header", `anthropic-beta: ${fix.betaHeaders.join(",")}`)] : []),
          ...(fix.rescue ? [field("rescue", fix.rescue)] : []),
        ]
      : []),
  ];
}

/** The same edit in many conversations is printed once. */
function findingParagraphs(outcome: Outcome): string[][] {
  const { examination, report } = outcome;
  const described = describeFindings(examination).map((entry, index) => ({ ...entry, reported: report.findings[index] }));
  const groups = [...groupBy(described, ({ view, kind }) => `${view.severity} ${view.cause} ${kind}`).values()];
  const paragraphs = groups.slice(0, MAX_FINDINGS).flatMap(([first, ...others]) => {
    if (!first?.reported) return [];
    const edit = first.occurrence;
    const changes =
      edit.changes.length > 0 ? compareEdit(edit, examination).changes.filter(({ cause }) => cause === edit.finding.cause) : [];
    return [findingLines(first.reported, changes, others.length, outcome)];
  });
  return groups.length > MAX_FINDINGS ? [...paragraphs, ["There are more findings: use --json for all."]] : paragraphs;
}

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

function limitLines({ log, report: { account, situations, status } }: Outcome): string[] {
  const missing = situations.filter(({ covered }) => !covered).map(({ label }) => `  - ${label}`);
  const cannotProve = [...new Set(log.sources.flatMap((source) => source.cannotProve))].map((limit) => `  - ${limit}`);
  return [
    ...(account.enforcement === "unknown" ? [] : [account.explanation]),
    ...(cannotProve.length > 0 ? ["What this log cannot prove:", ...cannotProve] : []),
    ...(missing.length > 0 && status !== "untested" ? ["Worth testing, and not in this log:", ...missing] : []),
  ];
}

export function checkText(outcome: Outcome): string {
  const { log, examination, report, failing, failOn } = outcome;
  const { status, target, problems } = report;
  const size = `${counted(log.requests.length, "request")} in ${counted(report.conversations.length, "conversation")}`;
  const quiet = status === "healthy" || status === "unknown" || status === "untested";
  const paragraphs = [
    [
      `${STATUS_LABELS[status].toUpperCase()}  ${size}${target ? `, as if ${target} had served them on a new account` : ""}`,
      ...(quiet ? quietHeadline(examination, status) : []),
    ],
    ...findingParagraphs(outcome),
    blockLines(report),
    costLines(report, outcome.asLogged),
    limitLines(outcome),
    problems.length > 0
      ? [
          `Skipped, with ${counted(problems.length, "problem")}:`,
          ...problems.slice(0, MAX_PROBLEMS).map((problem) => `  ${problemLine(problem)}`),
        ]
      : [],
    [
      failing.length > 0
        ? `Failed: ${counted(failing.length, "finding")} of severity ${failOn} or worse.`
        : `No finding fails the check (--fail-on ${failOn}).`,
    ],
  ];
  return paragraphs
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.map(safeLine).join("\n"))
    .join("\n\n");
}
