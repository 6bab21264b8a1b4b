import { type Hash, hashOf } from "@/lib/model/content-store";
import type { Effort } from "@/lib/model/vocabulary";
import type { Item, MessageFacts, Thought } from "./message";

/**
 * The state of a conversation after each message. Requests that begin alike share their positions, so each distinct
 * message is looked at once, however often it is resent.
 */

/** An item in its place. The list runs back to the first message, or to the last compaction block. */
export interface Entry {
  previous: Entry | null;
  item: Item;
  messageIndex: number;
  depth: number;
  /** Of all items up to this one. Message boundaries and thinking leave no trace in it. */
  history: Hash;
  /** These three cover all items up to this one. */
  masked: boolean;
  namedTools: readonly string[];
  compaction: Entry | null;
  /** The first signature in the item's message, which tells an edited reply from another reply. */
  replyMark: string | null;
}

/** A thinking block in its place. */
export interface Sighting {
  thought: Thought;
  messageIndex: number;
  path: string;
  /** The last item before it. */
  entry: Entry | null;
}

/** A run of assistant messages, which the API takes as one. */
export interface AssistantTurn {
  previous: AssistantTurn | null;
  /** The position before its first message. */
  from: Position;
  messages: MessageFacts[];
  sightings: Sighting[];
  /** The last item up to its end. */
  end: Entry | null;
}

export interface Position {
  previous: Position | null;
  message: MessageFacts | null;
  /** The number of messages so far. */
  length: number;
  entry: Entry | null;
  turn: AssistantTurn | null;
  /** The per-message level in force, and the one that waits for new input. */
  effort: Effort | null;
  waitingEffort: Effort | null;
  /** The last message, system-role ones aside, is a user's new input. */
  afterInput: boolean;
}

export function emptyPosition(): Position {
  return {
    previous: null,
    message: null,
    length: 0,
    entry: null,
    turn: null,
    effort: null,
    waitingEffort: null,
    afterInput: false,
  };
}

export function historyOf(entry: Entry | null): Hash {
  return entry?.history ?? "";
}

export function addEntry(last: Entry | null, item: Item, messageIndex: number, replyMark: string | null): Entry {
  const previous = item.compaction ? null : last;
  const named = previous?.namedTools ?? [];
  const entry: Entry = {
    previous,
    item,
    messageIndex,
    depth: (previous?.depth ?? 0) + 1,
    history: hashOf(historyOf(previous) + item.hash),
    masked: item.masked || (previous?.masked ?? false),
    namedTools: item.namedTools.some((name) => !named.includes(name)) ? [...new Set([...named, ...item.namedTools])] : named,
    compaction: previous?.compaction ?? null,
    replyMark,
  };
  if (item.compaction) entry.compaction = entry;
  return entry;
}

function effortAfter(from: Position, message: MessageFacts): Pick<Position, "effort" | "waitingEffort" | "afterInput"> {
  if (message.role === "system") {
    const { effort, waitingEffort, afterInput } = from;
    if (message.effort === null) return { effort, waitingEffort, afterInput };
    return afterInput
      ? { effort: message.effort, waitingEffort: null, afterInput }
      : { effort, waitingEffort: message.effort, afterInput };
  }
  if (message.newInput) return { effort: from.waitingEffort ?? from.effort, waitingEffort: null, afterInput: true };
  const summarised = message.pieces.some((piece) => piece.kind === "item" && piece.compaction?.signature);
  return { effort: summarised ? null : from.effort, waitingEffort: summarised ? null : from.waitingEffort, afterInput: false };
}

export function advance(from: Position, message: MessageFacts): Position {
  const messageIndex = from.length;
  const replyMark = message.pieces.find((piece) => piece.kind === "thought")?.signature || null;
  const sightings: Sighting[] = [];
  let entry = from.entry;
  for (const piece of message.pieces) {
    if (piece.kind === "item") entry = addEntry(entry, piece, messageIndex, replyMark);
    else sightings.push({ thought: piece, messageIndex, path: `messages.${messageIndex}.content.${piece.contentIndex}`, entry });
  }

  let turn = from.turn;
  if (message.role === "assistant") {
    turn =
      turn && from.message?.role === "assistant"
        ? { ...turn, messages: [...turn.messages, message], sightings: [...turn.sightings, ...sightings], end: entry }
        : { previous: turn, from, messages: [message], sightings, end: entry };
  }
  return { previous: from, message, length: messageIndex + 1, entry, turn, ...effortAfter(from, message) };
}

export function messagesUpTo(position: Position): MessageFacts[] {
  const messages: MessageFacts[] = [];
  for (let at: Position | null = position; at?.message; at = at.previous) messages.push(at.message);
  return messages.reverse();
}

export function itemsIn(messages: MessageFacts[]): Item[] {
  return messages.flatMap((message) => message.pieces.filter((piece) => piece.kind === "item"));
}

export function pathOf({ item, messageIndex }: Entry): string {
  if (item.type === "message") return `messages.${messageIndex}`;
  return item.contentIndex === null
    ? `messages.${messageIndex}.content`
    : `messages.${messageIndex}.content.${item.contentIndex}`;
}
