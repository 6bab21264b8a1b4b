import { asObject } from "@/lib/base/json";
import { isThinking, toBlocks } from "@/lib/model/blocks";
import { isOtherVendorModel } from "@/lib/model/models";
import { readThinkingText } from "../diff/thinking-diff";
import { type JudgedBlock, type Judgement, listJudgedTurns } from "../judge/judgement";
import { isIncomplete } from "../link/reply";
import type { Exchange } from "../read/exchange";
import type { Damage, Details } from "./findings";

/**
 * For a turn that has more thinking blocks than its completely logged replies had: whether this block is a piece of one of
 * theirs, or was made up by the client. Null if the block is not such an extra block.
 */
function diagnoseExtraBlock(judged: JudgedBlock, judgement: Judgement): Damage | null {
  const turn = listJudgedTurns(judgement).find(({ blocks }) => blocks.includes(judged));
  const producers = turn?.replay.replies.map(({ reply }) => reply.producer) ?? [];
  const isFullyLogged = (producer: Exchange | null): boolean =>
    Boolean(producer?.reply && !producer.form && !isIncomplete(producer));
  if (!turn || producers.length === 0 || !producers.every(isFullyLogged)) return null;
  const logged = producers.flatMap((producer) => toBlocks(producer?.reply?.read().content).filter(isThinking).map(asObject));
  const { signature } = judged.placed.thinking;
  if (turn.blocks.length <= logged.length || logged.some((block) => (block.signature ?? block.data) === signature)) return null;
  const words = readThinkingText(judged).trim();
  const isPiece = logged.some(({ thinking }) => typeof thinking === "string" && thinking.includes(words));
  return isPiece ? "split" : "made_up";
}

function diagnoseDamage(judged: JudgedBlock, judgement: Judgement, { model, rules }: Exchange): Damage | null {
  const { placed, block, verdict, predecessor } = judged;
  const { producer, inferred } = block.reply;
  const sent = placed.thinking.signature;
  const original = block.asProduced.thinking.signature;
  if (producer && sent === original && isOtherVendorModel(producer.model, producer.rules) && !isOtherVendorModel(model, rules))
    return "other_provider";
  if (placed.thinking.redacted !== block.asProduced.thinking.redacted) return "retyped";
  const extra = diagnoseExtraBlock(judged, judgement);
  if (extra || verdict !== "bad_signature") return extra;
  if (sent === "" && placed.thinking.redacted) return "data_missing";
  if (sent === "") return producer && !inferred && original === "" ? "never_arrived" : "empty";
  if (original.startsWith(sent)) return "cut";
  if (!sent.includes(original)) return "altered";
  const previous = predecessor?.block.asProduced.thinking.signature;
  return previous && sent.includes(previous) ? "joined_to_previous" : "joined";
}

/** Says what is wrong with a signature that the log shows to be bad, or that the API rejected. */
export function diagnoseSignature(judged: JudgedBlock, judgement: Judgement, exchange: Exchange): Details["signature_damaged"] {
  return {
    damage: diagnoseDamage(judged, judgement, exchange),
    producer: judged.block.reply.producer?.model ?? null,
    redacted: judged.placed.thinking.redacted,
  };
}
