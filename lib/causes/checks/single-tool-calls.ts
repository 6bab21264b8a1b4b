import type { AnalysedRequest } from "@/lib/analysis/analysis";
import { type AssistantTurn, listContent } from "@/lib/analysis/read/history/nodes";
import type { Content } from "@/lib/analysis/read/message";
import { asObject } from "@/lib/base/json";
import { getOrCreate, pluck } from "@/lib/base/maps";
import { addReminder, warnIfMidThread } from "../fixes/shared";
import { defineCheck } from "../rule";
import { createStreakCounter } from "../run-check";

/** How many consecutive turns make it a habit. */
const MIN_TURNS = 12;

const listCalls = (turn: AssistantTurn | null | undefined): Content[] =>
  listContent(turn?.messages ?? []).filter(({ type }) => type === "tool_use");

function makesOneCall({ exchange: { replied, params }, judgement }: AnalysedRequest): boolean {
  return (
    judgement.rules.progressInThinking &&
    !asObject(params.tool_choice).disable_parallel_tool_use &&
    listCalls(replied?.turn).length === 1
  );
}

interface Call {
  name: unknown;
  /** The string values in the call's input, escaped as in JSON so that they can be searched for in a stringified message. */
  inputs: string[];
}

/** Memoized, because each call is read again for up to `MIN_TURNS` requests. */
const callCache = new WeakMap<Content, Call>();

function readCall(content: Content): Call {
  return getOrCreate(callCache, content, () => {
    const { name, input } = asObject(content.read());
    const strings = Object.values(asObject(input)).filter((value) => typeof value === "string");
    return { name, inputs: strings.map((value) => JSON.stringify(value).slice(1, -1)) };
  });
}

/**
 * Whether the calls could have been made together, such as reading twelve files that one message listed. They must use the same
 * tool, have different inputs, and all be named in the message before the first call.
 */
function wereIndependent(last: AssistantTurn): boolean {
  const turns: AssistantTurn[] = [];
  for (let turn: AssistantTurn | null = last; turn && turns.length < MIN_TURNS; turn = turn.previous) turns.push(turn);
  const calls = turns.flatMap((turn) => listCalls(turn).slice(0, 1).map(readCall));
  const usesOneTool = new Set(pluck(calls, "name")).size <= 1;
  const distinctInputs = new Set(calls.map(({ inputs }) => String(inputs))).size;
  if (!usesOneTool || distinctInputs < MIN_TURNS) return false;
  const openingMessage = JSON.stringify(turns.at(-1)?.from.message?.read() ?? null);
  return calls.every(({ inputs }) => inputs.length > 0 && inputs.every((input) => openingMessage.includes(input)));
}

export default defineCheck({
  title: "Independent tool calls were made one per turn",
  checkName: "Parallel tool calls",
  severity: "lint",
  arisesIn: "request",
  cacheLoss: "none",
  retestNeeds: [],
  follow() {
    const countStreak = createStreakCounter(makesOneCall);
    let isReported = false;
    return (request) => {
      const turn = request.exchange.replied?.turn;
      if (countStreak(request) < MIN_TURNS || isReported || !turn) return null;
      isReported = wereIndependent(turn);
      return isReported && { path: null };
    };
  },
  say: () => `${MIN_TURNS} turns in a row made one tool call each, though all their inputs were known at the start`,
  fix: ({ request }) =>
    warnIfMidThread(request, {
      advice:
        "Ask for independent calls in one turn. Send the reminder again after later user messages, and leave every copy in place.",
      ...addReminder("Make all tool calls that do not depend on each other in this one turn.", request),
    }),
});
