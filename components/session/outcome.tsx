import type { ReactNode } from "react";
import { Glyph } from "@/components/timeline/glyphs";
import { Badge, type Tone } from "@/components/ui/badge";
import {
  type BlockAppearance,
  type BlockState,
  describeOutcome,
  getBlockState,
  STATE_MEANINGS,
} from "@/lib/view/timeline/block-state";

const TONES: Record<BlockState, Tone> = {
  produced: "neutral",
  kept: "ok",
  unread: "neutral",
  at_risk: "risk",
  dropped: "break",
  flagged: "risk",
  failed: "break",
  rejected: "break",
  stripped: "loss",
  unknown: "neutral",
};

/** A badge that says what happened to a block, with the timeline's symbol for that state. */
export function Outcome({ outcome }: { outcome: BlockAppearance }): ReactNode {
  const state = getBlockState(outcome);
  return (
    <Badge tone={TONES[state]} title={STATE_MEANINGS[state]} className="align-top [&_svg]:size-3.5!">
      <Glyph shape={state} bold={Boolean(outcome.reported)} />
      {describeOutcome(outcome)}
    </Badge>
  );
}
