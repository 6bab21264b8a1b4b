import { isRefusedAsNewAccount } from "@/lib/report/enforcement";
import { applyGate, type Gate } from "../check/gate";
import { nameList, type Run } from "./finished-run";

/** Why a run does not pass, each reason with what to do about it. */

const NO_TRAFFIC = [
  "Failed: no request reached the simulator.",
  "The client must take its address from ANTHROPIC_BASE_URL. One with a base URL in its code, a mock, or a client for Bedrock, Vertex or a gateway does not call the simulator.",
];

function whyNoReplay({ outcome, coverage: { offeredTools, calledTools } }: Run): string {
  if (outcome.survey.tally.blocks === 0)
    return "No reply had any: the requests were refused, only counted tokens, or left thinking off.";
  const more = "Have the agent send a second message in the same conversation";
  if (calledTools.length > 0)
    return `The agent did not send the tool results back. Let it take more steps. Or: ${more.toLowerCase()}.`;
  if (offeredTools.length === 0) return `${more}.`;
  return `${more}, or name a tool that is safe to run with --call. The agent offered ${nameList(offeredTools)}.`;
}

function refusalHints({ outcome: { survey } }: Run): string[] {
  const { requests } = survey.examineWhole();
  const foreign = requests.some(({ exchange, link }) => exchange.error?.kind === "signature_invalid" && !link);
  return [
    requests.some(isRefusedAsNewAccount) &&
      "A 400 can hide later edits. With --account old the conversation goes on, and shows them too.",
    foreign &&
      "The simulator knows only this run's signatures. If the agent loaded a conversation from another run or the real API, start it with an empty store.",
  ].filter((hint) => hint !== false);
}

function logFailure(run: Run, gate: Gate): string[] {
  const { log, survey } = run.outcome;
  if (log.requests.length === 0)
    return log.gaps.length === 0 ? NO_TRAFFIC : ["Failed: the simulator turned away every call that the agent made."];
  const { passed, status, sentence } = applyGate(survey, { ...gate, require: "healthy" });
  if (passed) return [];
  if (status === "untested" && applyGate(survey, gate).passed)
    return ["Failed: no thinking was replayed, so nothing was tested.", whyNoReplay(run)];
  return [sentence, ...refusalHints(run)];
}

function callFailure({ outcome, behaviour: { calls }, coverage: { offeredTools } }: Run): string[] {
  const unknown = calls.filter((name) => !offeredTools.includes(name));
  // A run that a 400 cut short may not have come as far as offering it.
  if (unknown.length === 0 || outcome.log.requests.length === 0 || outcome.report.status === "broken") return [];
  const offered = offeredTools.length > 0 ? nameList(offeredTools) : "no tool with an input schema";
  return [`Failed: --call names ${nameList(unknown)}, but the agent offered ${offered}.`];
}

function commandFailure({ ending }: Run): string[] {
  if (ending?.signal) return [`Failed: the command was stopped by ${ending.signal}.`];
  return ending?.exitCode ? [`Failed: the command exited with ${ending.exitCode}.`] : [];
}

export function failureLines(run: Run, { failOn, allow }: Gate): string[] {
  return [...logFailure(run, { failOn, allow }), ...callFailure(run), ...commandFailure(run)];
}
