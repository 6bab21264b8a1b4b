import { decideGate, type Gate, type GateVerdict } from "@/lib/report/gate";
import type { Survey } from "@/lib/report/survey";

export type { Gate, GateVerdict };

/** Decides whether a log passes `gate`. A command may ask for more than its flags do, as `test` asks for a healthy log. */
export function applyGate({ report, assessHealth }: Survey, gate: Gate): GateVerdict {
  return decideGate(report.findings, assessHealth({ excuseAllowed: true }).status, gate);
}
