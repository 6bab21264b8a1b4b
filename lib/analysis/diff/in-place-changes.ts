import { isMedia } from "@/lib/model/canonical";
import type { LossCause } from "@/lib/model/causes";
import { asArray, asObject, asString, type Json } from "@/lib/model/json";
import { remembered } from "@/lib/model/maps";
import { type Entry, pathOf } from "../read/history";
import { type Item, isToolCall } from "../read/message";
import { type Change, firstDifference, similarity } from "./change";

/** Names changes that leave the turns where they are. */

export function textOf(entry: Entry): string {
  const value = entry.item.read();
  return asString(asObject(value).text) ?? JSON.stringify(value);
}

export function changeOf(cause: LossCause, before: Entry[], after: Entry[], path: string, messageIndex: number): Change {
  const kind = before.length === 0 ? "added" : after.length === 0 ? "removed" : "changed";
  const masked = [...before, ...after].some((entry) => entry.item.masked) && kind === "changed";
  return {
    cause,
    part: "messages",
    kind,
    path,
    messageIndex,
    before: before.map(({ item }) => item),
    after: after.map(({ item }) => item),
    masked,
  };
}

const holdsMedia = ({ type }: Item): boolean => type === "image" || type === "document";
const isResult = ({ type }: Item): boolean => type.endsWith("tool_result");
const isReminder = ({ role, type }: Item): boolean => role === "system" || (role === "user" && type === "text");

/** The result's media changed and the rest of it is all still there. */
function onlyMediaChanged(before: Json, after: Json): boolean {
  const blocks = (result: Json, media: boolean): string[] =>
    asArray(asObject(result).content).flatMap((block) => (isMedia(block) === media ? JSON.stringify(block) : []));
  const [old, kept] = [blocks(before, true), blocks(after, false)];
  return (
    old.length > 0 && old.join() !== blocks(after, true).join() && blocks(before, false).every((block) => kept.includes(block))
  );
}

/** The text blocks that a system-role message has lost, where that is all that happened to it. */
export function remindersLost(before: Json, after: Json): Json[] {
  const { content: old, ...oldFields } = asObject(before);
  const { content: current, ...fields } = asObject(after);
  const kept = new Set(asArray(current).map((block) => JSON.stringify(block)));
  const stays = (block: Json): boolean => asObject(block).type !== "text" || kept.has(JSON.stringify(block));
  const restIsSame = JSON.stringify([oldFields, asArray(old).filter(stays)]) === JSON.stringify([fields, current]);
  return restIsSame ? asArray(old).filter((block) => !stays(block)) : [];
}

function classify(old: Item, current: Item): { cause: LossCause; inside: string[] } {
  const [before, after] = [old.read(), current.read()];
  const keys = old.type === current.type && current.contentIndex !== null ? firstDifference(before, after) : [];
  // A result's content may have been sent as a string, so its path ends there.
  const inside = isResult(old) || old.role === "system" ? keys.slice(0, 1) : keys;
  if (holdsMedia(old)) return { cause: "media_changed", inside };
  if (old.role === "system" && remindersLost(before, after).length > 0) return { cause: "reminder_removed", inside };
  if (old.callId !== current.callId) return { cause: "message_edited", inside };
  if (isResult(old)) return { cause: onlyMediaChanged(before, after) ? "media_changed" : "tool_result_changed", inside };
  return { cause: isToolCall(old.type) && keys[0] === "input" ? "tool_input_changed" : "message_edited", inside };
}

/** Many blocks are explained by the same pair, whose content can be megabytes. */
const classified = new WeakMap<Item, Map<Item, ReturnType<typeof classify>>>();

export function pairChange(old: Entry, current: Entry): Change {
  const { cause, inside } = remembered(
    remembered(classified, old.item, () => new Map()),
    current.item,
    () => classify(old.item, current.item),
  );
  const opening =
    current.messageIndex === 0 && old.item.role === "user" && old.item.type === "text" && current.item.type === "text";
  return changeOf(
    opening ? "first_message_changed" : cause,
    [old],
    [current],
    [pathOf(current), ...inside].join("."),
    current.messageIndex,
  );
}

function removal(entry: Entry, anchor: Entry | null): Change {
  const { item } = entry;
  const cause = holdsMedia(item)
    ? "media_changed"
    : isReminder(item)
      ? "reminder_removed"
      : isResult(item)
        ? "tool_result_changed"
        : "message_edited";
  if (anchor && item.role !== "system" && anchor.item.role === item.role) {
    const path = `messages.${anchor.messageIndex}.content.${(anchor.item.contentIndex ?? 0) + 1}`;
    return changeOf(cause, [entry], [], path, anchor.messageIndex);
  }
  const messageIndex = anchor ? anchor.messageIndex + 1 : 0;
  return changeOf(
    cause,
    [entry],
    [],
    item.role === "system" ? `messages.${messageIndex}` : `messages.${messageIndex}.content.0`,
    messageIndex,
  );
}

/** One text block split in two, or two joined, is one edit. */
function isResplit(removed: Entry[], added: Entry[]): boolean {
  const words = (entries: Entry[]): string => entries.map(textOf).join("").replace(/\s/g, "");
  const allText = [...removed, ...added].every(({ item }) => item.type === "text");
  return allText && removed.length !== added.length && words(removed) === words(added);
}

/** Which new entry took the place of which old one: the most alike of its kind, or anything that stands in for media. */
function pairUp(removed: Entry[], added: Entry[]): Map<Entry, Entry> {
  const sameKind = (a: Entry, b: Entry): boolean => a.item.role === b.item.role && a.item.type === b.item.type;
  const oneForOne = removed.length === added.length && removed.every((old, index) => added[index] && sameKind(old, added[index]));
  if (oneForOne) return new Map(removed.map((old, index) => [old, added[index] ?? old]));

  const weighed = removed.length * added.length <= 400;
  const candidates = removed.slice(0, 100).flatMap((old) =>
    added.slice(0, 100).flatMap((current) => {
      if (sameKind(old, current)) return { old, current, score: weighed ? similarity(textOf(old), textOf(current)) : 0 };
      return holdsMedia(old.item) && old.item.role === current.item.role ? { old, current, score: -1 } : [];
    }),
  );
  const pairs = new Map<Entry, Entry>();
  const taken = new Set<Entry>();
  for (const { old, current } of candidates.sort((a, b) => b.score - a.score)) {
    if (pairs.has(old) || taken.has(current)) continue;
    pairs.set(old, current);
    taken.add(current);
  }
  return pairs;
}

export function inPlaceChanges(stretches: { removed: Entry[]; added: Entry[]; anchor: Entry | null }[]): Change[] {
  const allRemoved = stretches.flatMap(({ removed }) => removed);
  const arrivals = new Map(stretches.flatMap(({ added }) => added).map((entry) => [entry.item.hash, entry]));
  const movedTo = new Set(allRemoved.map((entry) => arrivals.get(entry.item.hash)));
  const callsGone = new Set(allRemoved.flatMap(({ item }) => (isToolCall(item.type) ? item.callId : [])));

  return stretches.flatMap(({ removed: gone, added: come, anchor }): Change[] => {
    const moves = gone.flatMap((old): Change[] => {
      const current = arrivals.get(old.item.hash);
      if (!current) return [];
      const jumped = [current.previous, old.previous].some(
        (entry) => entry && isReminder(entry.item) && entry.item.role === old.item.role,
      );
      const cause = isReminder(old.item) || jumped ? "reminder_removed" : "message_edited";
      return [{ ...removal(old, anchor), cause, kind: "moved", after: [current.item] }];
    });
    const removed = gone.filter((old) => !arrivals.has(old.item.hash));
    const added = come.filter((current) => !movedTo.has(current));
    if (removed[0] && added[0] && isResplit(removed, added)) {
      const { cause, path, messageIndex } = pairChange(removed[0], added[0]);
      return [...moves, changeOf(cause, removed, added, path, messageIndex)];
    }

    const pairs = pairUp(removed, added);
    const paired = new Set(pairs.values());
    const inserted = added.filter((current) => !paired.has(current));
    // A result that leaves with its call is part of the same edit.
    const left = removed.filter((old) => !pairs.has(old) && !(isResult(old.item) && callsGone.has(old.item.callId)));
    return [
      ...moves,
      ...[...pairs].map(([old, current]) => pairChange(old, current)),
      ...left.map((old) => removal(old, pairs.get(old.previous ?? old) ?? anchor)),
      ...(inserted[0] ? [changeOf("content_inserted", [], inserted, pathOf(inserted[0]), inserted[0].messageIndex)] : []),
    ];
  });
}
