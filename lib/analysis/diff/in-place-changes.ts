import { asArray, asObject, asString, type Json } from "@/lib/base/json";
import { pluck, remembered } from "@/lib/base/maps";
import { isMedia, isToolCall } from "@/lib/model/blocks";
import { getContentPath, type PlacedContent } from "../read/history";
import type { Content } from "../read/message";
import type { Hunk } from "./align";
import { type Change, type EditCause, findFirstDifference, mayBeSame, similarity } from "./change";

/** Names changes that leave the turns where they are. */

export function readPlacedText(placed: PlacedContent): string {
  const value = placed.content.read();
  return asString(asObject(value).text) ?? JSON.stringify(value);
}

/** `path` starts with `messages.N`. */
export function createChange(cause: EditCause, removed: PlacedContent[], added: PlacedContent[], path: string): Change {
  const [before, after] = [pluck(removed, "content"), pluck(added, "content")];
  const kind = before.length === 0 ? "added" : after.length === 0 ? "removed" : "changed";
  const masked = [...before, ...after].some((content) => content.masked) && mayBeSame(before, after);
  return { cause, part: "messages", kind, path, messageIndex: Number(path.split(".")[1]), before, after, masked };
}

/** A stretch in which two histories differ, with the later one's content before it. */
export type Stretch = Hunk<PlacedContent> & { anchor: PlacedContent | null };

export const getNextMessagePath = (anchor: PlacedContent | null): string => `messages.${anchor ? anchor.messageIndex + 1 : 0}`;

const isMediaContent = ({ type }: Content): boolean => type === "image" || type === "document";
const isResult = ({ type }: Content): boolean => type.endsWith("tool_result");
export const isCallOrResult = ({ content }: PlacedContent): boolean => content.callId !== null;
const isReminder = ({ role, type }: Content): boolean => role === "system" || (role === "user" && type === "text");

/** The result's media changed and the rest of it is all still there. */
function hasOnlyMediaChanged(before: Json, after: Json): boolean {
  const blocks = (result: Json, media: boolean): string[] =>
    asArray(asObject(result).content).flatMap((block) => (isMedia(block) === media ? JSON.stringify(block) : []));
  const [old, kept] = [blocks(before, true), blocks(after, false)];
  return (
    old.length > 0 && old.join() !== blocks(after, true).join() && blocks(before, false).every((block) => kept.includes(block))
  );
}

/** The text blocks that a system-role message has lost, where that is all that happened to it. */
function listLostReminders(before: Json, after: Json): Json[] {
  const { content: old, ...oldFields } = asObject(before);
  const { content: current, ...fields } = asObject(after);
  const kept = new Set(asArray(current).map((block) => JSON.stringify(block)));
  const stays = (block: Json): boolean => asObject(block).type !== "text" || kept.has(JSON.stringify(block));
  const restIsSame = JSON.stringify([oldFields, asArray(old).filter(stays)]) === JSON.stringify([fields, current]);
  return restIsSame ? asArray(old).filter((block) => !stays(block)) : [];
}

function classify(old: Content, current: Content): { cause: EditCause; inside: string[] } {
  const [before, after] = [old.read(), current.read()];
  const keys = old.type === current.type && current.contentIndex !== null ? findFirstDifference(before, after) : [];
  // A result's content may have been sent as a string, so its path ends there.
  const inside = isResult(old) || old.role === "system" ? keys.slice(0, 1) : keys;
  if (isMediaContent(old)) return { cause: "media_changed", inside };
  if (old.role === "system" && listLostReminders(before, after).length > 0) return { cause: "reminder_removed", inside };
  if (old.callId !== current.callId) return { cause: "message_edited", inside };
  if (isResult(old)) return { cause: hasOnlyMediaChanged(before, after) ? "media_changed" : "tool_result_changed", inside };
  return { cause: isToolCall(old.type) && keys[0] === "input" ? "tool_input_changed" : "message_edited", inside };
}

/** Many blocks are explained by the same pair, whose content can be megabytes. */
const classifications = new WeakMap<Content, Map<Content, ReturnType<typeof classify>>>();

export function diffPair(old: PlacedContent, current: PlacedContent): Change {
  const known = remembered(classifications, old.content, () => new Map());
  const { cause, inside } = remembered(known, current.content, () => classify(old.content, current.content));
  const opening =
    current.messageIndex === 0 && old.content.role === "user" && old.content.type === "text" && current.content.type === "text";
  return createChange(
    opening ? "first_message_changed" : cause,
    [old],
    [current],
    [getContentPath(current), ...inside].join("."),
  );
}

function classifyRemoval(content: Content): EditCause {
  if (isMediaContent(content)) return "media_changed";
  return isReminder(content) ? "reminder_removed" : isResult(content) ? "tool_result_changed" : "message_edited";
}

function describeRemoval(placed: PlacedContent, anchor: PlacedContent | null): Change {
  const at = (path: string): Change => createChange(classifyRemoval(placed.content), [placed], [], path);
  if (placed.content.role === "system") return at(getNextMessagePath(anchor));
  if (anchor?.content.role !== placed.content.role) return at(`${getNextMessagePath(anchor)}.content.0`);
  return at(`messages.${anchor.messageIndex}.content.${(anchor.content.contentIndex ?? 0) + 1}`);
}

/** One text block split in two, or two joined, is one edit. */
function isResplit(removed: PlacedContent[], added: PlacedContent[]): boolean {
  const words = (contents: PlacedContent[]): string => contents.map(readPlacedText).join("").replace(/\s/g, "");
  const allText = [...removed, ...added].every(({ content }) => content.type === "text");
  return allText && removed.length !== added.length && words(removed) === words(added);
}

/** Which new content took the place of which old: the most alike of its kind, or anything that stands in for media. */
function pairUp(removed: PlacedContent[], added: PlacedContent[]): Map<PlacedContent, PlacedContent> {
  const sameKind = (a: PlacedContent, b: PlacedContent): boolean =>
    a.content.role === b.content.role && a.content.type === b.content.type;
  const oneForOne = removed.length === added.length && removed.every((old, index) => added[index] && sameKind(old, added[index]));
  if (oneForOne) return new Map(removed.map((old, index) => [old, added[index] ?? old]));

  const weighed = removed.length * added.length <= 400;
  const candidates = removed.slice(0, 100).flatMap((old) =>
    added.slice(0, 100).flatMap((current) => {
      if (sameKind(old, current))
        return { old, current, score: weighed ? similarity(readPlacedText(old), readPlacedText(current)) : 0 };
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

export function diffInPlace(stretches: Stretch[]): Change[] {
  const allRemoved = stretches.flatMap(({ removed }) => removed);
  const arrivals = new Map(stretches.flatMap(({ added }) => added).map((placed) => [placed.content.hash, placed]));
  const movedTo = new Set(allRemoved.map((placed) => arrivals.get(placed.content.hash)));
  const idsGone = (holds: (content: Content) => boolean): Set<string | null> =>
    new Set(allRemoved.flatMap(({ content }) => (holds(content) && !arrivals.has(content.hash) ? content.callId : [])));
  const [callsGone, resultsGone] = [idsGone(({ type }) => isToolCall(type)), idsGone(isResult)];
  const isPruned = ({ content: { callId } }: PlacedContent): boolean => callsGone.has(callId) && resultsGone.has(callId);

  const changes = stretches.flatMap(({ removed: gone, added: come, anchor }): Change[] => {
    const moves = gone.flatMap((old): Change[] => {
      const current = arrivals.get(old.content.hash);
      if (!current) return [];
      const jumped = [current.previous, old.previous].some(
        (placed) => placed && isReminder(placed.content) && placed.content.role === old.content.role,
      );
      const cause = isReminder(old.content) || jumped ? "reminder_removed" : "message_edited";
      return [
        {
          ...describeRemoval(old, anchor),
          cause,
          kind: "moved",
          move: { from: getContentPath(old), to: getContentPath(current) },
          after: [current.content],
        },
      ];
    });
    const removed = gone.filter((old) => !arrivals.has(old.content.hash));
    const added = come.filter((current) => !movedTo.has(current));
    if (removed[0] && added[0] && isResplit(removed, added)) {
      const { cause, path } = diffPair(removed[0], added[0]);
      return [...moves, createChange(cause, removed, added, path)];
    }

    const pairs = pairUp(removed, added);
    const paired = new Set(pairs.values());
    const inserted = added.filter((current) => !paired.has(current));
    const left = removed.filter((old) => !pairs.has(old));
    const pruned = left.filter(isPruned);
    // What comes where a call went is a stand-in for it.
    const standIns = pruned.length > 0 ? inserted.splice(0) : [];
    return [
      ...moves,
      ...[...pairs].map(([old, current]) => diffPair(old, current)),
      ...(pruned[0]
        ? [
            {
              ...createChange("turns_removed", pruned, standIns, describeRemoval(pruned[0], anchor).path),
              act: "pruned" as const,
            },
          ]
        : []),
      ...left.filter((old) => !isPruned(old)).map((old) => describeRemoval(old, pairs.get(old.previous ?? old) ?? anchor)),
      ...(inserted[0] ? [createChange("content_inserted", [], inserted, getContentPath(inserted[0]))] : []),
    ];
  });
  // A block that others moved around has not moved itself.
  const stayed = ({ move }: Change): boolean => move !== undefined && move.from === move.to;
  return changes.some((change) => change.move && !stayed(change)) ? changes.filter((change) => !stayed(change)) : changes;
}
