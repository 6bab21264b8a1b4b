import type { AnalysedRequest, Conversation } from "@/lib/analysis/analysis";
import type { Exchange } from "@/lib/analysis/read/exchange";
import { traitsOf } from "@/lib/analysis/read/message-traits";
import { CAUSES } from "@/lib/causes/causes";
import type { Situation } from "@/lib/protocol/results";

const LONG_LOOP_TURNS = 10;
/** No log shows a restart. A long pause is the nearest sign of one. */
const RESUME_PAUSE_MS = 60 * 60_000;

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

export const compacts = ({ exchange }: AnalysedRequest): boolean =>
  Boolean(exchange.history.end?.compaction) || exchange.contextEdited;
const changesTools = ({ exchange: { history } }: AnalysedRequest): boolean =>
  Boolean(traitsOf(history).toolChange || history.end?.namedTools.length);
export const resumes = ({ exchange, link }: AnalysedRequest): boolean =>
  (exchange.logged.startedAt ?? 0) - (link?.parent.logged.startedAt ?? Infinity) >= RESUME_PAUSE_MS;

/** An edit whose cause `exercises` a situation counts too. */
const SITUATIONS: [Situation["id"], string, (conversation: Conversation) => boolean][] = [
  ["compaction", "The first compaction or trim of the history", anyRequest(compacts)],
  ["late_tool", "A tool that arrives or leaves mid-session", anyRequest(changesTools)],
  ["instruction_change", "A change of mode or instructions", anyRequest(addsInstruction)],
  ["long_tool_loop", `A long tool loop (${LONG_LOOP_TURNS} turns or more)`, hasLongLoop],
  ["model_round_trip", "A switch to another model and back", hasRoundTrip],
  ["resume", "Saving and resuming later (a pause of an hour or more)", anyRequest(resumes)],
];

/** A conversation that replayed no thinking tested none of them. */
export function situationsOf(conversations: Conversation[]): Situation[] {
  const tested = conversations.filter(({ requests }) => requests.some(({ judgement }) => judgement.last?.replayed));
  const edits = tested.flatMap(({ requests }) => requests.flatMap((request) => request.edits));
  const edited = new Set<string | undefined>(edits.map(({ finding }) => CAUSES[finding.cause].exercises));
  return SITUATIONS.map(([id, label, occursIn]) => ({ id, label, covered: edited.has(id) || tested.some(occursIn) }));
}
