import type { Block } from "@/lib/analysis/link/reply";
import { isSynthetic } from "@/lib/analysis/read/answerer";
import { CAUSES } from "@/lib/causes/causes";
import type { GatewayChanges, ShownChange } from "@/lib/protocol/results";
import type { BlockCounts } from "@/lib/protocol/session-view";
import { compareGatewaySides, showOwnChanges } from "../diffs/request-diffs";
import { type Examination, revealStages } from "../examination";
import { type Allowance, type AllowanceResult, applyAllowances } from "../findings/allowances";
import type { DescribedFinding, FullFinding } from "../findings/describe";
import { type EditedValues, listEditedValues } from "./edited-values";
import { type RequestFacts, readRequestFacts } from "./requests";

/** What a command prints about a finding, beyond its `FindingView`. */
export interface FindingDetail {
  /** The request that the finding's message is about. */
  request: RequestFacts;
  /** The first request that the API refused because of this finding, if any. */
  refusedRequest: RequestFacts | null;
  /** A simulator answered the finding's conversation, so its costs are made up. */
  isSynthetic: boolean;
  /** Computes the diff of the finding's edit, with secrets masked. It is empty if the finding is not about the prefix. */
  listChanges(): ShownChange[];
  /** Reads what the edit changed, uncut and with secrets masked, to search a repository for it. */
  listEditedValues(): EditedValues[];
  /** Computes what a gateway changed in `request`, with secrets masked. Returns null unless both sides are logged. */
  findGatewayChanges(): GatewayChanges | null;
}

export function inspectFinding(examination: Examination, described: DescribedFinding): FindingDetail {
  const full = revealStages(examination);
  const { finding, occurrence } = revealStages(described);
  const request = full.requestOf(occurrence.exchange);
  const [refused] = finding.refused;
  return {
    request: readRequestFacts(request, full),
    refusedRequest: refused ? readRequestFacts(full.requestOf(refused), full) : null,
    isSynthetic: isSynthetic(request.conversation),
    listChanges: () => (occurrence.part ? full.mask().answer(showOwnChanges(occurrence, full)) : []),
    listEditedValues: () => listEditedValues(occurrence, full.mask()),
    findGatewayChanges: () => full.mask().answer(compareGatewaySides(request, full)),
  };
}

/** The one rule for `--allow`. A report has its result as each finding's `allowed`. */
export function checkAllowed(examination: Examination, described: DescribedFinding, allow: Allowance[]): AllowanceResult {
  return applyAllowances(revealStages(described).finding, revealStages(examination), allow);
}

/** The harms after which the model cannot read a block, as reported by the API or as predicted. */
const LOSING_HARMS = ["dropped", "rejected", "to_drop", "to_reject"] as const;

function listLostBlocks({ finding: { cause, blocks, harms } }: FullFinding): Block[] {
  // A block that the client stripped never reaches the API, so no harm is recorded for it.
  if (CAUSES[cause].blocksLostBy === "client") return [...blocks];
  return LOSING_HARMS.flatMap((harm) => [...(harms.get(harm)?.blocks ?? [])]);
}

/** Counts the distinct blocks that these findings harmed. A block that was first at risk and then lost counts as lost. */
export function countBlocks(described: DescribedFinding[]): BlockCounts {
  const findings = described.map(revealStages);
  const lost = new Set(findings.flatMap(listLostBlocks));
  const atRisk = new Set(findings.flatMap(({ finding }) => [...finding.blocks].filter((block) => !lost.has(block))));
  return { blocksLost: lost.size, blocksAtRisk: atRisk.size };
}
