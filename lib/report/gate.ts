import { SEVERITIES, type Severity, type Status } from "@/lib/base/vocabulary";
import { formatCount } from "@/lib/base/words";
import type { Allowance } from "@/lib/engine";
import type { ReportedFinding } from "./report-types";

/** Decides whether a log passes `check` or `test`, which sets the exit status. */

/** The values of `--fail-on`, `--allow` and `--require`. */
export interface Gate {
  failOn: Severity;
  allow: Allowance[];
  require?: "healthy";
}

export interface GateVerdict {
  passed: boolean;
  sentence: string;
  /** The log's status, ignoring the allowed findings. */
  status: Status;
}

const HARMED = "a finding cost thinking or put it at risk";
const WHY_NOT_HEALTHY: Record<Exclude<Status, "healthy">, string> = {
  broken: HARMED,
  at_risk: HARMED,
  reasoning_lost: HARMED,
  unknown: "a doubt remains",
  untested: "no thinking was sent back",
};

/** The gate of `check` without flags. */
export const DEFAULT_GATE: Gate = { failOn: "break", allow: [] };

/** `status` must ignore the allowed findings. */
export function decideGate(findings: ReportedFinding[], status: Status, { failOn, allow, require }: Gate): GateVerdict {
  const failing = findings.filter(
    ({ severity, allowed }) => SEVERITIES.indexOf(severity) <= SEVERITIES.indexOf(failOn) && !allowed,
  );
  if (failing.length > 0)
    return {
      passed: false,
      status,
      sentence: `Failed: ${formatCount(failing.length, "finding")} of severity ${failOn} or worse.`,
    };
  if (require && status !== "healthy")
    return { passed: false, status, sentence: `Failed: the log is not healthy, as ${WHY_NOT_HEALTHY[status]}.` };
  const isUnproven = status === "untested" || status === "unknown";
  const caution = isUnproven ? " That is no all-clear: --require healthy would fail this log." : "";
  const exception = allow.length > 0 ? ", apart from any that you allowed" : "";
  return {
    passed: true,
    status,
    sentence: `No finding has severity ${failOn} or worse${exception}, so the exit status is 0.${caution}`,
  };
}
