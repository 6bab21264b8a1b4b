import type { AnalysedRequest, Conversation } from "@/lib/analysis/analysis";
import type { Exchange } from "@/lib/analysis/read/exchange";
import { getTraits } from "@/lib/analysis/read/message-traits";
import { CAUSES } from "@/lib/causes/causes";
import type { Situation } from "@/lib/protocol/results";
import { type Examination, revealStages, selectConversations } from "../examination";
import { replaysThinking } from "./doubts";

/** Finds which of the situations that often break thinking a log went through. A healthy log proves nothing about the others. */

const LONG_LOOP_TURNS = 10;
/** A log cannot show that a session was saved and resumed. A long pause is the best available sign. */
const RESUME_PAUSE_MS = 60 * 60_000;

/** Whether a request that continues a conversation has a system-role instruction after its last assistant message. */
function addsInstruction({ exchange, link }: AnalysedRequest): boolean {
  if (!link) return false;
  for (let history = exchange.history; history.previous && history.message?.role !== "assistant"; history = history.previous) {
    const { message } = history;
    if (message?.role === "system" && !message.toolChanges && message.blockCount > 0) return true;
  }
  return false;
}

/** Whether `LONG_LOOP_TURNS` requests in a row sent only tool results, with no new input from the user. */
function hasLongToolLoop({ requests }: Conversation): boolean {
  const loopLengths = new Map<Exchange, number>();
  return requests.some(({ exchange, link }) => {
    const length = link && !exchange.history.afterInput ? (loopLengths.get(link.parent) ?? 0) + 1 : 0;
    loopLengths.set(exchange, length);
    return length >= LONG_LOOP_TURNS;
  });
}

/** Whether the conversation returned to a model that it had left, as in A A B A. */
function hasModelRoundTrip({ requests }: Conversation): boolean {
  const models = requests.flatMap(({ exchange }) => (exchange.kind === "turn" ? [exchange.model] : []));
  const withoutRepeats = models.filter((model, index) => model !== models[index - 1]);
  return new Set(withoutRepeats).size < withoutRepeats.length;
}

export function isCompacted({ exchange }: AnalysedRequest): boolean {
  return Boolean(exchange.history.end?.compaction) || exchange.contextEdited;
}

function changesTools({ exchange: { history } }: AnalysedRequest): boolean {
  return Boolean(getTraits(history).toolChange || history.end?.namedTools.length);
}

export function followsLongPause({ exchange, link }: AnalysedRequest): boolean {
  return (exchange.logged.startedAt ?? 0) - (link?.parent.logged.startedAt ?? Infinity) >= RESUME_PAUSE_MS;
}

const SITUATIONS: { id: Situation["id"]; label: string; occursIn(conversation: Conversation): boolean }[] = [
  {
    id: "compaction",
    label: "The first compaction or trim of the history",
    occursIn: ({ requests }) => requests.some(isCompacted),
  },
  {
    id: "late_tool",
    label: "A tool that arrives or leaves mid-session",
    occursIn: ({ requests }) => requests.some(changesTools),
  },
  {
    id: "instruction_change",
    label: "A change of mode or instructions",
    occursIn: ({ requests }) => requests.some(addsInstruction),
  },
  { id: "long_tool_loop", label: `A long tool loop (${LONG_LOOP_TURNS} turns or more)`, occursIn: hasLongToolLoop },
  { id: "model_round_trip", label: "A switch to another model and back", occursIn: hasModelRoundTrip },
  {
    id: "resume",
    label: "Saving and resuming later (a pause of an hour or more)",
    occursIn: ({ requests }) => requests.some(followsLongPause),
  },
];

/**
 * Lists every situation, with whether the given conversations (by default all) covered it. Only conversations that replayed
 * thinking count. An edit covers a situation too: a client that trims its history has been through `compaction`.
 */
export function listSituations(examination: Examination, conversationIndexes?: number[]): Situation[] {
  const conversations = selectConversations(revealStages(examination), conversationIndexes);
  const tested = conversations.filter(({ requests }) => requests.some(replaysThinking));
  const edits = tested.flatMap(({ requests }) => requests.flatMap((request) => request.edits));
  const coveredByEdits = new Set<string | undefined>(edits.map(({ finding }) => CAUSES[finding.cause].exercises));
  return SITUATIONS.map(({ id, label, occursIn }) => ({ id, label, covered: coveredByEdits.has(id) || tested.some(occursIn) }));
}
