import type { Block, DescribedFinding } from "@/lib/engine";
import type { BlockCounts } from "@/lib/protocol/session-view";

const LOSSES = ["dropped", "rejected", "to_drop", "to_reject"] as const;

function lostTo({ finding: { cause, blocks, harms } }: DescribedFinding): Block[] {
  // A stripped block never reaches the API, which so does it no harm.
  return cause === "thinking_stripped" ? [...blocks] : LOSSES.flatMap((harm) => [...(harms.get(harm)?.blocks ?? [])]);
}

/** Distinct blocks. One that was at risk and is then lost counts as lost. */
export function countBlocks(findings: DescribedFinding[]): BlockCounts {
  const lost = new Set(findings.flatMap(lostTo));
  const atRisk = new Set(findings.flatMap(({ finding }) => [...finding.blocks].filter((block) => !lost.has(block))));
  return { blocksLost: lost.size, blocksAtRisk: atRisk.size };
}
