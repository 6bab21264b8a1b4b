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

function blockIn({ messages, from }: AssistantTurn, messageIndex: number, contentIndex: number): ChangedContent {
  const read = (): Json => blocksOf(messages[messageIndex - from.length]?.read().content)[contentIndex] ?? null;
  return { role: "assistant", read };
}

export const asSent = ({ turn, placed }: ThinkingInTurn): ChangedContent =>
  blockIn(turn, placed.messageIndex, placed.thinking.contentIndex);
export const wordsOf = (sighting: ThinkingInTurn): string => asString(asObject(asSent(sighting).read()).thinking) ?? "";

export function thinkingChange(
  cause: EditCause,
  path: string,
  before: ChangedContent[],
  after: ChangedContent[],
  act?: Act,
): Change {
  const kind = before.length === 0 ? "added" : after.length === 0 ? "removed" : "changed";
  return { cause, act, part: "messages", kind, path, messageIndex: Number(path.split(".")[1]), before, after, masked: false };
}

export function repeated(copy: ThinkingInTurn): Change {
  return thinkingChange("reply_reshaped", copy.placed.path, [], [asSent(copy)], "thinking_twice");
}

/** A second block with one signature is a piece of the original where its words are only a part of that block's. */
function copyOrPiece(second: ThinkingInTurn, original: ThinkingInTurn): Change {
  const [words, whole] = [wordsOf(second), wordsOf(original)];
  if (words === whole || !whole.includes(words)) return repeated(second);
  return thinkingChange("reply_reshaped", second.placed.path, [asSent(original)], [asSent(second)], "thinking_split");
}

export function moved(from: string, now: ThinkingInTurn): Change {
  const [block, to] = [[asSent(now)], now.placed.path];
  return { ...thinkingChange("reply_reshaped", to, block, block, "thinking_moved"), kind: "moved", move: { from, to } };
}

const signatureOf = ({ thinking }: PlacedThinking): string => thinking.signature;

/** Blocks that stand twice in a turn, or at another place among content that is otherwise the same. */
export function misplacedThinking(then: AssistantTurn, now: AssistantTurn): Change[] {
  const origins = new Map(then.thinking.map((placed) => [signatureOf(placed), placed]));
  // Signatures that a stub repeats tell no blocks apart.
  if (origins.size < then.thinking.length) return [];
  const sent = now.thinking.filter((placed) => placed.thinking.signed && origins.has(signatureOf(placed)));
  const signatures = sent.map(signatureOf);
  const copies = sent.filter((placed, index) => signatures.indexOf(signatureOf(placed)) < index);
  if (copies.length > 0)
    return copies.map((placed) =>
      copyOrPiece({ turn: now, placed }, { turn: then, placed: origins.get(signatureOf(placed)) ?? placed }),
    );

  const [old, current] = [then, now].map(({ messages }) => contentIn(messages).map(({ hash }) => hash));
  if (old?.join() !== current?.join()) return [];
  const order = [...origins.keys()].filter((signature) => signatures.includes(signature));
  const contentBefore = (turn: AssistantTurn, { follows }: PlacedThinking): number =>
    (follows?.depth ?? 0) - (turn.from.end?.depth ?? 0);
  return sent.flatMap((placed, index) => {
    const origin = origins.get(signatureOf(placed)) ?? placed;
    const stays = order[index] === signatureOf(placed) && contentBefore(then, origin) === contentBefore(now, placed);
    const from = blockPath(now.from.length, origin.thinking.contentIndex);
    return stays ? [] : moved(from, { turn: now, placed });
  });
}

/** Blank text is no content, but it does keep two thinking blocks apart. */
export function blanksLeftOut(then: AssistantTurn, now: AssistantTurn): Change[] {
  return now.thinking.flatMap((second, index) => {
    const first = now.thinking[index - 1];
    const [old, next] = [first, second].map((sent) =>
      then.thinking.find((placed) => sent && signatureOf(placed) === signatureOf(sent)),
    );
    if (!first || !old || !next || !areAdjacent(first, second)) return [];
    if (old.follows !== next.follows || next.thinking.contentIndex !== old.thinking.contentIndex + 2) return [];
    const between = blockIn(then, old.messageIndex, old.thinking.contentIndex + 1);
    return asObject(between.read()).type === "text"
      ? thinkingChange("reply_reshaped", second.path, [between], [], "blank_left_out")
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
  return thinkingChange("thinking_text_edited", `${now.placed.path}.thinking`, [asSent(then)], [asSent(now)]);
}
