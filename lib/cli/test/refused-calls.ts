import { formatCount, toExcerpt } from "@/lib/base/words";
import { listRequests } from "@/lib/engine";
import type { ErrorExplanation } from "@/lib/model/api-error";
import { NO_MESSAGES } from "@/lib/simulator/message-faults";
import type { FinishedTestRun } from "./finished-run";

/** Reads the simulator's 400s, where a test run must judge them differently from a real log's. */

const listErrors = ({ checked }: FinishedTestRun): ErrorExplanation[] =>
  listRequests(checked.survey.examineWhole()).flatMap(({ error }) => error ?? []);

/**
 * In a real log, a 400 that is not about the history leaves the log healthy. In a test it is a call that production would lose
 * too, such as one with automatic caching on Bedrock, so it fails the run even if the agent goes on. A full context window is the
 * exception, because an agent may wait for that error before it compacts.
 */
export function describeUnrelatedRefusals(run: FinishedTestRun): string[] {
  const errors = listErrors(run).filter(({ unrelated, message }) => unrelated && !message.startsWith("prompt is too long"));
  if (!errors[0]) return [];
  return [
    `Failed: the simulator refused ${formatCount(errors.length, "call")}, as the API would: "${toExcerpt(errors[0].message, 200)}"`,
  ];
}

/**
 * Whether the run's only trouble is a request with no messages. A window that keeps whole questions, as LangChain's does, is empty
 * once a single tool loop outgrows it. Only shorter loops show how such a window trims.
 */
export function hasOnlyEmptiedHistory(run: FinishedTestRun): boolean {
  const errors = listErrors(run);
  const hasOtherDoubt = run.checked.survey.report.doubts.some(({ reason }) => reason !== "unexplained_400");
  return errors.length > 0 && errors.every(({ message }) => message === NO_MESSAGES) && !hasOtherDoubt;
}
