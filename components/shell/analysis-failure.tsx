import type { ReactNode } from "react";
import { counted } from "@/lib/base/words";
import type { AnalysisFailure } from "@/lib/client/session-data";

export function AnalysisFailureText({ failure: { attempts, message } }: { failure: AnalysisFailure }): ReactNode {
  return `The analysis has failed ${counted(attempts, "time")}, which says nothing about the log. ${message} The server keeps trying.`;
}
