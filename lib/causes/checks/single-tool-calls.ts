import type { AnalysedRequest } from "@/lib/analysis/analyse";
import { type AssistantTurn, contentIn } from "@/lib/analysis/read/history";
import type { Content } from "@/lib/analysis/read/message";
import { asObject, type JsonObject } from "@/lib/model/json";
import { reminder } from "../fixes";
import { defineCheck } from "../rule";
import { streakOf } from "../streak";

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

/** Most runs of single calls are steps that depend on each other. These did not: one message had named what each was about. */
function wereIndependent(last: AssistantTurn): boolean {
  const calls: JsonObject[] = [];
  let first = last;
  for (let turn: AssistantTurn | null = last; turn && calls.length < TURNS; turn = turn.previous) {
    calls.push(asObject(callsIn(turn)[0]?.read()));
    first = turn;
  }
  const known = JSON.stringify(first.from.message?.read() ?? null);
  const subjects = calls.map(({ input }) =>
    Object.values(asObject(input)).flatMap((value) => (typeof value === "string" ? JSON.stringify(value).slice(1, -1) : [])),
  );
  const named = subjects.every((own) => own.length > 0 && own.every((subject) => known.includes(subject)));
  return named && new Set(calls.map(({ name }) => name)).size === 1 && new Set(subjects.map(String)).size === TURNS;
}

export default defineCheck({
  title: "A long run of one tool call a turn",
  severity: "lint",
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
  fix: ({ request }) => ({
    advice:
      "Ask for independent calls in one turn. Send the reminder again after later user messages, and leave every copy in place.",
    ...reminder("Make all tool calls that do not depend on each other in this one turn.", request),
  }),
});
