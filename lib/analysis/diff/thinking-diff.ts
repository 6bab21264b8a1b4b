import { asObject, asString, type Json } from "@/lib/base/json";
import { pluck } from "@/lib/base/maps";
import { formatBlockPath, toBlocks } from "@/lib/model/blocks";
import { type AssistantTurn, areAdjacent, listContent, type PlacedThinking } from "../read/history/nodes";
import { type Act, type Change, type ChangedContent, type EditCause, getChangeKind } from "./change";

/** Finds changes to thinking blocks themselves. Thinking is not content, so these changes do not show in a history's hash. */

/** A thinking block in the turn that holds it. */
export interface ThinkingInTurn {
  turn: AssistantTurn;
  placed: PlacedThinking;
}

function getBlockAt({ messages, from }: AssistantTurn, messageIndex: number, contentIndex: number): ChangedContent {
  const read = (): Json => toBlocks(messages[messageIndex - from.length]?.read().content)[contentIndex] ?? null;
  return { role: "assistant", read };
}

/** The block as its request has it, to show as one side of a change. */
export const toChangedContent = ({ turn, placed }: ThinkingInTurn): ChangedContent =>
  getBlockAt(turn, placed.messageIndex, placed.thinking.contentIndex);
export const readThinkingText = (thinking: ThinkingInTurn): string =>
  asString(asObject(toChangedContent(thinking).read()).thinking) ?? "";

export function createThinkingChange(
  cause: EditCause,
  path: string,
  before: ChangedContent[],
  after: ChangedContent[],
  act?: Act,
): Change {
  const kind = getChangeKind(before, after);
  return { cause, act, part: "messages", kind, path, messageIndex: Number(path.split(".")[1]), before, after, masked: false };
}

export function describeRepeat(copy: ThinkingInTurn): Change {
  return createThinkingChange("reply_reshaped", copy.placed.path, [], [toChangedContent(copy)], "thinking_twice");
}

/**
 * A second block with the same signature is a piece of the original if its text is only part of the original's. Otherwise it is
 * a copy.
 */
function describeCopyOrPiece(second: ThinkingInTurn, original: ThinkingInTurn): Change {
  const text = readThinkingText(second);
  const originalText = readThinkingText(original);
  if (text === originalText || !originalText.includes(text)) return describeRepeat(second);
  return createThinkingChange(
    "reply_reshaped",
    second.placed.path,
    [toChangedContent(original)],
    [toChangedContent(second)],
    "thinking_split",
  );
}

export function createMoveChange(from: string, now: ThinkingInTurn): Change {
  const block = [toChangedContent(now)];
  const to = now.placed.path;
  return { ...createThinkingChange("reply_reshaped", to, block, block, "thinking_moved"), kind: "moved", move: { from, to } };
}

const getSignature = ({ thinking }: PlacedThinking): string => thinking.signature;

/** Finds the blocks that a turn has twice, or that moved among content which is otherwise the same. */
export function findMisplacedThinking(then: AssistantTurn, now: AssistantTurn): Change[] {
  const origins = new Map(then.thinking.map((placed) => [getSignature(placed), placed]));
  // If a mock gave two blocks one signature, the blocks cannot be told apart.
  if (origins.size < then.thinking.length) return [];
  const sent = now.thinking.filter((placed) => placed.thinking.signed && origins.has(getSignature(placed)));
  const signatures = sent.map(getSignature);
  const copies = sent.filter((placed, index) => signatures.indexOf(getSignature(placed)) < index);
  if (copies.length > 0)
    return copies.map((placed) =>
      describeCopyOrPiece({ turn: now, placed }, { turn: then, placed: origins.get(getSignature(placed)) ?? placed }),
    );

  const joinHashes = ({ messages }: AssistantTurn): string => pluck(listContent(messages), "hash").join();
  if (joinHashes(then) !== joinHashes(now)) return [];
  const order = [...origins.keys()].filter((signature) => signatures.includes(signature));
  const countContentBefore = (turn: AssistantTurn, { follows }: PlacedThinking): number =>
    (follows?.depth ?? 0) - (turn.from.end?.depth ?? 0);
  return sent.flatMap((placed, index) => {
    const origin = origins.get(getSignature(placed)) ?? placed;
    const stays = order[index] === getSignature(placed) && countContentBefore(then, origin) === countContentBefore(now, placed);
    const from = formatBlockPath(now.from.length, origin.thinking.contentIndex);
    return stays ? [] : createMoveChange(from, { turn: now, placed });
  });
}

/**
 * Finds blank text that was removed from between two thinking blocks. Blank text is not content, but the API needs it to keep
 * them apart.
 */
export function findRemovedSeparators(then: AssistantTurn, now: AssistantTurn): Change[] {
  return now.thinking.flatMap((second, index) => {
    const first = now.thinking[index - 1];
    if (!first || !areAdjacent(first, second)) return [];
    const findOriginal = (sent: PlacedThinking): PlacedThinking | undefined =>
      then.thinking.find((placed) => getSignature(placed) === getSignature(sent));
    const old = findOriginal(first);
    const next = findOriginal(second);
    if (!old || !next) return [];
    if (old.follows !== next.follows || next.thinking.contentIndex !== old.thinking.contentIndex + 2) return [];
    const between = getBlockAt(then, old.messageIndex, old.thinking.contentIndex + 1);
    return asObject(between.read()).type === "text"
      ? createThinkingChange("reply_reshaped", second.path, [between], [], "blank_left_out")
      : [];
  });
}

/** The edit of a block's thinking text. Null if the text is unchanged or masked, or if the signature or the type changed too. */
export function findTextEdit(then: ThinkingInTurn, now: ThinkingInTurn): Change | null {
  const old = then.placed.thinking;
  const current = now.placed.thinking;
  if (old.signature !== current.signature || old.redacted !== current.redacted) return null;
  const isReworded = old.text !== null && current.text !== null && old.text !== current.text;
  const lostTextKey = current.textless && !old.textless;
  if (!isReworded && !lostTextKey) return null;
  return createThinkingChange(
    "thinking_text_edited",
    `${now.placed.path}.thinking`,
    [toChangedContent(then)],
    [toChangedContent(now)],
  );
}
