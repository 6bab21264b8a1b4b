import { isHarmful } from "@/lib/model/vocabulary";
import { laneOf, type Outline, runAt } from "./outline";
import { atBlock, atConversation, atFinding, atRequest, type Selection } from "./selection";

/**
 * A selection as a link holds it. Every position in a view moves when an earlier part of the log arrives, so a request is
 * named by its anchor and a block by a request that holds it. The plain numbers serve where a link or a view has no anchors.
 */
export interface Address {
  requestIndex: number | null;
  requestAnchor: number | null;
  cause: string | null;
  /** Chooses among the findings of one cause. */
  kind: string | null;
  /** Counts the conversation's blocks from 1. */
  blockNumber: number | null;
  /** `12.3` is the third block of the request with the anchor 12. */
  blockAnchor: string | null;
}

/** Null where the view has neither. */
export function requestAt({ view }: Outline, anchor: number | null, index: number | null): number | null {
  const anchored = view.requests.findIndex((request) => request.anchor === anchor);
  return anchored >= 0 ? anchored : index !== null && view.requests[index] ? index : null;
}

export const anchorOf = ({ view }: Outline, requestIndex: number): number | null => view.requests[requestIndex]?.anchor ?? null;

/** A block that a request leaves out is known only from others, so it does not count. */
function heldBy(outline: Outline, requestIndex: number): number[] {
  return laneOf(outline, requestIndex).blockIndexes.filter((index) => {
    const block = outline.view.blocks[index];
    return block?.producerIndex === requestIndex || (runAt(block, requestIndex)?.fate ?? "stripped") !== "stripped";
  });
}

function blockAnchorOf(outline: Outline, blockIndex: number): string | null {
  const block = outline.view.blocks[blockIndex];
  const holder = block?.runs.find(({ fate }) => fate !== "stripped")?.from ?? block?.producerIndex ?? -1;
  const [anchor, position] = [anchorOf(outline, holder), heldBy(outline, holder).indexOf(blockIndex)];
  return anchor === null || position < 0 ? null : `${anchor}.${position + 1}`;
}

function blockAt(outline: Outline, requestIndex: number, { blockAnchor, blockNumber }: Address): number | undefined {
  const { blockIndexes } = laneOf(outline, requestIndex);
  const [anchor = null, number = 0] = blockAnchor?.split(".").map(Number) ?? [];
  const anchored = heldBy(outline, requestAt(outline, anchor, null) ?? -1)[number - 1];
  return blockIndexes.find((index) => index === anchored) ?? blockIndexes[(blockNumber ?? 0) - 1];
}

/** Where a session opens: on the named cause, else on its worst finding, else in its first conversation. */
function opening(outline: Outline, { cause, kind }: Address): Selection {
  const { findings } = outline.view;
  const finding =
    findings.find((own) => own.cause === cause && own.kind === (kind ?? own.kind)) ??
    findings.find((own) => own.cause === cause) ??
    findings.find(isHarmful);
  return finding ? atFinding(outline, findings.indexOf(finding)) : atConversation(outline, 0);
}

/** The indexes of the cause's findings in the request's conversation. */
function findingsOfCause({ view }: Outline, cause: string | null, requestIndex: number): number[] {
  const conversationIndex = view.requests[requestIndex]?.conversationIndex;
  return view.findings.flatMap((own, index) => (own.cause === cause && own.conversationIndex === conversationIndex ? index : []));
}

/** Any part of an address that this view lacks is passed over, so that a stale or mistyped link still opens. */
export function selectionAt(outline: Outline, address: Address): Selection {
  const requestIndex = requestAt(outline, address.requestAnchor, address.requestIndex);
  if (requestIndex === null) return opening(outline, address);
  const blockIndex = blockAt(outline, requestIndex, address);
  if (blockIndex !== undefined) return atBlock(blockIndex, requestIndex);
  const candidates = findingsOfCause(outline, address.cause, requestIndex).map((index) =>
    atFinding(outline, index, requestIndex),
  );
  return (
    candidates.find(({ findingIndex }) => outline.view.findings[findingIndex ?? -1]?.kind === address.kind) ??
    candidates.find(({ editIndex }) => editIndex !== null) ??
    candidates[0] ??
    atRequest(requestIndex)
  );
}

export function addressOf(outline: Outline, { requestIndex, blockIndex, findingIndex }: Selection): Address {
  const { cause = null, kind = null } = outline.view.findings[findingIndex ?? -1] ?? {};
  return {
    requestIndex,
    requestAnchor: anchorOf(outline, requestIndex),
    cause,
    kind: findingsOfCause(outline, cause, requestIndex).length > 1 ? kind : null,
    blockNumber: outline.blockNumbers[blockIndex ?? -1] ?? null,
    blockAnchor: blockIndex === null ? null : blockAnchorOf(outline, blockIndex),
  };
}
