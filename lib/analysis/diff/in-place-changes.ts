import { asArray, asObject, asString, type Json } from "@/lib/base/json";
import { getOrCreate, pluck } from "@/lib/base/maps";
import { isMedia, isToolCall } from "@/lib/model/blocks";
import { getContentPath, type PlacedContent } from "../read/history/nodes";
import type { Content } from "../read/message";
import type { Hunk } from "./align";
import { type Change, type EditCause, findFirstDifference, getChangeKind, mayBeSame, measureSimilarity } from "./change";

/** Classifies changes that leave every turn in the history: content that was edited, removed, inserted or moved. */

export function readPlacedText(placed: PlacedContent): string {
  const value = placed.content.read();
  return asString(asObject(value).text) ?? JSON.stringify(value);
}

/** `path` must start with `messages.N`. */
export function createChange(cause: EditCause, removed: PlacedContent[], added: PlacedContent[], path: string): Change {
  const before = pluck(removed, "content");
  const after = pluck(added, "content");
  const kind = getChangeKind(before, after);
  const masked = [...before, ...after].some((content) => content.masked) && mayBeSame(before, after);
  return { cause, part: "messages", kind, path, messageIndex: Number(path.split(".")[1]), before, after, masked };
}

/** A stretch in which two histories differ. `anchor` is the later history's last content before the stretch. */
export type Stretch = Hunk<PlacedContent> & { anchor: PlacedContent | null };

export const getNextMessagePath = (anchor: PlacedContent | null): string => `messages.${anchor ? anchor.messageIndex + 1 : 0}`;

const isMediaContent = ({ type }: Content): boolean => type === "image" || type === "document";
const isResult = ({ type }: Content): boolean => type.endsWith("tool_result");
export const isCallOrResult = ({ content }: PlacedContent): boolean => content.callId !== null;
const isReminder = ({ role, type }: Content): boolean => role === "system" || (role === "user" && type === "text");

/** Whether a tool result's images or documents changed, while all its other blocks are still there. */
function hasOnlyMediaChanged(before: Json, after: Json): boolean {
  const listBlocks = (result: Json, wantMedia: boolean): string[] =>
    asArray(asObject(result).content).flatMap((block) => (isMedia(block) === wantMedia ? JSON.stringify(block) : []));
  const oldMedia = listBlocks(before, true);
  if (oldMedia.length === 0 || oldMedia.join() === listBlocks(after, true).join()) return false;
  const keptBlocks = listBlocks(after, false);
  return listBlocks(before, false).every((block) => keptBlocks.includes(block));
}

/** The text blocks that a system-role message has lost. Empty if anything else happened to the message too. */
function listLostReminders(before: Json, after: Json): Json[] {
  const { content: old, ...oldFields } = asObject(before);
  const { content: current, ...fields } = asObject(after);
  const kept = new Set(asArray(current).map((block) => JSON.stringify(block)));
  const stays = (block: Json): boolean => asObject(block).type !== "text" || kept.has(JSON.stringify(block));
  const restIsSame = JSON.stringify([oldFields, asArray(old).filter(stays)]) === JSON.stringify([fields, current]);
  return restIsSame ? asArray(old).filter((block) => !stays(block)) : [];
}

/** The cause of replacing one content with another, and the keys inside the content that lead to the difference. */
function classify(old: Content, current: Content): { cause: EditCause; inside: string[] } {
  const before = old.read();
  const after = current.read();
  const keys = old.type === current.type && current.contentIndex !== null ? findFirstDifference(before, after) : [];
  // A result's content may have been sent as a string and not as blocks, so the path stops at `content`.
  const inside = isResult(old) || old.role === "system" ? keys.slice(0, 1) : keys;
  if (isMediaContent(old)) return { cause: "media_changed", inside };
  if (old.role === "system" && listLostReminders(before, after).length > 0) return { cause: "reminder_removed", inside };
  if (old.callId !== current.callId) return { cause: "message_edited", inside };
  if (isResult(old)) return { cause: hasOnlyMediaChanged(before, after) ? "media_changed" : "tool_result_changed", inside };
  return { cause: isToolCall(old.type) && keys[0] === "input" ? "tool_input_changed" : "message_edited", inside };
}

/** Memoized, because many failing blocks are explained by the same pair, whose content can be megabytes long. */
const classifications = new WeakMap<Content, Map<Content, ReturnType<typeof classify>>>();

export function diffPair(old: PlacedContent, current: PlacedContent): Change {
  const known = getOrCreate(classifications, old.content, () => new Map());
  const { cause, inside } = getOrCreate(known, current.content, () => classify(old.content, current.content));
  const isFirstMessage =
    current.messageIndex === 0 && old.content.role === "user" && old.content.type === "text" && current.content.type === "text";
  const path = [getContentPath(current), ...inside].join(".");
  return createChange(isFirstMessage ? "first_message_changed" : cause, [old], [current], path);
}

function classifyRemoval(content: Content): EditCause {
  if (isMediaContent(content)) return "media_changed";
  if (isReminder(content)) return "reminder_removed";
  return isResult(content) ? "tool_result_changed" : "message_edited";
}

function describeRemoval(placed: PlacedContent, anchor: PlacedContent | null): Change {
  const createAt = (path: string): Change => createChange(classifyRemoval(placed.content), [placed], [], path);
  if (placed.content.role === "system") return createAt(getNextMessagePath(anchor));
  if (anchor?.content.role !== placed.content.role) return createAt(`${getNextMessagePath(anchor)}.content.0`);
  return createAt(`messages.${anchor.messageIndex}.content.${(anchor.content.contentIndex ?? 0) + 1}`);
}

/** Whether the same text was only divided into blocks differently. That is one edit, and not an edit and an insertion. */
function isResplit(removed: PlacedContent[], added: PlacedContent[]): boolean {
  const joinWithoutSpaces = (contents: PlacedContent[]): string => contents.map(readPlacedText).join("").replace(/\s/g, "");
  const allText = [...removed, ...added].every(({ content }) => content.type === "text");
  return allText && removed.length !== added.length && joinWithoutSpaces(removed) === joinWithoutSpaces(added);
}

/**
 * Decides which added content replaced which removed content: the most similar of the same role and type, or any stand-in for
 * media.
 */
function pairUp(removed: PlacedContent[], added: PlacedContent[]): Map<PlacedContent, PlacedContent> {
  const isSameKind = (a: PlacedContent, b: PlacedContent): boolean =>
    a.content.role === b.content.role && a.content.type === b.content.type;
  const oneForOne =
    removed.length === added.length && removed.every((old, index) => added[index] && isSameKind(old, added[index]));
  if (oneForOne) return new Map(removed.map((old, index) => [old, added[index] ?? old]));

  // Comparing every pair's text is quadratic, so a large stretch is paired in order.
  const comparesTexts = removed.length * added.length <= 400;
  const candidates = removed.slice(0, 100).flatMap((old) =>
    added.slice(0, 100).flatMap((current) => {
      if (isSameKind(old, current))
        return { old, current, score: comparesTexts ? measureSimilarity(readPlacedText(old), readPlacedText(current)) : 0 };
      return isMediaContent(old.content) && old.content.role === current.content.role ? { old, current, score: -1 } : [];
    }),
  );
  const pairs = new Map<PlacedContent, PlacedContent>();
  const taken = new Set<PlacedContent>();
  for (const { old, current } of candidates.sort((a, b) => b.score - a.score)) {
    if (pairs.has(old) || taken.has(current)) continue;
    pairs.set(old, current);
    taken.add(current);
  }
  return pairs;
}

function describeMovedContent(old: PlacedContent, current: PlacedContent, anchor: PlacedContent | null): Change {
  // If a reminder and its neighbour swap places, the alignment may take either of them for the one that moved.
  const isNextToReminder = [current.previous, old.previous].some(
    (placed) => placed && isReminder(placed.content) && placed.content.role === old.content.role,
  );
  return {
    ...describeRemoval(old, anchor),
    cause: isReminder(old.content) || isNextToReminder ? "reminder_removed" : "message_edited",
    kind: "moved",
    move: { from: getContentPath(old), to: getContentPath(current) },
    after: [current.content],
  };
}

/** The changes in one stretch, for the content that did not move. `isPruned` is true of a call or result whose partner is gone too. */
function diffStretch({ removed, added, anchor }: Stretch, isPruned: (placed: PlacedContent) => boolean): Change[] {
  if (removed[0] && added[0] && isResplit(removed, added)) {
    const { cause, path } = diffPair(removed[0], added[0]);
    return [createChange(cause, removed, added, path)];
  }

  const pairs = pairUp(removed, added);
  const replacements = new Set(pairs.values());
  const inserted = added.filter((current) => !replacements.has(current));
  const unpaired = removed.filter((old) => !pairs.has(old));
  const pruned = unpaired.filter(isPruned);

  const changes = [...pairs].map(([old, current]) => diffPair(old, current));
  // Content that appears where a tool call was pruned is a stand-in for the call, and not an insertion of its own.
  if (pruned[0])
    changes.push({ ...createChange("turns_removed", pruned, inserted, describeRemoval(pruned[0], anchor).path), act: "pruned" });
  for (const old of unpaired) if (!isPruned(old)) changes.push(describeRemoval(old, pairs.get(old.previous ?? old) ?? anchor));
  if (!pruned[0] && inserted[0]) changes.push(createChange("content_inserted", [], inserted, getContentPath(inserted[0])));
  return changes;
}

/** Takes all stretches together, because content that is removed in one stretch and added in another has moved. */
export function diffInPlace(stretches: Stretch[]): Change[] {
  const allRemoved = stretches.flatMap(({ removed }) => removed);
  const addedByHash = new Map(stretches.flatMap(({ added }) => added).map((placed) => [placed.content.hash, placed]));
  const moveTargets = new Set(allRemoved.map((placed) => addedByHash.get(placed.content.hash)));
  const listRemovedIds = (isWanted: (content: Content) => boolean): Set<string | null> =>
    new Set(allRemoved.flatMap(({ content }) => (isWanted(content) && !addedByHash.has(content.hash) ? content.callId : [])));
  const removedCalls = listRemovedIds(({ type }) => isToolCall(type));
  const removedResults = listRemovedIds(isResult);
  const isPruned = ({ content: { callId } }: PlacedContent): boolean => removedCalls.has(callId) && removedResults.has(callId);

  const changes = stretches.flatMap((stretch): Change[] => {
    const moves = stretch.removed.flatMap((old) => {
      const current = addedByHash.get(old.content.hash);
      return current ? describeMovedContent(old, current, stretch.anchor) : [];
    });
    const removed = stretch.removed.filter((old) => !addedByHash.has(old.content.hash));
    const added = stretch.added.filter((current) => !moveTargets.has(current));
    return [...moves, ...diffStretch({ ...stretch, removed, added }, isPruned)];
  });
  // A block that kept its path while others moved around it has not moved itself.
  const keptItsPath = ({ move }: Change): boolean => move !== undefined && move.from === move.to;
  const hasRealMove = changes.some((change) => change.move && !keptItsPath(change));
  return hasRealMove ? changes.filter((change) => !keptItsPath(change)) : changes;
}
