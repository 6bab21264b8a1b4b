import type { CallOrigin } from "@/lib/protocol/source-lead";
import type { RequestReference } from "@/lib/report/report-types";
import type { Survey } from "@/lib/report/survey";

/** Returns what the hooks of `test` saw of a call, if anything. */
export type FindCallOrigin = (request: RequestReference) => CallOrigin | undefined;

/** Gives the report's findings their `sources`, and their `testName` where the hooks know it. */
export async function addSourceLeads({ report }: Survey, _folder: string, findOrigin?: FindCallOrigin): Promise<void> {
  for (const finding of report.findings) {
    finding.sources = [];
    finding.testName = findOrigin?.(finding.firstRequest)?.testName ?? undefined;
  }
}
