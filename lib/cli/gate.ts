import { type Examination, leavesDoubt } from "@/lib/engine";
import type { Cause } from "@/lib/engine/types";
import { isHarmful, SEVERITIES, type Severity } from "@/lib/model/vocabulary";
import { counted } from "@/lib/model/words";
import type { Report } from "@/lib/report/json-report";

/** Whether a log passes `check`. */

export interface Gate {
  failOn: Severity;
  allow: Cause[];
  require?: "healthy";
}

export interface GateVerdict {
  passed: boolean;
  sentence: string;
}

export const NO_REPLAY = "no thinking was replayed";

/** An allowed cause is excused, but it proves nothing: the rest must still be shown to hold. */
export function whyNotHealthy({ findings }: Report, { requests }: Examination, allow: Cause[]): string | null {
  const harmful = findings.filter((finding) => isHarmful(finding) && !allow.includes(finding.cause));
  if (harmful.length > 0) return `it has ${counted(harmful.length, "finding")} of severity loss or worse`;
  if (!requests.some(({ judgement }) => judgement.last?.replayed)) return NO_REPLAY;
  return requests.some(leavesDoubt) ? "it cannot show that all thinking held" : null;
}

export function applyGate(report: Report, examination: Examination, { failOn, allow, require }: Gate): GateVerdict {
  const failing = report.findings.filter(
    ({ severity, cause }) => SEVERITIES.indexOf(severity) <= SEVERITIES.indexOf(failOn) && !allow.includes(cause),
  );
  if (failing.length > 0)
    return { passed: false, sentence: `Failed: ${counted(failing.length, "finding")} of severity ${failOn} or worse.` };
  const lack = require ? whyNotHealthy(report, examination, allow) : null;
  if (lack) return { passed: false, sentence: `Failed: the log is not healthy, as ${lack} (--require healthy).` };
  const unproved = report.status === "untested" || report.status === "unknown";
  const caution = unproved ? " That is no all-clear: --require healthy would fail this log." : "";
  const subject = report.problems.length > 0 ? "No finding in what could be read" : "No finding";
  return { passed: true, sentence: `${subject} fails the check (--fail-on ${failOn}).${caution}` };
}
