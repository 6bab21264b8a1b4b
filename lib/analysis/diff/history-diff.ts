import { isToolCall } from "@/lib/model/blocks";
import { getContentPath, listContentBack, type PlacedContent } from "../read/history";
import { findDivergence } from "../read/history/walks";
import { align, type Hunk } from "./align";
import { type Change, type EditCause, similarity } from "./change";
import {
  createChange,
  diffInPlace,
  diffPair,
  getNextMessagePath,
  isCallOrResult,
  readPlacedText,
  type Stretch,
} from "./in-place-changes";

/** A tool call or result stays the same thing while its id does. */
function getAlignmentKey({ content }: PlacedContent): string {
  return content.callId === null ? content.hash : `${isToolCall(content.type) ? "call" : "result"} ${content.callId}`;
}

const isByAssistant = (placed: PlacedContent | null | undefined): boolean => placed?.content.role === "assistant";

/** The first content of each assistant turn that lies wholly within the list. */
function listWholeTurns(contents: PlacedContent[], next: PlacedContent | undefined): PlacedContent[] {
  const starts = contents.filter((placed) => isByAssistant(placed) && !isByAssistant(placed.previous));
  const lastContinues = isByAssistant(contents.at(-1)) && isByAssistant(next);
  return lastContinues ? starts.slice(0, -1) : starts;
}

function hasAssistantUpTo(placed: PlacedContent | null): boolean {
  let at = placed;
  while (at && !isByAssistant(at)) at = at.previous;
  return at !== null && !at.content.compaction;
}

type ClassifiedStretch = Stretch & { turnsGone: boolean };

/** Whether turns left the history, as against being rewritten where they stand. */
function losesTurns({ removed, added }: Hunk<PlacedContent>, following: PlacedContent | undefined, atFront: boolean): boolean {
  const gone = listWholeTurns(removed, following);
  const come = added.filter((placed, index) => isByAssistant(placed) && !isByAssistant(added[index - 1]));
  if (gone.length !== come.length) return gone.length > come.length;
  // As many turns came as went. A summary with a made-up acknowledgement looks so too, but it is another reply.
  const replaced = gone.some(
    (placed, index) => placed.replyMark !== come[index]?.replyMark && placed.content.type !== "compaction",
  );
  const renamedCalls = removed.some(isCallOrResult) && added.some(isCallOrResult);
  return replaced && atFront && !renamedCalls && removed.some((placed) => !isByAssistant(placed));
}

function describeRemovedTurns({ removed, added, anchor }: Stretch): Change[] {
  const atFront = !hasAssistantUpTo(anchor);
  const [opening, newOpening] = [removed[0], added[0]];
  // A first message that is rendered anew is an edit of its own, not a summary.
  if (atFront && opening?.messageIndex === 0 && newOpening && added.length === 1) {
    const [old, current] = [readPlacedText(opening), readPlacedText(newOpening)];
    if (!current.startsWith(old) && similarity(old, current) > 0.7) {
      return [
        diffPair(opening, newOpening),
        createChange("history_truncated", removed.slice(1), [], getNextMessagePath(newOpening)),
      ];
    }
  }
  const cause: EditCause = !atFront ? "turns_removed" : added.length > 0 ? "history_summarised" : "history_truncated";
  const change = createChange(cause, removed, added, newOpening ? getContentPath(newOpening) : getNextMessagePath(anchor));
  // One tool turn that leaves from among others is no pruning, which goes by age.
  const pruned = added.length === 0 && removed.every(isCallOrResult) && !listContentBack(anchor, () => true).some(isCallOrResult);
  return [pruned ? { ...change, act: "pruned" } : change];
}

/** A repeated reminder or "continue" can line up inside a cut. What lies on either side of it is still one cut. */
function joinCuts(stretches: ClassifiedStretch[], right: PlacedContent[]): ClassifiedStretch[] {
  const joined: ClassifiedStretch[] = [];
  for (const stretch of stretches) {
    const last = joined.at(-1);
    const between = last ? right.slice(last.start + last.added.length, stretch.start) : [];
    const oneCut = last && (last.turnsGone ? stretch.turnsGone : stretch.turnsGone && !hasAssistantUpTo(last.anchor));
    if (last && oneCut && !between.some(isByAssistant)) {
      const added = [...last.added, ...stretch.added];
      const start = stretch.start + stretch.added.length - added.length;
      Object.assign(last, { removed: [...last.removed, ...stretch.removed], added, start, turnsGone: true });
    } else joined.push(stretch);
  }
  return joined;
}

function diffEditedPairs(pairs: [PlacedContent, PlacedContent][]): Change[] {
  return pairs
    .filter(([old, current]) => old.content.hash !== current.content.hash)
    .map(([old, current]) => diffPair(old, current));
}

/** For two versions of one turn. `anchor` is the later one's last content before it. */
export function diffTurnContent(before: PlacedContent[], after: PlacedContent[], anchor: PlacedContent | null): Change[] {
  const { pairs, hunks } = align(before, after, getAlignmentKey);
  return [...diffEditedPairs(pairs), ...diffInPlace(hunks.map((hunk) => ({ ...hunk, anchor: after[hunk.start - 1] ?? anchor })))];
}

/** Whether the two agree from their ends back to where the log of one was cut. */
function agreeSinceCut(before: PlacedContent | null, after: PlacedContent | null): boolean {
  let [a, b] = [before, after];
  while (a && b && !a.content.gap && a.content.hash === b.content.hash) [a, b] = [a.previous, b.previous];
  return Boolean(a?.content.gap || b?.content.gap);
}

/** Names each way in which two message histories differ. What a limit cut from the log is none. */
export function historyChanges(before: PlacedContent | null, after: PlacedContent | null): Change[] {
  const gaps = [before?.gap, after?.gap];
  const cut = gaps.includes("before");
  if (gaps.includes("after") || (cut && agreeSinceCut(before, after))) return [];
  const { before: left, after: right, commonEnd: common } = findDivergence(before, after);
  const { pairs, hunks } = align(left, right, getAlignmentKey);
  const nextOf = new Map(left.map((placed, index) => [placed, left[index + 1]]));
  const stretches = hunks.map((hunk): ClassifiedStretch => {
    const anchor = right[hunk.start - 1] ?? common;
    const last = hunk.removed.at(-1);
    return { anchor, turnsGone: losesTurns(hunk, last && nextOf.get(last), !hasAssistantUpTo(anchor)), ...hunk };
  });
  const joined = joinCuts(cut ? stretches.filter(({ anchor }) => anchor && !anchor.content.gap) : stretches, right);
  return [
    ...diffEditedPairs(pairs),
    ...joined.filter((stretch) => stretch.turnsGone).flatMap(describeRemovedTurns),
    ...diffInPlace(joined.filter((stretch) => !stretch.turnsGone)),
  ].sort((a, b) => a.messageIndex - b.messageIndex);
}
