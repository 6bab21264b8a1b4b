import { groupBy } from "@/lib/base/maps";
import type { Fate, Reported, Verdict } from "@/lib/base/vocabulary";
import { findRun, getLane, type Outline } from "./outline";

/**
 * What a timeline cell shows: the block's fate, or one of three more states.
 * - `produced`: the model wrote the block in this request's reply.
 * - `at_risk`: the prefix changed, and the block was kept only because its model does not verify signatures.
 * - `failed`: the block was dropped or flagged, and the log lacks the setting that decides which.
 */
export type BlockState = Fate | "produced" | "at_risk" | "failed";

export const STATE_LABELS: Record<BlockState, string> = {
  produced: "produced",
  kept: "kept",
  unread: "not read",
  at_risk: "kept, at risk",
  dropped: "dropped",
  flagged: "flagged",
  failed: "dropped or flagged",
  rejected: "rejected",
  stripped: "stripped",
  unknown: "unknown",
};

export const STATE_MEANINGS: Record<BlockState, string> = {
  produced: "The model wrote this thinking block here.",
  kept: "The block was sent back, and the model could read it.",
  unread: "The block was sent back, but the request failed, so the model read nothing.",
  at_risk:
    "Something before the block changed. This model does not verify signatures; a model that does will not accept the block.",
  dropped: "The block was sent back, but the API removed it, so the model lost that reasoning.",
  flagged: "Something before the block changed. The API let it through, but will not on a newer account or model.",
  failed: "Something before the block changed. The log does not show whether the API removed it or let it through.",
  rejected: "The API refused the whole request with a 400.",
  stripped: "The client sent the reply back without this block.",
  unknown: "The log cannot show whether the block was still valid.",
};

export const VERDICT_LABELS: Record<Verdict, string> = {
  valid: "Nothing before the block changed",
  prefix_mismatch: "Something before the block changed",
  unchecked_mismatch: "Something before the block changed, on a model that does not verify signatures",
  model_mismatch: "This model cannot read the block",
  bad_signature: "The block's signature is damaged",
  unknown: "The log does not have enough to tell",
};

/** What happened to one block in one request. */
export interface BlockAppearance {
  fate: Fate | "produced";
  verdict?: Verdict | null;
  reported?: Reported | null;
  disagrees?: true;
}

export function getBlockState({ fate, verdict, disagrees }: BlockAppearance): BlockState {
  if (fate === "unknown" && verdict === "prefix_mismatch" && !disagrees) return "failed";
  return fate === "kept" && verdict === "unchecked_mismatch" ? "at_risk" : fate;
}

/** Whether the block fails according to our analysis, without the API having reported that. */
export function isPredicted({ fate, reported }: BlockAppearance): boolean {
  return !reported && (fate === "dropped" || fate === "flagged" || fate === "rejected");
}

/** "kept", "dropped, reported by the API", "dropped, predicted". */
export function describeOutcome(outcome: BlockAppearance): string {
  const parts = [STATE_LABELS[getBlockState(outcome)]];
  if (outcome.reported) parts.push("reported by the API");
  if (isPredicted(outcome)) parts.push("predicted");
  if (outcome.disagrees) parts.push("against our verdict");
  return parts.join(", ");
}

/** Groups the blocks that a request sends back or strips by what happened to them. */
export function groupBlocksByOutcome(
  outline: Outline,
  requestIndex: number,
): { outcome: BlockAppearance; blockIndexes: number[] }[] {
  const replays = getLane(outline, requestIndex).blockIndexes.flatMap((blockIndex) => {
    const outcome = findRun(outline.view.blocks[blockIndex], requestIndex);
    return outcome ? { blockIndex, outcome } : [];
  });
  return [...groupBy(replays, ({ outcome }) => describeOutcome(outcome)).values()].flatMap((group) =>
    group[0] ? { outcome: group[0].outcome, blockIndexes: group.map(({ blockIndex }) => blockIndex) } : [],
  );
}
