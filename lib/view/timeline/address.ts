import { chooseLeadingFinding } from "../cache/findings";
import { findRun, getLane, type Outline } from "./outline";
import { pointAtBlock, pointAtConversation, pointAtFinding, pointAtRequest, type Selection } from "./selection";

/**
 * Converts between a `Selection` and its address: the URL parameters that name the selection.
 *
 * A selection holds indexes into the view, and all indexes shift when an earlier part of the log is uploaded. An address
 * therefore holds no index. It names a request by its anchor, a number that the request keeps for good:
 *
 *   ?at=17                        the request with anchor 17
 *   ?at=17&cause=system_changed   the edit of that cause in that request
 *   ?at=17&blockAt=12.3           in that request, the block that is the third of request 12
 *   ?cause=system_changed         the first finding of that cause, as alerts and lists link to it
 *
 * Invariant: `resolveAddress(buildAddress(selection))` is the same request, block or edit, also after the session has grown.
 */

export interface Address {
  requestAnchor: number | null;
  cause: string | null;
  /** Chooses between several findings of one cause. */
  kind: string | null;
  /** "12.3" is the third thinking block that the request with anchor 12 sends or produces. */
  blockAnchor: string | null;
}

/** Returns the index of the request with this anchor, or null if the view has no such request. */
export function findRequestByAnchor({ view }: Outline, anchor: number | null): number | null {
  if (anchor === null) return null;
  const index = view.requests.findIndex((request) => request.anchor === anchor || request.otherAnchors?.includes(anchor));
  return index >= 0 ? index : null;
}

export function getAnchor({ view }: Outline, requestIndex: number): number | null {
  return view.requests[requestIndex]?.anchor ?? null;
}

/**
 * Lists the blocks that a request sends or produces. Stripped blocks do not count: they are known only from other requests,
 * so a later upload could add some and shift the numbering.
 */
function listBlocksIn(outline: Outline, requestIndex: number): number[] {
  return getLane(outline, requestIndex).blockIndexes.filter((index) => {
    const block = outline.view.blocks[index];
    if (block?.producerIndex === requestIndex) return true;
    const run = findRun(block, requestIndex);
    return run !== undefined && run.fate !== "stripped";
  });
}

/** Names a block by its position in the first request that sends it back or, if none does, in the request that produced it. */
function buildBlockAnchor(outline: Outline, blockIndex: number): string | null {
  const block = outline.view.blocks[blockIndex];
  const holderIndex = block?.runs.find(({ fate }) => fate !== "stripped")?.from ?? block?.producerIndex;
  if (holderIndex === undefined) return null;
  const position = listBlocksIn(outline, holderIndex).indexOf(blockIndex);
  return `${getAnchor(outline, holderIndex)}.${position + 1}`;
}

/** Returns the index of the block that `blockAnchor` names, if the block is in the same conversation as `requestIndex`. */
function findBlockByAnchor(outline: Outline, requestIndex: number, blockAnchor: string): number | undefined {
  const [holderAnchor = null, number = 0] = blockAnchor.split(".").map(Number);
  const holderIndex = findRequestByAnchor(outline, holderAnchor);
  if (holderIndex === null || getLane(outline, holderIndex) !== getLane(outline, requestIndex)) return undefined;
  return listBlocksIn(outline, holderIndex)[number - 1];
}

/**
 * For an address without a request: the finding of the named cause, else the leading finding, else the first request that wrote
 * the cache again, else the first conversation.
 */
export function chooseOpeningSelection(outline: Outline, { cause, kind }: Partial<Address> = {}): Selection {
  const { findings, requests } = outline.view;
  const ofCause = findings.filter((finding) => finding.cause === cause);
  const chosen = ofCause.find((finding) => finding.kind === kind) ?? ofCause[0] ?? chooseLeadingFinding(findings);
  if (chosen) return pointAtFinding(outline, findings.indexOf(chosen));
  const rewriteIndex = requests.findIndex(({ rewrittenTokens }) => rewrittenTokens);
  return rewriteIndex >= 0 ? pointAtRequest(rewriteIndex) : pointAtConversation(outline, 0);
}

/** Lists the indexes of the findings with this cause in the request's conversation. */
function listFindingsOfCause({ view }: Outline, cause: string | null, requestIndex: number): number[] {
  const conversationIndex = view.requests[requestIndex]?.conversationIndex;
  return view.findings.flatMap((finding, index) =>
    finding.cause === cause && finding.conversationIndex === conversationIndex ? index : [],
  );
}

/** Ignores any part of the address that the view lacks, so that a stale or mistyped link still opens. */
export function resolveAddress(outline: Outline, address: Address): Selection {
  const requestIndex = findRequestByAnchor(outline, address.requestAnchor);
  if (requestIndex === null) return chooseOpeningSelection(outline, address);

  const blockIndex = address.blockAnchor ? findBlockByAnchor(outline, requestIndex, address.blockAnchor) : undefined;
  if (blockIndex !== undefined) return pointAtBlock(blockIndex, requestIndex);

  const candidates = listFindingsOfCause(outline, address.cause, requestIndex).map((index) =>
    pointAtFinding(outline, index, requestIndex),
  );
  return (
    candidates.find(({ findingIndex }) => outline.view.findings[findingIndex ?? -1]?.kind === address.kind) ??
    candidates.find(({ editIndex }) => editIndex !== null) ??
    candidates[0] ??
    pointAtRequest(requestIndex)
  );
}

export function buildAddress(outline: Outline, { requestIndex, blockIndex, findingIndex }: Selection): Address {
  const { cause = null, kind = null } = outline.view.findings[findingIndex ?? -1] ?? {};
  const isCauseAmbiguous = listFindingsOfCause(outline, cause, requestIndex).length > 1;
  return {
    requestAnchor: getAnchor(outline, requestIndex),
    cause,
    kind: isCauseAmbiguous ? kind : null,
    blockAnchor: blockIndex === null ? null : buildBlockAnchor(outline, blockIndex),
  };
}
