import { isToolCall } from "@/lib/model/blocks";
import { getContentPath, listContentBack, type PlacedContent } from "../read/history/nodes";
import { findDivergence } from "../read/history/walks";
import { align, type Hunk } from "./align";
import { type Change, type EditCause, measureSimilarity } from "./change";
import {
  createChange,
  diffInPlace,
  diffPair,
  getNextMessagePath,
  isCallOrResult,
  readPlacedText,
  type Stretch,
} from "./in-place-changes";

/**
 * Diffs two message histories. It aligns their content, and classifies each stretch that differs: either whole turns were
 * removed (a truncation, a summary), or content was changed in place (`in-place-changes.ts`).
 */
/**
 * A tool call or result is aligned by its id, so that an edited result is paired with its old version. All else goes by its
 * hash.
 */
function getAlignmentKey({ content }: PlacedContent): string {
  return content.callId === null ? content.hash : `${isToolCall(content.type) ? "call" : "result"} ${content.callId}`;
}

const isByAssistant = (placed: PlacedContent | null | undefined): boolean => placed?.content.role === "assistant";

/** The first content of each assistant turn that lies wholly within the list. `next` is the content after the list. */
function listWholeTurns(contents: PlacedContent[], next: PlacedContent | undefined): PlacedContent[] {
  const starts = contents.filter((placed) => isByAssistant(placed) && !isByAssistant(placed.previous));
  const lastContinues = isByAssistant(contents.at(-1)) && isByAssistant(next);
  return lastContinues ? starts.slice(0, -1) : starts;
}

function hasAssistantUpTo(placed: PlacedContent | null): boolean {
  let node = placed;
  while (node && !isByAssistant(node)) node = node.previous;
  return node !== null && !node.content.compaction;
}

type ClassifiedStretch = Stretch & { removesTurns: boolean };

/** Whether turns were removed from the history, as opposed to being rewritten where they stand. */
function losesTurns({ removed, added }: Hunk<PlacedContent>, following: PlacedContent | undefined, atFront: boolean): boolean {
  const removedTurns = listWholeTurns(removed, following);
  const addedTurns = added.filter((placed, index) => isByAssistant(placed) && !isByAssistant(added[index - 1]));
  if (removedTurns.length !== addedTurns.length) return removedTurns.length > addedTurns.length;
  // A summary with a made-up acknowledgement can add as many turns as it removes, but its turn is then a different reply.
  const hasOtherReply = removedTurns.some(
    (placed, index) => placed.replyMark !== addedTurns[index]?.replyMark && placed.content.type !== "compaction",
  );
  const mayRenameCalls = removed.some(isCallOrResult) && added.some(isCallOrResult);
  return hasOtherReply && atFront && !mayRenameCalls && removed.some((placed) => !isByAssistant(placed));
}

function describeRemovedTurns({ removed, added, anchor }: Stretch): Change[] {
  const atFront = !hasAssistantUpTo(anchor);
  const [opening] = removed;
  const [newOpening] = added;
  // A first message that was rendered again and is still much the same is an edit of its own, and not a summary.
  if (atFront && opening?.messageIndex === 0 && newOpening && added.length === 1) {
    const old = readPlacedText(opening);
    const current = readPlacedText(newOpening);
    if (!current.startsWith(old) && measureSimilarity(old, current) > 0.7) {
      return [
        diffPair(opening, newOpening),
        createChange("history_truncated", removed.slice(1), [], getNextMessagePath(newOpening)),
      ];
    }
  }
  const causeAtFront = added.length > 0 ? "history_summarised" : "history_truncated";
  const cause: EditCause = atFront ? causeAtFront : "turns_removed";
  const change = createChange(cause, removed, added, newOpening ? getContentPath(newOpening) : getNextMessagePath(anchor));
  // Pruning removes the oldest tool calls first. If an older call is still there, this removal is something else.
  const pruned = added.length === 0 && removed.every(isCallOrResult) && !listContentBack(anchor, () => true).some(isCallOrResult);
  return [pruned ? { ...change, act: "pruned" } : change];
}

/**
 * A repeated reminder or "continue" inside removed turns can align by chance, and split one removal in two. Joins such halves
 * again.
 */
function joinSplitRemovals(stretches: ClassifiedStretch[], right: PlacedContent[]): ClassifiedStretch[] {
  const joined: ClassifiedStretch[] = [];
  for (const stretch of stretches) {
    const last = joined.at(-1);
    const between = last ? right.slice(last.start + last.added.length, stretch.start) : [];
    const isOneRemoval =
      last && (last.removesTurns ? stretch.removesTurns : stretch.removesTurns && !hasAssistantUpTo(last.anchor));
    if (last && isOneRemoval && !between.some(isByAssistant)) {
      const added = [...last.added, ...stretch.added];
      const start = stretch.start + stretch.added.length - added.length;
      Object.assign(last, { removed: [...last.removed, ...stretch.removed], added, start, removesTurns: true });
    } else joined.push(stretch);
  }
  return joined;
}

function diffEditedPairs(pairs: [PlacedContent, PlacedContent][]): Change[] {
  return pairs
    .filter(([old, current]) => old.content.hash !== current.content.hash)
    .map(([old, current]) => diffPair(old, current));
}

/** Diffs two versions of one turn. `anchor` is the last content before the later version. */
export function diffTurnContent(before: PlacedContent[], after: PlacedContent[], anchor: PlacedContent | null): Change[] {
  const { pairs, hunks } = align(before, after, getAlignmentKey);
  return [...diffEditedPairs(pairs), ...diffInPlace(hunks.map((hunk) => ({ ...hunk, anchor: after[hunk.start - 1] ?? anchor })))];
}

/** Whether the two histories agree from their ends back to where a logger cut one of them off. */
function agreeSinceCut(before: PlacedContent | null, after: PlacedContent | null): boolean {
  let a = before;
  let b = after;
  while (a && b && !a.content.omitted && a.content.hash === b.content.hash) {
    a = a.previous;
    b = b.previous;
  }
  return Boolean(a?.content.omitted || b?.content.omitted);
}

/** The changes between two message histories, in order of position. Content that a logger cut off does not count as a change. */
export function diffHistories(before: PlacedContent | null, after: PlacedContent | null): Change[] {
  const gaps = [before?.omitted, after?.omitted];
  const isStartCut = gaps.includes("before");
  if (gaps.includes("after") || (isStartCut && agreeSinceCut(before, after))) return [];
  const { before: left, after: right, commonEnd: common } = findDivergence(before, after);
  const { pairs, hunks } = align(left, right, getAlignmentKey);
  const nextByContent = new Map(left.map((placed, index) => [placed, left[index + 1]]));
  const stretches = hunks.map((hunk): ClassifiedStretch => {
    const anchor = right[hunk.start - 1] ?? common;
    const last = hunk.removed.at(-1);
    return { anchor, removesTurns: losesTurns(hunk, last && nextByContent.get(last), !hasAssistantUpTo(anchor)), ...hunk };
  });
  const joined = joinSplitRemovals(
    isStartCut ? stretches.filter(({ anchor }) => anchor && !anchor.content.omitted) : stretches,
    right,
  );
  return [
    ...diffEditedPairs(pairs),
    ...joined.filter((stretch) => stretch.removesTurns).flatMap(describeRemovedTurns),
    ...diffInPlace(joined.filter((stretch) => !stretch.removesTurns)),
  ].sort((a, b) => a.messageIndex - b.messageIndex);
}
