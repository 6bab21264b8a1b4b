import type { ReactNode } from "react";
import { counted } from "@/lib/base/words";
import type { AnalysisFailure } from "@/lib/client/session-data";

export function AnalysisFailureText({ failure: { attempts, message } }: { failure: AnalysisFailure }): ReactNode {
  return `The analysis has failed ${counted(attempts, "time")}, so the session's status is not known. ${message} The server keeps trying.`;
}
