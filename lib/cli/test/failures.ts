import { formatCount } from "@/lib/base/words";
import { listRequests } from "@/lib/engine";
import { applyGate, type Gate } from "../check/gate";
import { describeCommandFailure } from "../shared/command-failure";
import { type FinishedTestRun, formatNames } from "./finished-run";
import { findNotExercised } from "./not-exercised";
import { describeUnrelatedRefusals } from "./refused-calls";

/** Why a test run does not pass. Each function returns lines to print: what failed, and then what to do about it. */

const NO_REQUESTS = "Failed: no request reached the simulator.";
const NO_REQUESTS_ADVICE =
  "Make sure that the command calls Claude, and that no mock answers in the API's place. If the client calls a gateway, name its host with --intercept.";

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
  // `describeRefusedHosts` explains why calls are missing.
  if (run.refusedHosts.length > 0 && survey.report.findings.length === 0) return [];
  if (log.requests.length === 0) {
    if (log.gaps.length > 0) return ["Failed: the simulator could not serve any call that the agent made."];
    // A command that crashed before its first call needs no advice about mocks.
    return run.exit?.exitCode ? [NO_REQUESTS] : [NO_REQUESTS, NO_REQUESTS_ADVICE];
  }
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

function describeRefusedHosts({ refusedHosts }: FinishedTestRun): string[] {
  if (refusedHosts.length === 0) return [];
  // Hosts are matched with this machine's names all spelt "localhost".
  const hosts = [...new Set(refusedHosts)].map((host) => host.replace(/^localhost(:\d+)$/, "127.0.0.1$1 (localhost)"));
  return [
    `Failed: the agent tried to call a model at ${formatNames(hosts)}. The test refused ${formatCount(refusedHosts.length, "call")}, so nothing was sent there.`,
    "Have the client take its address from ANTHROPIC_BASE_URL. In Node and Python, --intercept HOST also sends a gateway's calls to the simulator. If the calls should go out, as to a mock of your own, add --let-through HOST. The simulator does not serve OpenAI's chat shape, so check such calls with `prefixscope record`.",
  ];
}

function explainUnmovedClock({ exit, clock }: FinishedTestRun): string {
  if (!exit) return "The test cannot move the clock of an agent that you start yourself.";
  if (clock.wasMoved)
    return "The agent's clock was moved, so this date came from elsewhere, such as a shell command, a database or a file.";
  return "The test can move the clock only in Node and Python. It cannot if the command replaces NODE_OPTIONS or PYTHONPATH: set those before prefixscope.";
}

/** The moved clock starts days ahead, so today's real date must have come from a clock that did not move. */
function describeUnmovedClock(run: FinishedTestRun): string[] {
  const { options, clock } = run;
  if (!clock.realDate || options.realClock || options.dateIsFrozen) return [];
  return [
    `Failed: ${clock.realDate.place} holds today's date ("${clock.realDate.text}"), and the run cannot show whether that changes at midnight.`,
    explainUnmovedClock(run),
    "To prove it, have your test give the agent its date, and change that from one past day to the next between two messages. Or, once you have checked that the date is stored with the conversation and never rendered again, add --date-is-frozen.",
  ];
}

function describeMissedCover(run: FinishedTestRun): string[] {
  const missed = findNotExercised(run).filter(({ id }) => run.options.cover?.includes(id));
  if (missed.length === 0) return [];
  return [`Failed: --cover asks for ${formatNames(missed.map(({ id }) => id))}, which the run did not go through.`];
}

/** The jump of the clock can be why a command fails, or starts a new conversation, although the simulator accepted all its calls. */
function suspectMovedClock(run: FinishedTestRun): string[] {
  const {
    exit,
    clock,
    checked: { survey },
    unservedRequests,
  } = run;
  const { status } = survey.report;
  const isUnexplained = status === "untested" || (status === "healthy" && Boolean(exit?.exitCode));
  if (!clock.wasMoved || !isUnexplained || unservedRequests.length > 0 || describeUnrelatedRefusals(run).length > 0) return [];
  return [
    "The agent's clock jumped by a day or more after its first reply. If that set off a timeout or an expiry, add --real-clock.",
  ];
}

/** Returns no lines if the run passed. */
export function describeRunFailures(run: FinishedTestRun, { failOn, allow }: Gate): string[] {
  const failures = [
    ...describeLogFailure(run, { failOn, allow }),
    ...describeUnrelatedRefusals(run),
    ...describeRefusedHosts(run),
    ...describeUnmovedClock(run),
    ...describeUnknownTools(run),
    ...describeMissedCover(run),
    ...describeCommandFailure(run.exit),
  ];
  return failures.length > 0 ? [...failures, ...suspectMovedClock(run)] : [];
}
