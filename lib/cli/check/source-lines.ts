import { relative, resolve } from "node:path";
import { isClientEdit } from "@/lib/engine";
import type { SourceLead } from "@/lib/protocol/source-lead";
import type { ReportedFinding } from "@/lib/report/report-types";
import { formatFileAndLine, formatLabelledLine } from "../shared/terminal";

/** Formats the lines of code that may make a finding's edit. `folder` is the value of `--source`. */

/** A terminal opens a path from the current folder. A folder far away is shorter as an absolute path. */
function findOpenablePath(folder: string, file: string): string {
  const absolute = resolve(folder, file);
  const fromHere = relative(".", absolute);
  return fromHere.length <= absolute.length ? fromHere : absolute;
}

/** The reason of a guess says that it is one. */
function formatLead({ file, line, code, reason, dependency }: SourceLead, folder: string): string[] {
  const place = formatFileAndLine(findOpenablePath(folder, file), line);
  const holder = dependency === undefined ? "" : ` (in the package ${dependency})`;
  return [
    formatLabelledLine("source", `${place}${holder}  ${reason}`),
    formatLabelledLine("", `| ${code.replaceAll("\t", " ")}`),
  ];
}

export function formatSources({ sources, testName }: ReportedFinding, folder = "."): string[] {
  const noLead = formatLabelledLine("source", `No lead: no line in ${resolve(folder)} was found to make this edit.`);
  return [
    ...(sources?.length === 0 ? [noLead] : []),
    ...(sources ?? []).flatMap((lead) => formatLead(lead, folder)),
    ...(testName ? [formatLabelledLine("test", testName)] : []),
  ];
}

export function suggestSourceFlag(findings: ReportedFinding[], folder: string | undefined): string[] {
  const isWorthSearching = folder === undefined && findings.some((finding) => isClientEdit(finding) && !finding.allowed);
  return isWorthSearching ? ["To find the line that makes each edit, add --source with the folder of your code."] : [];
}
