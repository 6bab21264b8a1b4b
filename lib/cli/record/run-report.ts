import { type CheckedLog, printReportJson } from "../check/checked-log";
import { formatDoubts } from "../check/doubt-lines";
import { applyGate } from "../check/gate";
import type { CheckSettings } from "../check/options";
import { formatCheckReport, suggestSituations } from "../check/text-report";
import { describeCommandFailure } from "../shared/command-failure";
import type { CommandExit } from "../shared/run-command";
import { joinParagraphs } from "../shared/terminal";
import { adviseOnBedrock, CAPTURE_ADVICE } from "./recording-plan";

/** What `record` prints when its command has ended, and with which status it exits. */

export interface RecordedRun {
  checked: CheckedLog;
  exit: CommandExit;
  /** Why calls were not forwarded. */
  refusals: string[];
  /** The calls that bypassed the proxies, if the agent made any. */
  notRecorded: string[];
}

function explainNoCall({ checked, exit, refusals }: RecordedRun): string[] {
  const failed = "Failed: no call to Claude was recorded, so nothing was checked.";
  if (refusals.length > 0) return [failed];
  if (checked.log.gaps.length > 0) return [failed, "Calls arrived, but were too large or not in a form that can be checked."];
  return [
    failed,
    `${exit.exitCode === 0 ? "If the agent called Claude" : "The command may have ended before its first call. If not"}, its client did not take the address that record set:`,
    `  - An address in the code, or in settings that override the environment: make it read ANTHROPIC_BASE_URL, or ${CAPTURE_ADVICE}.`,
    "  - A gateway in OpenAI's chat shape: set OPENAI_BASE_URL, or LiteLLM's OPENROUTER_API_BASE, to its address before prefixscope. If it hides Claude behind an alias and sends no thinking, put `claude` in the alias's name.",
    `  - Bedrock: ${adviseOnBedrock(process.env)}`,
    "  - An agent in a container, or in a process that was already running, does not get the address. Run record beside it.",
  ];
}

/** An agent can swallow its errors and exit with 0, as curl does, although every call failed. */
function describeUnansweredCalls({ log }: CheckedLog): string[] {
  const statuses = new Set(log.requests.map(({ response }) => response?.status ?? "none"));
  if (statuses.has(200)) return [];
  return [`Failed: no call got a successful reply (status ${[...statuses].join(", ")}). Check the address and the key.`];
}

/** Prints the report, and returns the exit status. */
export async function printRecordedRun(run: RecordedRun, settings: CheckSettings): Promise<number> {
  const { checked, exit, refusals, notRecorded } = run;
  const { report, mask } = checked.survey;
  const isEmpty = checked.log.requests.length === 0;
  const gate = isEmpty ? null : applyGate(checked.survey, settings);
  const failures = [
    ...(gate ? describeUnansweredCalls(checked) : explainNoCall(run)),
    ...(gate && !gate.passed ? [gate.sentence] : []),
    ...refusals.map((refusal) => `Failed: ${refusal}`),
    ...describeCommandFailure(exit),
  ];
  const passed = failures.length === 0;
  const closingParagraphs = mask.answer([
    notRecorded.length > 0 ? ["Not recorded, and so not checked:", ...notRecorded.map((note) => `  - ${note}`)] : [],
    gate && passed ? [gate.sentence] : failures,
  ]);
  if (settings.json) {
    await printReportJson(checked, {
      gate: { passed, message: failures[0] ?? gate?.sentence },
      record: { passed, command: exit, failures, notRecorded },
    });
    console.error(joinParagraphs(closingParagraphs));
  } else if (isEmpty) console.log(`\n${joinParagraphs([formatDoubts(report.doubts), ...closingParagraphs])}`);
  else console.log(`\n${formatCheckReport(checked, suggestSituations(report), ...closingParagraphs)}`);
  if (isEmpty) return 2;
  return passed ? 0 : 1;
}
