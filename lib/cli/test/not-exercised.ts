import type { Situation } from "@/lib/protocol/results";
import { listUncoveredSituations } from "../check/text-report";
import { type FinishedTestRun, formatNames } from "./finished-run";

/** Something that a test run did not go through, so that a pass says nothing about it. An item of `test.notExercised` in the JSON. */
export interface UnexercisedSituation {
  id: Situation["id"] | "tool_calls" | "reply_shapes" | "new_day";
  label: string;
  /** How to make another run go through it. */
  how: string;
}

const HOW_TO_EXERCISE: Record<Situation["id"], (run: FinishedTestRun) => string> = {
  compaction: ({ behaviour: { fill } }) =>
    fill > 0 ? "Raise --fill, or have the agent send more messages." : "Add --fill, and have the agent send several messages.",
  late_tool: () => "Have the agent add or remove a tool between two turns. If another tool triggers that, name it with --call.",
  instruction_change: () => "Switch the agent's mode or settings between two turns.",
  long_tool_loop: ({ coverage: { calledTools } }) =>
    `Add ${calledTools.length > 0 ? "" : "--call TOOL and "}--steps 10, and let the agent take that many steps.`,
  model_round_trip: () => "If the agent routes between models or falls back, have it ask for another model for one turn.",
  resume: () =>
    "Save the conversation to the agent's real storage and load it again between two turns. A log cannot show whether you did.",
};

/** A run takes seconds, so a date that is computed for each request looks the same as a date that was stored once. */
function hasThisYearInPrompt({ checked: { log } }: FinishedTestRun): boolean {
  const year = new RegExp(`(?<!\\d)${new Date().getFullYear()}(?!\\d)`);
  const systemAndToolHashes = new Set(log.requests.flatMap(({ system, tools }) => [system ?? [], tools ?? []].flat()));
  return [...systemAndToolHashes].some((hash) => year.test(log.content.text(hash)));
}

export function findNotExercised(run: FinishedTestRun): UnexercisedSituation[] {
  const { offeredTools, calledTools, unreplayedTraits } = run.coverage;
  const situations: UnexercisedSituation[] = [];
  if (hasThisYearInPrompt(run))
    situations.push({
      id: "new_day",
      label: "A new day",
      how: "The system prompt or a tool seems to hold a date. If the date is computed for each request, conversations break at midnight. To find out, move the agent's clock between two turns.",
    });
  const uncalledTools = run.behaviour.calls.filter((name) => !calledTools.includes(name));
  if (uncalledTools.length > 0)
    situations.push({
      id: "tool_calls",
      label: `Calls of ${formatNames(uncalledTools)}`,
      how: "Raise --steps, and make sure that tool_choice allows them.",
    });
  if (run.behaviour.calls.length === 0 && offeredTools.length > 0)
    situations.push({
      id: "tool_calls",
      label: "Tool calls",
      how: `Name a tool that is safe to run with --call. The agent offered ${formatNames(offeredTools)}.`,
    });
  if (unreplayedTraits.length > 0)
    situations.push({
      id: "reply_shapes",
      label: `Replies with ${new Intl.ListFormat("en-GB", { type: "disjunction" }).format(unreplayedTraits)}`,
      how: `Let a conversation run for four requests or more${calledTools.length > 0 ? "" : ", with --call"}.`,
    });
  for (const { id, label } of listUncoveredSituations(run.checked.survey.report))
    situations.push({ id, label, how: HOW_TO_EXERCISE[id](run) });
  return situations;
}

export function formatNotExercised(situations: UnexercisedSituation[]): string[] {
  if (situations.length === 0) return [];
  return ["Not exercised:", ...situations.map(({ label, how }) => `  - ${label}. ${how}`)];
}
