import { asObject, asString, type Json } from "@/lib/base/json";
import { blockPath, blocksOf } from "@/lib/model/blocks";
import { type AssistantTurn, areAdjacent, contentIn, type PlacedThinking } from "../read/history";
import type { Act, Change, ChangedContent, EditCause } from "./change";

/** Changes to thinking blocks themselves, which are no content and so leave no trace in a history's hash. */

/** A thinking block in the turn that holds it. */
export interface ThinkingInTurn {
  turn: AssistantTurn;
  placed: PlacedThinking;
}

function getBlockAt({ messages, from }: AssistantTurn, messageIndex: number, contentIndex: number): ChangedContent {
  const read = (): Json => blocksOf(messages[messageIndex - from.length]?.read().content)[contentIndex] ?? null;
  return { role: "assistant", read };
}

export const asSent = ({ turn, placed }: ThinkingInTurn): ChangedContent =>
  getBlockAt(turn, placed.messageIndex, placed.thinking.contentIndex);
export const readThinkingText = (sighting: ThinkingInTurn): string => asString(asObject(asSent(sighting).read()).thinking) ?? "";

export function createThinkingChange(
  cause: EditCause,
  path: string,
  before: ChangedContent[],
  after: ChangedContent[],
  act?: Act,
): Change {
  const kind = before.length === 0 ? "added" : after.length === 0 ? "removed" : "changed";
  return { cause, act, part: "messages", kind, path, messageIndex: Number(path.split(".")[1]), before, after, masked: false };
}

export function describeRepeat(copy: ThinkingInTurn): Change {
  return createThinkingChange("reply_reshaped", copy.placed.path, [], [asSent(copy)], "thinking_twice");
}

/** A second block with one signature is a piece of the original where its words are only a part of that block's. */
function describeCopyOrPiece(second: ThinkingInTurn, original: ThinkingInTurn): Change {
  const [words, whole] = [readThinkingText(second), readThinkingText(original)];
  if (words === whole || !whole.includes(words)) return describeRepeat(second);
  return createThinkingChange("reply_reshaped", second.placed.path, [asSent(original)], [asSent(second)], "thinking_split");
}

export function describeMove(from: string, now: ThinkingInTurn): Change {
  const [block, to] = [[asSent(now)], now.placed.path];
  return { ...createThinkingChange("reply_reshaped", to, block, block, "thinking_moved"), kind: "moved", move: { from, to } };
}

const getSignature = ({ thinking }: PlacedThinking): string => thinking.signature;

/** Blocks that stand twice in a turn, or at another place among content that is otherwise the same. */
export function misplacedThinking(then: AssistantTurn, now: AssistantTurn): Change[] {
  const origins = new Map(then.thinking.map((placed) => [getSignature(placed), placed]));
  // Signatures that a stub repeats tell no blocks apart.
  if (origins.size < then.thinking.length) return [];
  const sent = now.thinking.filter((placed) => placed.thinking.signed && origins.has(getSignature(placed)));
  const signatures = sent.map(getSignature);
  const copies = sent.filter((placed, index) => signatures.indexOf(getSignature(placed)) < index);
  if (copies.length > 0)
    return copies.map((placed) =>
      describeCopyOrPiece({ turn: now, placed }, { turn: then, placed: origins.get(getSignature(placed)) ?? placed }),
    );

  const [old, current] = [then, now].map(({ messages }) => contentIn(messages).map(({ hash }) => hash));
  if (old?.join() !== current?.join()) return [];
  const order = [...origins.keys()].filter((signature) => signatures.includes(signature));
  const contentBefore = (turn: AssistantTurn, { follows }: PlacedThinking): number =>
    (follows?.depth ?? 0) - (turn.from.end?.depth ?? 0);
  return sent.flatMap((placed, index) => {
    const origin = origins.get(getSignature(placed)) ?? placed;
    const stays = order[index] === getSignature(placed) && contentBefore(then, origin) === contentBefore(now, placed);
    const from = blockPath(now.from.length, origin.thinking.contentIndex);
    return stays ? [] : describeMove(from, { turn: now, placed });
  });
}

/** Blank text is no content, but it does keep two thinking blocks apart. */
export function findRemovedSeparators(then: AssistantTurn, now: AssistantTurn): Change[] {
  return now.thinking.flatMap((second, index) => {
    const first = now.thinking[index - 1];
    const [old, next] = [first, second].map((sent) =>
      then.thinking.find((placed) => sent && getSignature(placed) === getSignature(sent)),
    );
    if (!first || !old || !next || !areAdjacent(first, second)) return [];
    if (old.follows !== next.follows || next.thinking.contentIndex !== old.thinking.contentIndex + 2) return [];
    const between = getBlockAt(then, old.messageIndex, old.thinking.contentIndex + 1);
    return asObject(between.read()).type === "text"
      ? createThinkingChange("reply_reshaped", second.path, [between], [], "blank_left_out")
      : [];
  });
}

/** Null where the block's text is as it was, or a logger masked it. */
export function textEdit(then: ThinkingInTurn, now: ThinkingInTurn): Change | null {
  const [old, current] = [then.placed.thinking, now.placed.thinking];
  const reworded = old.text !== null && current.text !== null && old.text !== current.text;
  if (
    old.signature !== current.signature ||
    old.redacted !== current.redacted ||
    !(reworded || (current.textless && !old.textless))
  )
    return null;
  return createThinkingChange("thinking_text_edited", `${now.placed.path}.thinking`, [asSent(then)], [asSent(now)]);
}
