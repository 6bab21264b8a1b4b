import { resolve } from "node:path";
import { groupBy, pluck } from "@/lib/base/maps";
import { CAUSES, type SecretMask } from "@/lib/engine";
import type { CallOrigin, SourceLead } from "@/lib/protocol/source-lead";
import type { ReportedFinding, RequestReference } from "@/lib/report/report-types";
import type { Survey } from "@/lib/report/survey";
import type { SoughtEdit } from "@/lib/source/edit";
import { warn } from "../shared/terminal";

/** Joins a report to the locator in `lib/source`. */

/** Returns what the hooks of `test` saw of a call, if anything. */
export type FindCallOrigin = (request: RequestReference) => CallOrigin | undefined;

export interface LeadSearch {
  folder: string;
  /** Always a real mask. `--show-secrets` is about the log, and leads also go into files that other people read. */
  mask: SecretMask;
  findOrigin: FindCallOrigin | undefined;
}

/** One kind of edit in many conversations is nearly always one piece of code. Further variants get the first one's leads. */
const MAX_VARIANTS_OF_KIND = 3;

function toSoughtEdit(survey: Survey, finding: ReportedFinding, origin?: CallOrigin): SoughtEdit {
  const { cause, kind, path } = finding;
  const detail = survey.inspect(finding);
  return { cause, kind, path, origin, changes: detail.listEditedValues(), model: detail.request.model };
}

/** Two agents in one repository may both put a date into their prompts. The words around the date tell their findings apart. */
function describeVariant({ changes, madeBy }: ReportedFinding): string {
  return `${madeBy} ${changes[0]?.was} ${changes[0]?.now}`.replace(/\d+/g, "");
}

/** Gives the report's findings their `sources`, and their `testName` where the hooks know it. */
export async function addSourceLeads(survey: Survey, { folder, mask, findOrigin }: LeadSearch): Promise<void> {
  const { findings, requests } = survey.report;
  for (const finding of findings) {
    finding.sources = [];
    const testName = findOrigin?.(finding.firstRequest)?.testName;
    if (testName) finding.testName = mask.text(testName);
  }
  const ofClients = findings.filter(({ cause }) => CAUSES[cause].arisesIn !== "api");
  if (ofClients.length === 0) return;

  // Loaded on demand, so that a plain `check` starts faster.
  const { SourceLocator } = await import("@/lib/source/locator");
  const logPaths = [...new Set(pluck(requests, "file"))].map((file) => resolve(file));
  const locator = new SourceLocator(folder, logPaths);
  if (!locator.isComplete) warn(`${folder} is too large to search whole. Give --source the folder of the agent alone.`);

  function findLeads(finding: ReportedFinding): SourceLead[] {
    const leads = locator.locate(toSoughtEdit(survey, finding, findOrigin?.(finding.firstRequest)), (text) => mask.text(text));
    // The folder holds the gateway's code only if the edit's own words are in it.
    return finding.madeBy === "gateway" ? leads.filter(({ guess }) => !guess) : leads;
  }

  for (const ofKind of groupBy(ofClients, ({ cause, kind }) => `${cause} ${kind}`).values()) {
    const variants = [...groupBy(ofKind, describeVariant).values()];
    const leads = variants.slice(0, MAX_VARIANTS_OF_KIND).map(([first]) => findLeads(first as ReportedFinding));
    for (const [index, variant] of variants.entries()) for (const finding of variant) finding.sources = leads[index] ?? leads[0];
  }
}
