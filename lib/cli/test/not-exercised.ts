import type { Situation } from "@/lib/protocol/results";
import { uncoveredSituations } from "../check/text-report";
import { nameList, type Run } from "./finished-run";

/** What a run did not put to the test, and how another can. */

export interface Gap {
  id: Situation["id"] | "tool_calls" | "reply_shapes" | "new_day";
  label: string;
  how: string;
}

const HOW: Record<Situation["id"], (run: Run) => string> = {
  compaction: ({ behaviour: { fill } }) =>
    fill > 0 ? "Raise --fill, or have the agent send more messages." : "Add --fill, and have the agent send several messages.",
  late_tool: () => "Have the agent add or withdraw a tool between two turns. If a tool does that, name it with --call.",
  instruction_change: () => "Switch the agent's mode or settings between two turns.",
  long_tool_loop: ({ coverage: { calledTools } }) =>
    `Add ${calledTools.length > 0 ? "" : "--call TOOL and "}--steps 10, and let the agent take that many.`,
  model_round_trip: () => "If the agent routes or falls back, have it ask for another model for one turn.",
  resume: () => "Save the conversation to its real store and load it between two turns. A log cannot show that you did.",
};

/** A run takes seconds, so a date that is rendered anew for each request looks like one that was stored. */
function mentionsThisYear({ outcome: { log } }: Run): boolean {
  const year = new RegExp(`(?<!\\d)${new Date().getFullYear()}(?!\\d)`);
  const setups = new Set(log.requests.flatMap(({ system, tools }) => [system ?? [], tools ?? []].flat()));
  return [...setups].some((hash) => year.test(log.content.text(hash)));
}

export function notExercised(run: Run): Gap[] {
  const { offeredTools, calledTools, unreplayedTraits } = run.coverage;
  const uncalled = run.behaviour.calls.filter((name) => !calledTools.includes(name));
  const gaps: (Gap | false)[] = [
    mentionsThisYear(run) && {
      id: "new_day",
      label: "A new day",
      how: "The system prompt or a tool seems to hold a date. If each request renders it anew, conversations break at midnight: move the agent's clock between two turns.",
    },
    uncalled.length > 0 && {
      id: "tool_calls",
      label: `Calls of ${nameList(uncalled)}`,
      how: "Raise --steps, and check that tool_choice allows them.",
    },
    run.behaviour.calls.length === 0 &&
      offeredTools.length > 0 && {
        id: "tool_calls",
        label: "Tool calls",
        how: `Name a tool that is safe to run with --call. The agent offered ${nameList(offeredTools)}.`,
      },
    unreplayedTraits.length > 0 && {
      id: "reply_shapes",
      label: `Replies with ${new Intl.ListFormat("en-GB", { type: "disjunction" }).format(unreplayedTraits)}`,
      how: `Let a conversation run for four requests or more${calledTools.length > 0 ? "" : ", with --call"}.`,
    },
    ...uncoveredSituations(run.outcome.report).map(({ id, label }) => ({ id, label, how: HOW[id](run) })),
  ];
  return gaps.filter((gap) => gap !== false);
}

export function gapLines(gaps: Gap[]): string[] {
  return gaps.length > 0 ? ["Not exercised:", ...gaps.map(({ label, how }) => `  - ${label}. ${how}`)] : [];
}
