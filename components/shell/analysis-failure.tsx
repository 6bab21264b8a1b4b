import type { ReactNode } from "react";
import type { AnalysisFailure } from "@/lib/client/session-data";
import { counted } from "@/lib/model/words";

export function AnalysisFailureText({ failure: { attempts, message } }: { failure: AnalysisFailure }): ReactNode {
  return `The analysis has failed ${counted(attempts, "time")}, which says nothing about the log. ${message} The server keeps trying.`;
}
