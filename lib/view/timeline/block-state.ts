import { groupBy } from "@/lib/base/maps";
import type { Fate, Reported, Verdict } from "@/lib/model/vocabulary";
import { laneOf, type Outline, runAt } from "./outline";

/**
 * What a cell shows. `at_risk` is a block that was kept only because its model runs no check, and `failed` one that was dropped
 * or flagged, by a setting that the log lacks.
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
  kept: "It was sent back, and the model could read it.",
  unread: "It was sent back, but the request failed, so the model read nothing.",
  at_risk: "What came before it changed. This model does not check that; one that does will refuse it.",
  dropped: "It was sent back, but the API removed it, so the model lost that reasoning.",
  flagged: "What came before it changed. The API let it through, which a newer account or model will not.",
  failed: "What came before it changed. The log does not show whether the API removed it or let it through.",
  rejected: "The API refused the whole request with a 400.",
  stripped: "The client sent the reply back without this block.",
  unknown: "The log cannot show whether it held.",
};

export const VERDICT_LABELS: Record<Verdict, string> = {
  valid: "Nothing before it changed",
  prefix_mismatch: "What came before it changed",
  unchecked_mismatch: "What came before it changed, on a model that does not check",
  model_mismatch: "This model cannot read it",
  bad_signature: "Its signature is damaged",
  unknown: "The log cannot show",
};

export interface BlockAppearance {
  fate: Fate | "produced";
  verdict?: Verdict | null;
  reported?: Reported | null;
  disagrees?: true;
}

export function stateOf({ fate, verdict, disagrees }: BlockAppearance): BlockState {
  if (fate === "unknown" && verdict === "prefix_mismatch" && !disagrees) return "failed";
  return fate === "kept" && verdict === "unchecked_mismatch" ? "at_risk" : fate;
}

/** A failure that follows from the log's contents, of which the API said nothing. */
export function isPredicted({ fate, reported }: BlockAppearance): boolean {
  return !reported && (fate === "dropped" || fate === "flagged" || fate === "rejected");
}

export function describeOutcome(outcome: BlockAppearance): string {
  const source = outcome.reported ? ", reported by the API" : isPredicted(outcome) ? ", predicted" : "";
  return `${STATE_LABELS[stateOf(outcome)]}${source}${outcome.disagrees ? ", against our verdict" : ""}`;
}

/** The blocks that one request replays or strips, gathered by what became of them. */
export function blocksByOutcome(outline: Outline, requestIndex: number): { outcome: BlockAppearance; blockIndexes: number[] }[] {
  const replays = laneOf(outline, requestIndex).blockIndexes.flatMap((blockIndex) => {
    const outcome = runAt(outline.view.blocks[blockIndex], requestIndex);
    return outcome ? { blockIndex, outcome } : [];
  });
  return [...groupBy(replays, ({ outcome }) => describeOutcome(outcome)).values()].flatMap((group) =>
    group[0] ? { outcome: group[0].outcome, blockIndexes: group.map(({ blockIndex }) => blockIndex) } : [],
  );
}
