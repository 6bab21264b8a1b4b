import type { AnalysedRequest } from "@/lib/analysis/analysis";
import { type AssistantTurn, contentIn } from "@/lib/analysis/read/history";
import type { Content } from "@/lib/analysis/read/message";
import { asObject } from "@/lib/base/json";
import { pluck, remembered } from "@/lib/base/maps";
import { reminder } from "../fixes/shared";
import { defineCheck } from "../rule";
import { streakOf } from "../streak";
import { fromThreadStart } from "../thread-advice";

/** Fewer is chance, not a habit. */
const TURNS = 12;

const callsIn = (turn: AssistantTurn | null | undefined): Content[] =>
  contentIn(turn?.messages ?? []).filter(({ type }) => type === "tool_use");

function makesOneCall({ exchange: { replied, params }, judgement }: AnalysedRequest): boolean {
  return (
    judgement.rules.progressInThinking &&
    !asObject(params.tool_choice).disable_parallel_tool_use &&
    callsIn(replied?.turn).length === 1
  );
}

interface Call {
  name: unknown;
  /** The strings in its input, as JSON spells them. */
  subjects: string[];
}

/** Each call is looked at for twelve requests in a row. */
const knownCalls = new WeakMap<Content, Call>();

function callOf(content: Content): Call {
  return remembered(knownCalls, content, () => {
    const { name, input } = asObject(content.read());
    const strings = Object.values(asObject(input)).filter((value) => typeof value === "string");
    return { name, subjects: strings.map((value) => JSON.stringify(value).slice(1, -1)) };
  });
}

/** Most runs of single calls are steps that depend on each other. These did not: one message had named what each was about. */
function wereIndependent(last: AssistantTurn): boolean {
  const turns: AssistantTurn[] = [];
  for (let turn: AssistantTurn | null = last; turn && turns.length < TURNS; turn = turn.previous) turns.push(turn);
  const calls = turns.flatMap((turn) => callsIn(turn).slice(0, 1).map(callOf));
  if (new Set(pluck(calls, "name")).size > 1 || new Set(calls.map(({ subjects }) => String(subjects))).size < TURNS) return false;
  const known = JSON.stringify(turns.at(-1)?.from.message?.read() ?? null);
  return calls.every(({ subjects }) => subjects.length > 0 && subjects.every((subject) => known.includes(subject)));
}

export default defineCheck({
  title: "A long run of one tool call a turn",
  checkName: "Parallel tool calls",
  severity: "lint",
  arisesIn: "request",
  cacheLoss: "none",
  retestNeeds: [],
  follow() {
    const lengthAt = streakOf(makesOneCall);
    let noted = false;
    return (request) => {
      const turn = request.exchange.replied?.turn;
      if (lengthAt(request) < TURNS || noted || !turn) return null;
      noted = wereIndependent(turn);
      return noted && { path: null };
    };
  },
  say: () => `${TURNS} turns in a row made one tool call each, though all their inputs were known at the start`,
  fix: ({ request }) =>
    fromThreadStart(request, {
      advice:
        "Ask for independent calls in one turn. Send the reminder again after later user messages, and leave every copy in place.",
      ...reminder("Make all tool calls that do not depend on each other in this one turn.", request),
    }),
});
