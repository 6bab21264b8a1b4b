import { blockPath } from "@/lib/model/blocks";
import type { Effort } from "@/lib/model/vocabulary";
import type { Content, Message, Thinking } from "../message";
import { EMPTY_HASH, extendHash, type HistoryHash } from "./hash";

/**
 * A history is the messages up to some point. Requests that begin alike share the histories of that beginning, so each
 * distinct message is looked at once, however often it is resent.
 */

/**
 * After an early edit, the rest of a history is the same messages behind another past. A graft gives that rest without
 * copying it: it stands for whatever follows `stock`, as if that followed `base`. A place in it is made when it is first
 * asked for, so a stage that looks at every request must not step through them all. The walks below do not.
 */
export interface Graft {
  readonly base: EndsInContent;
  readonly stock: EndsInContent;
  history(source: History): History;
  content(source: PlacedContent | null): PlacedContent | null;
  turn(source: AssistantTurn | null): AssistantTurn | null;
  /** The same as `content`, in an object that nothing keeps. */
  glance(source: PlacedContent | null): PlacedContent | null;
  /** These two give undefined where nothing has asked for the place. */
  madeContent(source: PlacedContent): PlacedContent | undefined;
  madeTurn(source: AssistantTurn): AssistantTurn | undefined;
}

export type EndsInContent = History & { end: PlacedContent };

/** For a place in a graft: the graft, and the same place after the other past. */
interface MayBeGrafted<Place> {
  readonly graft?: Graft;
  readonly source?: Place;
}

/** Content in its place. The list runs back to the first message, or to the last compaction block. */
export interface PlacedContent extends MayBeGrafted<PlacedContent> {
  previous: PlacedContent | null;
  content: Content;
  messageIndex: number;
  depth: number;
  /** Of all content up to here. Message boundaries and thinking leave no trace in it. */
  historyHash: HistoryHash;
  /** These four cover all content up to here. */
  masked: boolean;
  gap: Content["gap"];
  namedTools: readonly string[];
  compaction: PlacedContent | null;
  /** The first signature in its message, which tells an edited reply from another reply. */
  replyMark: string | null;
}

/** A thinking block in its place. */
export interface PlacedThinking {
  thinking: Thinking;
  messageIndex: number;
  path: string;
  /** The last content before it. */
  follows: PlacedContent | null;
}

/** A run of assistant messages, which the API takes as one. */
export interface AssistantTurn extends MayBeGrafted<AssistantTurn> {
  previous: AssistantTurn | null;
  /** The history before its first message. */
  from: History;
  messages: Message[];
  thinking: PlacedThinking[];
  /** The last content up to its end. */
  end: PlacedContent | null;
}

export interface History extends MayBeGrafted<History> {
  previous: History | null;
  message: Message | null;
  /** The number of messages so far. */
  length: number;
  end: PlacedContent | null;
  turn: AssistantTurn | null;
  /** The per-message level in force, and the one that waits for new input. */
  effort: Effort | null;
  waitingEffort: Effort | null;
  /** The last message, system-role ones aside, is a user's new input. */
  afterInput: boolean;
}

const NO_EFFORT = { effort: null, waitingEffort: null, afterInput: false };
export const EMPTY_HISTORY: History = { previous: null, message: null, length: 0, end: null, turn: null, ...NO_EFFORT };

export function hashUpTo(end: Pick<PlacedContent, "historyHash"> | null): HistoryHash {
  return end?.historyHash ?? EMPTY_HASH;
}

export function placeAfter(
  last: PlacedContent | null,
  content: Content,
  messageIndex: number,
  replyMark: string | null,
): PlacedContent {
  const previous = content.compaction ? null : last;
  const named = previous?.namedTools ?? [];
  const depth = (previous?.depth ?? 0) + 1;
  const end: PlacedContent = {
    previous,
    content,
    messageIndex,
    depth,
    historyHash: extendHash(hashUpTo(previous), content.coefficient, depth),
    masked: content.masked || (previous?.masked ?? false),
    gap: content.gap ?? previous?.gap ?? null,
    namedTools: content.namedTools.some((name) => !named.includes(name))
      ? [...new Set([...named, ...content.namedTools])]
      : named,
    compaction: previous?.compaction ?? null,
    replyMark,
  };
  if (content.compaction) end.compaction = end;
  return end;
}

const contentWithoutSystem = new WeakMap<PlacedContent, PlacedContent | null>();

/** The same content, as a model that takes no system-role messages is sent it. */
export function dropSystemMessages(last: PlacedContent | null): PlacedContent | null {
  const pending: PlacedContent[] = [];
  let at = last;
  for (; at && !contentWithoutSystem.has(at); at = at.previous) pending.push(at);
  return pending.reduceRight(
    (end, placed) => {
      const { content, previous, messageIndex, replyMark } = placed;
      const next =
        content.role === "system" ? end : end === previous ? placed : placeAfter(end, content, messageIndex, replyMark);
      contentWithoutSystem.set(placed, next);
      return next;
    },
    (at && contentWithoutSystem.get(at)) ?? null,
  );
}

/** The content from `last` back to where `holds` first fails, oldest first. */
export function listContentBack(last: PlacedContent | null, holds: (placed: PlacedContent) => boolean): PlacedContent[] {
  const found: PlacedContent[] = [];
  for (let at = last; at && holds(at); at = at.previous) found.push(at);
  return found.reverse();
}

function advanceEffort(from: History, message: Message): Pick<History, "effort" | "waitingEffort" | "afterInput"> {
  if (message.role === "system") {
    const { effort, waitingEffort, afterInput } = from;
    if (message.effort === null) return { effort, waitingEffort, afterInput };
    return afterInput
      ? { effort: message.effort, waitingEffort: null, afterInput }
      : { effort, waitingEffort: message.effort, afterInput };
  }
  if (message.newInput) return { effort: from.waitingEffort ?? from.effort, waitingEffort: null, afterInput: true };
  const summarised = message.blocks.some((block) => block.kind === "content" && block.compaction?.signature);
  return summarised ? NO_EFFORT : { effort: from.effort, waitingEffort: from.waitingEffort, afterInput: false };
}

export function appendMessage(from: History, message: Message): History {
  const messageIndex = from.length;
  const replyMark = message.blocks.find((block) => block.kind === "thinking")?.signature || null;
  const thinking: PlacedThinking[] = [];
  let end = from.end;
  for (const block of message.blocks) {
    if (block.kind === "content") end = placeAfter(end, block, messageIndex, replyMark);
    else thinking.push({ thinking: block, messageIndex, path: blockPath(messageIndex, block.contentIndex), follows: end });
  }

  let turn = from.turn;
  if (message.role === "assistant") {
    turn =
      turn && from.message?.role === "assistant"
        ? {
            previous: turn.previous,
            from: turn.from,
            messages: [...turn.messages, message],
            thinking: [...turn.thinking, ...thinking],
            end,
          }
        : { previous: turn, from, messages: [message], thinking, end };
  }
  return { previous: from, message, length: messageIndex + 1, end, turn, ...advanceEffort(from, message) };
}

export function messagesUpTo(history: History): Message[] {
  const messages: Message[] = [];
  for (let at: History | null = history; at?.message; at = at.graft ? at.graft.base : at.previous) {
    if (!at.graft) messages.push(at.message);
    for (let source = at.source; source?.message && source !== at.graft?.stock; source = source.previous ?? undefined)
      messages.push(source.message);
  }
  return messages.reverse();
}

/** Turns of one history that follow one another. In a graft they are its sources, which lie behind another past. */
export interface TurnRun {
  graft: Graft | null;
  turns: AssistantTurn[];
}

/**
 * The turns up to `last`, oldest first, without making those of a graft. They start after the last one that `isDone`,
 * which comes with them.
 */
export function turnRuns(
  last: AssistantTurn | null,
  isDone: (turn: AssistantTurn) => boolean = () => false,
): { done: AssistantTurn | null; runs: TurnRun[] } {
  const runs: TurnRun[] = [];
  let [at, done]: (AssistantTurn | null)[] = [last, null];
  while (at && !done) {
    const { graft = null, source = at } = at;
    const turns: AssistantTurn[] = [];
    for (at = source; at && (graft ? at !== graft.stock.turn : !at.graft) && !done; at = at.previous) {
      const made = graft ? graft.madeTurn(at) : at;
      if (made && isDone(made)) done = made;
      else turns.push(at);
    }
    runs.push({ graft, turns: turns.reverse() });
    if (graft) at = graft.base.turn;
  }
  return { done: done ?? null, runs: runs.reverse() };
}

/** For a look at their messages alone. */
export const turnsLike = (last: AssistantTurn | null): AssistantTurn[] => turnRuns(last).runs.flatMap(({ turns }) => turns);

/** The turn that starts at this message. */
export function findTurnAt(last: AssistantTurn | null, messageIndex: number): AssistantTurn | null {
  let at = last;
  while (at?.graft ? at.graft.base.length > messageIndex : at && at.from.length > messageIndex)
    at = (at?.graft ? at.graft.base.turn : at?.previous) ?? null;
  if (!at?.graft) return at;
  return at.graft.turn(findTurnAt(at.source ?? null, messageIndex));
}

export function contentIn(messages: Message[]): Content[] {
  const contents: Content[] = [];
  for (const { blocks } of messages) for (const block of blocks) if (block.kind === "content") contents.push(block);
  return contents;
}

/** Whether nothing stands between two blocks of one turn. Blank text is no content, and still parts them. */
export function areAdjacent(a: PlacedThinking, b: PlacedThinking): boolean {
  const apart = Math.abs(a.thinking.contentIndex - b.thinking.contentIndex);
  return a.follows === b.follows && (a.messageIndex !== b.messageIndex || apart === 1);
}

export function getContentPath({ content, messageIndex }: PlacedContent): string {
  if (content.type === "message") return `messages.${messageIndex}`;
  return content.contentIndex === null ? `messages.${messageIndex}.content` : blockPath(messageIndex, content.contentIndex);
}
