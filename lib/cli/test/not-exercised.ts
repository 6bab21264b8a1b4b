import { formatApproximate, formatCount } from "@/lib/base/words";
import type { Situation } from "@/lib/protocol/results";
import { listUncoveredSituations } from "../check/text-report";
import { type FinishedTestRun, formatNames } from "./finished-run";
import type { TestSituationId } from "./run-options";

/** Something that a test run did not go through, so that a pass says nothing about it. An item of `test.notExercised` in the JSON. */
export interface UnexercisedSituation {
  id: TestSituationId;
  label: string;
  /** How to make another run go through it. */
  how: string;
}

function explainCompaction({ behaviour: { fill }, coverage: { calledTools, longestHistory } }: FinishedTestRun): string {
  if (fill === 0) return "Add --fill, and have the agent send several messages.";
  const reached = `${formatCount(longestHistory.messages, "message")} and about ${formatApproximate(longestHistory.tokens)} tokens`;
  const forMessages = calledTools.length > 0 ? "raise --steps" : "add --call TOOL";
  return `The history reached ${reached}. Have the agent send more messages. For a window that counts tokens you can also raise --fill, and for one that counts messages, ${forMessages}.`;
}

const HOW_TO_EXERCISE: Record<Situation["id"], (run: FinishedTestRun) => string> = {
  compaction: explainCompaction,
  late_tool: () => "Have the agent add or remove a tool between two turns. If another tool triggers that, name it with --call.",
  instruction_change: () => "Switch the agent's mode or settings between two turns.",
  long_tool_loop: ({ coverage: { calledTools } }) =>
    `Add ${calledTools.length > 0 ? "" : "--call TOOL and "}--steps 10, and let the agent take that many steps.`,
  model_round_trip: () => "If the agent routes between models or falls back, have it ask for another model for one turn.",
  resume: () =>
    "Save the conversation to the agent's real storage, and have a second Node or Python process of the command go on with it.",
};

/** Returns null if a date that is rendered again would have shown. */
function explainNewDay({ options, exit, clock }: FinishedTestRun): string | null {
  const stake = "If the agent renders a date for each request, its conversations break at midnight.";
  if (options.realClock) return `${stake} Leave out --real-clock to find out.`;
  if (!exit) return `${stake} Give the agent's command after -- to find out.`;
  if (!clock.wasMoved || clock.realDate) return `${stake} The test moves only the clock that Node or Python code reads.`;
  if (clock.hasYear && !clock.hasSecondMessage)
    return "A prompt seems to hold a date, which many agents render only when the user writes. Have the agent send a second message in the same conversation.";
  return null;
}

function findMissedToolCalls({
  behaviour: { calls },
  coverage: { offeredTools, calledTools },
}: FinishedTestRun): UnexercisedSituation[] {
  if (calls.length === 0) {
    const offered = offeredTools.length > 0 ? formatNames(offeredTools) : "none";
    return [
      {
        id: "tool_calls",
        label: "Tool calls",
        how: `Name a tool that is safe to run with --call. The agent offered ${offered}.`,
      },
    ];
  }
  const uncalled = calls.filter((name) => !calledTools.includes(name));
  if (uncalled.length === 0) return [];
  const how = "Raise --steps, and make sure that tool_choice allows them.";
  return [{ id: "tool_calls", label: `Calls of ${formatNames(uncalled)}`, how }];
}

function listMissedSituations(run: FinishedTestRun): UnexercisedSituation[] {
  const { calledTools, unreplayedTraits } = run.coverage;
  const newDay = explainNewDay(run);
  const missed: UnexercisedSituation[] = newDay ? [{ id: "new_day", label: "A new day", how: newDay }] : [];
  missed.push(...findMissedToolCalls(run));
  if (unreplayedTraits.length > 0)
    missed.push({
      id: "reply_shapes",
      label: `Replies with ${new Intl.ListFormat("en-GB", { type: "disjunction" }).format(unreplayedTraits)}`,
      how: `Let a conversation run for four requests or more${calledTools.length > 0 ? "" : ", with --call"}.`,
    });
  for (const { id, label } of listUncoveredSituations(run.checked.survey.report))
    if (id !== "resume" || !run.hasResumed) missed.push({ id, label, how: HOW_TO_EXERCISE[id](run) });
  return missed;
}

/** Leaves out a new day if no prompt has a date, and tool calls if the agent has no tools, unless `--cover` asks for them. */
export function findNotExercised(run: FinishedTestRun): UnexercisedSituation[] {
  const { options, clock, coverage, behaviour } = run;
  return listMissedSituations(run).filter(({ id }) => {
    if (options.cover?.includes(id)) return true;
    if (id === "new_day") return clock.hasYear || clock.realDate !== null;
    return id !== "tool_calls" || coverage.offeredTools.length + behaviour.calls.length > 0;
  });
}

export function formatNotExercised(situations: UnexercisedSituation[]): string[] {
  if (situations.length === 0) return [];
  return ["Not exercised:", ...situations.map(({ id, label, how }) => `  - ${label} (${id}). ${how}`)];
}

export function warnOfAllowedRefusal({ checked }: FinishedTestRun): string[] {
  if (!checked.survey.report.findings.some(({ allowed, stuck }) => allowed && stuck)) return [];
  return [
    "A conversation ended on a 400 for an allowed finding, so its later edits could not show. With --account old it goes on after an edit.",
  ];
}
