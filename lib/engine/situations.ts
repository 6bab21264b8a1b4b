import type { AnalysedRequest, Conversation } from "@/lib/analysis/analyse";
import type { Exchange } from "@/lib/analysis/read/exchange";
import { traitsOf } from "@/lib/analysis/read/message-traits";
import type { Cause } from "@/lib/model/causes";
import type { Situation } from "@/lib/report/session-view";

const LONG_LOOP_TURNS = 10;
/** No log shows a restart. A long pause is the nearest sign of one. */
const RESUME_PAUSE_MS = 60 * 60_000;

const shows = ({ edits }: AnalysedRequest, ...causes: Cause[]): boolean =>
  edits.some(({ finding }) => causes.includes(finding.cause));

function addsInstruction({ exchange, link }: AnalysedRequest): boolean {
  for (let at = exchange.history; at.previous && at.message?.role !== "assistant"; at = at.previous) {
    if (link && at.message?.role === "system" && !at.message.toolChanges && at.message.blockCount > 0) return true;
  }
  return false;
}

function hasLongLoop({ requests }: Conversation): boolean {
  const lengths = new Map<Exchange, number>();
  return requests.some(({ exchange, link }) => {
    const length = link && !exchange.history.afterInput ? (lengths.get(link.parent) ?? 0) + 1 : 0;
    lengths.set(exchange, length);
    return length >= LONG_LOOP_TURNS;
  });
}

function hasRoundTrip({ requests }: Conversation): boolean {
  const models = requests.flatMap(({ exchange }) => (exchange.kind === "turn" ? [exchange.model] : []));
  const stays = models.filter((model, index) => model !== models[index - 1]);
  return new Set(stays).size < stays.length;
}

function anyRequest(holds: (request: AnalysedRequest) => boolean): (conversation: Conversation) => boolean {
  return ({ requests }) => requests.some(holds);
}

const SITUATIONS: [Situation["id"], string, (conversation: Conversation) => boolean][] = [
  [
    "compaction",
    "The first compaction or trim of the history",
    anyRequest(
      (request) =>
        Boolean(request.exchange.history.end?.compaction) ||
        request.exchange.contextEdited ||
        shows(request, "history_truncated", "history_summarised", "turns_removed", "tool_result_changed"),
    ),
  ],
  [
    "late_tool",
    "A tool that arrives or leaves mid-session",
    anyRequest((request) => {
      const { history } = request.exchange;
      return shows(request, "tools_changed") || Boolean(traitsOf(history).toolChange || history.end?.namedTools.length);
    }),
  ],
  [
    "instruction_change",
    "A change of mode or instructions",
    anyRequest((request) => shows(request, "system_changed") || addsInstruction(request)),
  ],
  ["long_tool_loop", `A long tool loop (${LONG_LOOP_TURNS} turns or more)`, hasLongLoop],
  ["model_round_trip", "A switch to another model and back", hasRoundTrip],
  [
    "resume",
    "Saving and resuming later (a pause of an hour or more)",
    anyRequest(
      ({ exchange, link }) => (exchange.logged.startedAt ?? 0) - (link?.parent.logged.startedAt ?? Infinity) >= RESUME_PAUSE_MS,
    ),
  ],
];

/** A conversation that replayed no thinking tested none of them. */
export function situationsOf(conversations: Conversation[]): Situation[] {
  const tested = conversations.filter(({ requests }) => requests.some(({ judgement }) => judgement.last?.replayed));
  return SITUATIONS.map(([id, label, occursIn]) => ({ id, label, covered: tested.some(occursIn) }));
}
