import { resolve } from "node:path";
import { getOrCreate } from "@/lib/base/maps";
import { CAUSES } from "@/lib/engine";
import type { CallOrigin, SourceLead } from "@/lib/protocol/source-lead";
import type { ReportedFinding, RequestReference } from "@/lib/report/report-types";
import type { Survey } from "@/lib/report/survey";
import type { SoughtEdit } from "@/lib/source/edit";
import { warn } from "../shared/terminal";

/** Joins a report to the locator in `lib/source`. */

/** Returns what the hooks of `test` saw of a call, if anything. */
export type FindCallOrigin = (request: RequestReference) => CallOrigin | undefined;

export function toSoughtEdit(survey: Survey, finding: ReportedFinding, origin?: CallOrigin): SoughtEdit {
  const { cause, kind, path, framework } = finding;
  const detail = survey.inspect(finding);
  return {
    cause,
    kind,
    path,
    origin,
    changes: detail.listEditedValues(),
    model: detail.request.model,
    isThroughFramework: framework !== null,
  };
}

/** Gives the report's findings their `sources`, and their `testName` where the hooks know it. */
export async function addSourceLeads(survey: Survey, folder: string, findOrigin?: FindCallOrigin): Promise<void> {
  const { report, mask } = survey;
  const findings = report.findings.filter(({ cause }) => CAUSES[cause].arisesIn !== "api");
  if (findings.length === 0) return;
  // Loaded on demand, so that a plain `check` starts faster.
  const { SourceLocator } = await import("@/lib/source/locator");
  const locator = new SourceLocator(
    folder,
    [...new Set(report.requests.map(({ file }) => file))].map((file) => resolve(file)),
  );
  if (!locator.isComplete) warn(`${folder} is too large to search whole. Give --source the folder of the agent alone.`);
  const leads = new Map<string, SourceLead[]>();
  for (const finding of findings) {
    const origin = findOrigin?.(finding.firstRequest);
    const key = `${finding.cause} ${finding.kind}`;
    finding.sources = getOrCreate(leads, key, () =>
      locator.locate(toSoughtEdit(survey, finding, origin), (text) => mask.text(text)),
    );
    if (origin?.testName) finding.testName = mask.text(origin.testName);
  }
}
