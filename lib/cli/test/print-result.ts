import { getModelRules, type ModelTable } from "@/lib/model/models";
import { DEFAULT_MODEL, type StandIn } from "@/lib/simulator/stand-in";
import { CallLocator } from "../check/call-locator";
import { printReportJson } from "../check/checked-log";
import { formatDoubts } from "../check/doubt-lines";
import type { CheckSettings } from "../check/options";
import { formatCheckReport } from "../check/text-report";
import { joinParagraphs } from "../shared/terminal";
import { describeRunFailures } from "./failures";
import { type FinishedTestRun, formatNames } from "./finished-run";
import { findNotExercised, formatNotExercised, warnOfAllowedRefusal } from "./not-exercised";

/** Says which model answered, if that is not the model that the agent asked for. */
function describeStandIn({ replaced, target }: StandIn, models: ModelTable): string[] {
  if (replaced.size === 0) return [];
  const model = target ?? DEFAULT_MODEL;
  const reason = target === null ? ", for which the API is not known to verify thinking signatures" : "";
  const lines = [
    `${model} answered in place of ${formatNames([...replaced])}${reason}.`,
    `This does not show what the client does with the name ${model}. A library may send other settings for it, so also run the agent with that name in its code.`,
  ];
  const withoutSystemMessages = [...replaced].filter((name) => !getModelRules(models, name).systemMessages);
  if (withoutSystemMessages.length > 0)
    lines.push(
      `System-role messages get a 400 from ${formatNames(withoutSystemMessages)}. If your fix uses them, switch to the newer model in the same release.`,
    );
  return lines;
}

/** Prints the result, and returns whether the run passed. `notes` say how the run came about. */
export async function printResult(run: FinishedTestRun, settings: CheckSettings, notes: string[]): Promise<boolean> {
  const { exit, standIn, unservedRequests } = run;
  const checked = { ...run.checked, isTemporary: run.options.out === undefined };
  const hasRequests = checked.log.requests.length > 0;
  const failures = describeRunFailures(run, settings);
  const passed = failures.length === 0;
  const notExercised = findNotExercised(run);
  const passLine = exit ? "Passed: the command succeeded, and no finding fails the run." : "Passed: no finding fails the run.";
  const allNotes = [
    ...notes,
    ...(passed ? warnOfAllowedRefusal(run) : []),
    ...describeStandIn(standIn, settings.models),
    ...unservedRequests.map((request) => `Not served: ${request}`),
  ];
  const verdict = passed ? [passLine] : failures;
  const closingParagraphs = checked.survey.mask.answer([allNotes, hasRequests ? formatNotExercised(notExercised) : [], verdict]);
  if (settings.json) {
    await printReportJson(checked, {
      gate: { passed, message: verdict[0] },
      test: { passed, command: exit, failures, notes: allNotes, notExercised },
    });
    console.error(joinParagraphs(closingParagraphs));
  } else if (hasRequests) {
    console.log(`\n${formatCheckReport(checked, ...closingParagraphs)}`);
  } else {
    console.log(
      `\n${joinParagraphs([formatDoubts(checked.survey.report.doubts, new CallLocator([], checked.isTemporary)), ...closingParagraphs])}`,
    );
  }
  return passed;
}
