import { listRequests } from "@/lib/engine";
import { applyGate, type Gate } from "../check/gate";
import { type FinishedTestRun, formatNames } from "./finished-run";

/** Why a test run does not pass. Each function returns lines to print: what failed, and then what to do about it. */

const NO_REQUESTS = [
  "Failed: no request reached the simulator.",
  "The client must take its address from ANTHROPIC_BASE_URL. The simulator is not reached by a client with a base URL in its code, by a mock, or by a client for Bedrock, Vertex or a gateway.",
];

function explainNoThinkingSentBack({ checked, coverage: { offeredTools, calledTools } }: FinishedTestRun): string {
  if (checked.survey.tally.blocks === 0)
    return "No reply contained thinking: the requests were refused, only counted tokens, or had thinking turned off.";
  if (calledTools.length > 0)
    return "The agent did not send the tool results back. Let it take more steps, or have it send a second message in the same conversation.";
  const advice = "Have the agent send a second message in the same conversation";
  if (offeredTools.length === 0) return `${advice}.`;
  return `${advice}, or name a tool that is safe to run with --call. The agent offered ${formatNames(offeredTools)}.`;
}

function adviseOnRefusals({ checked: { survey } }: FinishedTestRun): string[] {
  const requests = listRequests(survey.examineWhole());
  const advice: string[] = [];
  if (requests.some((request) => request.isRefusedAsNewAccount))
    advice.push("A 400 can hide later edits. With --account old the conversation goes on, and shows them too.");
  const hasForeignSignature = requests.some(({ error, parent }) => error?.kind === "signature_invalid" && !parent);
  if (hasForeignSignature)
    advice.push(
      "The simulator accepts only thinking that it signed in this run. If the agent loaded a conversation from another run or from the real API, start it without saved conversations.",
    );
  return advice;
}

function describeLogFailure(run: FinishedTestRun, gate: Gate): string[] {
  const { log, survey } = run.checked;
  if (log.requests.length === 0)
    return log.gaps.length === 0 ? NO_REQUESTS : ["Failed: the simulator could not serve any call that the agent made."];
  const { passed, status, sentence } = applyGate(survey, { ...gate, require: "healthy" });
  if (passed) return [];
  if (status === "untested" && applyGate(survey, gate).passed)
    return ["Failed: the agent never sent a thinking block back, so nothing was tested.", explainNoThinkingSentBack(run)];
  return [sentence, ...adviseOnRefusals(run)];
}

/** A tool in `--call` that the agent never offered is probably misspelt. */
function describeUnknownTools({ checked, behaviour: { calls }, coverage: { offeredTools } }: FinishedTestRun): string[] {
  const unknown = calls.filter((name) => !offeredTools.includes(name));
  // A run that a 400 cut short may have ended before the agent came to offer the tool.
  if (unknown.length === 0 || checked.log.requests.length === 0 || checked.survey.report.status === "broken") return [];
  const offered = offeredTools.length > 0 ? formatNames(offeredTools) : "no tool with an input schema";
  return [`Failed: --call names ${formatNames(unknown)}, but the agent offered ${offered}.`];
}

function describeCommandFailure({ exit }: FinishedTestRun): string[] {
  if (exit?.signal) return [`Failed: the command was stopped by ${exit.signal}.`];
  return exit?.exitCode ? [`Failed: the command exited with ${exit.exitCode}.`] : [];
}

/** Returns no lines if the run passed. */
export function describeRunFailures(run: FinishedTestRun, { failOn, allow }: Gate): string[] {
  return [...describeLogFailure(run, { failOn, allow }), ...describeUnknownTools(run), ...describeCommandFailure(run)];
}
