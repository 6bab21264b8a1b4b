import type { Effort } from "@/lib/model/api-terms";
import { formatBlockPath } from "@/lib/model/blocks";
import type { Content, Message, Thinking } from "../message";
import { EMPTY_HASH, extendHash, type HistoryHash } from "./hash";

/**
 * A history is a request's messages up to some point.
 *
 * Every request resends all earlier messages, so 1,000 turns send about a million messages, of which 2,000 are distinct. A
 * history is therefore an immutable linked list that points backwards, and requests that begin alike share its nodes.
 * `appendMessage` extends three such lists at once:
 *
 *     messages        user: "Fix it."   assistant: [thinking sig-1] [tool_use]   user: [tool_result]
 *     History         length 1      <-  length 2                             <-  length 3
 *     PlacedContent   "Fix it."     <-                              tool_use <-  tool_result
 *     AssistantTurn                     thinking: [sig-1, which `follows` "Fix it."]
 *
 * Invariant: two `PlacedContent` nodes have the same `historyHash` exactly when the API sees the same content up to them. So
 * "were the messages before sig-1 edited?" is one comparison of `follows.historyHash`, then and now.
 *
 * After an early edit, the nodes behind the edit are built on demand (`shared-suffix.ts`). Following `previous` for a few
 * steps is fine. To go through a whole history for every request, use `turns.ts` and `walks.ts`, which build nothing.
 */

/** One piece of content at its position in a history. The list runs back to the first message, or to the last compaction block. */
export interface PlacedContent {
  previous: PlacedContent | null;
  content: Content;
  messageIndex: number;
  /** The number of nodes in the list up to here, counted from 1. */
  depth: number;
  /** The hash of all content up to here. Message boundaries and thinking blocks do not affect it. */
  historyHash: HistoryHash;
  /** Whether a logger masked any content up to here. */
  masked: boolean;
  /** The latest `Content.omitted` up to here. */
  omitted: Content["omitted"];
  /** The deferred tools that any content up to here refers to. */
  namedTools: readonly string[];
  /** The compaction block at which the list starts, if any. */
  compaction: PlacedContent | null;
  /** The first thinking signature in this content's message. Diff uses it to tell an edited reply from a different reply. */
  replyMark: string | null;
}

/** A thinking block at its position in a history. */
export interface PlacedThinking {
  thinking: Thinking;
  messageIndex: number;
  /** For example `messages.1.content.0`. */
  path: string;
  /** The last content before the block, which is the end of the block's prefix. */
  follows: PlacedContent | null;
}

/** Consecutive assistant messages, which the API treats as one. */
export interface AssistantTurn {
  previous: AssistantTurn | null;
  /** The history before the turn's first message, so `from.length` is that message's index. */
  from: History;
  messages: Message[];
  thinking: PlacedThinking[];
  /** The last content up to the end of the turn. */
  end: PlacedContent | null;
}

export interface History {
  previous: History | null;
  /** The last message. Null only in the empty history. */
  message: Message | null;
  /** The number of messages. */
  length: number;
  /** The last content. */
  end: PlacedContent | null;
  /** The last assistant turn. */
  turn: AssistantTurn | null;
  /** The effort level that a system-role message has put in force. */
  effort: Effort | null;
  /** An effort level that was set during a tool loop, and takes effect at the user's next input. */
  waitingEffort: Effort | null;
  /** Whether the last message, system-role messages aside, is new input from the user and not just tool results. */
  afterInput: boolean;
}

type EffortState = Pick<History, "effort" | "waitingEffort" | "afterInput">;

const NO_EFFORT: EffortState = { effort: null, waitingEffort: null, afterInput: false };
export const EMPTY_HISTORY: History = { previous: null, message: null, length: 0, end: null, turn: null, ...NO_EFFORT };

export function getHistoryHash(end: Pick<PlacedContent, "historyHash"> | null): HistoryHash {
  return end?.historyHash ?? EMPTY_HASH;
}

/** Appends content to a list. A compaction block starts a new list, because the API ignores what precedes the block. */
export function placeAfter(
  last: PlacedContent | null,
  content: Content,
  messageIndex: number,
  replyMark: string | null,
): PlacedContent {
  const previous = content.compaction ? null : last;
  const namedSoFar = previous?.namedTools ?? [];
  const namesNewTool = content.namedTools.some((name) => !namedSoFar.includes(name));
  const depth = (previous?.depth ?? 0) + 1;
  const end: PlacedContent = {
    previous,
    content,
    messageIndex,
    depth,
    historyHash: extendHash(getHistoryHash(previous), content.coefficient, depth),
    masked: content.masked || (previous?.masked ?? false),
    omitted: content.omitted ?? previous?.omitted ?? null,
    namedTools: namesNewTool ? [...new Set([...namedSoFar, ...content.namedTools])] : namedSoFar,
    compaction: previous?.compaction ?? null,
    replyMark,
  };
  if (content.compaction) end.compaction = end;
  return end;
}

const contentWithoutSystem = new WeakMap<PlacedContent, PlacedContent | null>();

/** The same list without system-role messages, as a client sends it to a model that refuses them. Memoized per node. */
export function dropSystemMessages(last: PlacedContent | null): PlacedContent | null {
  const pending: PlacedContent[] = [];
  let node = last;
  for (; node && !contentWithoutSystem.has(node); node = node.previous) pending.push(node);

  let end = (node && contentWithoutSystem.get(node)) ?? null;
  for (const placed of pending.reverse()) {
    const { content, previous, messageIndex, replyMark } = placed;
    if (content.role !== "system") end = end === previous ? placed : placeAfter(end, content, messageIndex, replyMark);
    contentWithoutSystem.set(placed, end);
  }
  return end;
}

/** Walks back from `last` for as long as `isWanted` holds, and returns that content oldest first. */
export function listContentBack(last: PlacedContent | null, isWanted: (placed: PlacedContent) => boolean): PlacedContent[] {
  const found: PlacedContent[] = [];
  for (let node = last; node && isWanted(node); node = node.previous) found.push(node);
  return found.reverse();
}

function advanceEffort({ effort, waitingEffort, afterInput }: History, message: Message): EffortState {
  if (message.role === "system") {
    if (message.effort === null) return { effort, waitingEffort, afterInput };
    if (afterInput) return { effort: message.effort, waitingEffort: null, afterInput };
    return { effort, waitingEffort: message.effort, afterInput };
  }
  if (message.newInput) return { effort: waitingEffort ?? effort, waitingEffort: null, afterInput: true };
  const hasSignedSummary = message.blocks.some((block) => block.kind === "content" && block.compaction?.signature);
  return hasSignedSummary ? NO_EFFORT : { effort, waitingEffort, afterInput: false };
}

/** Starts a turn with an assistant message, or adds the message to the turn that `from` ends with. */
function appendToTurn(from: History, message: Message, thinking: PlacedThinking[], end: PlacedContent | null): AssistantTurn {
  const { turn } = from;
  if (!turn || from.message?.role !== "assistant") return { previous: turn, from, messages: [message], thinking, end };
  return {
    previous: turn.previous,
    from: turn.from,
    messages: [...turn.messages, message],
    thinking: [...turn.thinking, ...thinking],
    end,
  };
}

export function appendMessage(from: History, message: Message): History {
  const messageIndex = from.length;
  const replyMark = message.blocks.find((block) => block.kind === "thinking")?.signature || null;
  const thinking: PlacedThinking[] = [];
  let end = from.end;
  for (const block of message.blocks) {
    if (block.kind === "content") end = placeAfter(end, block, messageIndex, replyMark);
    else thinking.push({ thinking: block, messageIndex, path: formatBlockPath(messageIndex, block.contentIndex), follows: end });
  }
  const turn = message.role === "assistant" ? appendToTurn(from, message, thinking, end) : from.turn;
  return { previous: from, message, length: messageIndex + 1, end, turn, ...advanceEffort(from, message) };
}

/** The messages' blocks without their thinking. */
export function listContent(messages: Message[]): Content[] {
  const contents: Content[] = [];
  for (const { blocks } of messages) for (const block of blocks) if (block.kind === "content") contents.push(block);
  return contents;
}

/** Whether nothing stands between two thinking blocks of one turn. Blank text is not content, but it does separate them. */
export function areAdjacent(a: PlacedThinking, b: PlacedThinking): boolean {
  const distance = Math.abs(a.thinking.contentIndex - b.thinking.contentIndex);
  return a.follows === b.follows && (a.messageIndex !== b.messageIndex || distance === 1);
}

/** `messages.2.content.0` for a block, `messages.2.content` for content sent as a string, `messages.2` for a whole message. */
export function getContentPath({ content, messageIndex }: PlacedContent): string {
  if (content.type === "message") return `messages.${messageIndex}`;
  return content.contentIndex === null ? `messages.${messageIndex}.content` : formatBlockPath(messageIndex, content.contentIndex);
}
