import type { FindingView } from "@/lib/protocol/results";
import { chooseLeadingFinding } from "../cache/findings";
import { findRequestAtOffset, findRun, getLane, isBlockInRequest, type Outline } from "./outline";

/** What the user has selected: always a request, and within it either a block, a finding (with its edit, if any), or nothing. */
export interface Selection {
  requestIndex: number;
  blockIndex: number | null;
  editIndex: number | null;
  findingIndex: number | null;
}

export function pointAtRequest(requestIndex: number): Selection {
  return { requestIndex, blockIndex: null, editIndex: null, findingIndex: null };
}

export function pointAtBlock(blockIndex: number, requestIndex: number): Selection {
  return { ...pointAtRequest(requestIndex), blockIndex };
}

export function pointAtEdit({ view }: Outline, editIndex: number): Selection {
  const edit = view.edits[editIndex];
  return edit ? { ...pointAtRequest(edit.requestIndex), editIndex, findingIndex: edit.findingIndex } : pointAtRequest(0);
}

export function pointAtFinding({ view, editsAt }: Outline, findingIndex: number, inRequest?: number): Selection {
  const requestIndex = inRequest ?? view.findings[findingIndex]?.firstRequestIndex ?? 0;
  const editIndex = editsAt.get(requestIndex)?.find((index) => view.edits[index]?.findingIndex === findingIndex) ?? null;
  return { ...pointAtRequest(requestIndex), editIndex, findingIndex };
}

function findLeadingFinding({ findings }: Outline["view"], conversationIndex: number | undefined): FindingView | undefined {
  return chooseLeadingFinding(findings.filter((finding) => finding.conversationIndex === conversationIndex));
}

/** Selects the conversation's leading finding or, if it has none, its last request. */
export function pointAtConversation(outline: Outline, conversationIndex: number): Selection {
  const finding = findLeadingFinding(outline.view, conversationIndex);
  return finding
    ? pointAtFinding(outline, outline.view.findings.indexOf(finding))
    : pointAtRequest(outline.lanes[conversationIndex]?.requestIndexes.at(-1) ?? 0);
}

/** Finds what to highlight: for a selected edit the blocks that it broke, and for a selected block the edits that broke it. */
export function findHighlighted(
  { view }: Outline,
  { blockIndex, editIndex }: Selection,
): { blocks: Set<number>; edits: Set<number> } {
  if (blockIndex !== null) return { blocks: new Set([blockIndex]), edits: new Set(view.blocks[blockIndex]?.editIndexes) };
  if (editIndex === null) return { blocks: new Set(), edits: new Set() };
  const broken = [...view.blocks.keys()].filter((index) => view.blocks[index]?.editIndexes?.includes(editIndex));
  return { blocks: new Set(broken), edits: new Set([editIndex]) };
}

/**
 * Chooses the finding whose fix to show: the selected finding, else the latest that broke the selected block, else the
 * conversation's leading finding.
 */
export function chooseFindingToFix(
  { view }: Outline,
  { requestIndex, blockIndex, findingIndex }: Selection,
): FindingView | undefined {
  const block = view.blocks[blockIndex ?? -1];
  const edits = findRun(block, requestIndex) ? (block?.editIndexes ?? []).flatMap((index) => view.edits[index] ?? []) : [];
  const conversationIndex = view.requests[requestIndex]?.conversationIndex;
  const latestEdit = edits.findLast((edit) => edit.requestIndex <= requestIndex);
  return view.findings[findingIndex ?? latestEdit?.findingIndex ?? -1] ?? findLeadingFinding(view, conversationIndex);
}

/** Selects the request's first harmful edit or, if it has none, the request itself. */
export function pointAtEditOrRequest(outline: Outline, requestIndex: number): Selection {
  const editIndex = outline.editsAt.get(requestIndex)?.find((index) => !outline.view.edits[index]?.harmless);
  return editIndex === undefined ? pointAtRequest(requestIndex) : pointAtEdit(outline, editIndex);
}

/** Moves left or right along the conversation. A selected block stays selected if the new request has it too. */
export function stepAcross(outline: Outline, selection: Selection, steps: number): Selection {
  const { requestIndexes } = getLane(outline, selection.requestIndex);
  const next = findRequestAtOffset(outline, selection.requestIndex, steps) ?? requestIndexes.at(steps < 0 ? 0 : -1);
  if (next === undefined || next === selection.requestIndex) return selection;
  const { blockIndex } = selection;
  const keepsBlock = blockIndex !== null && isBlockInRequest(outline.view.blocks[blockIndex], next);
  return keepsBlock ? pointAtBlock(blockIndex, next) : pointAtEditOrRequest(outline, next);
}

/** Moves up or down within a column, in this order: the request, its edits, its blocks. */
export function stepDown(outline: Outline, selection: Selection, steps: 1 | -1): Selection {
  const { requestIndex } = selection;
  const stops = [
    pointAtRequest(requestIndex),
    ...(outline.editsAt.get(requestIndex) ?? []).map((index) => pointAtEdit(outline, index)),
    ...getLane(outline, requestIndex)
      .blockIndexes.filter((index) => isBlockInRequest(outline.view.blocks[index], requestIndex))
      .map((index) => pointAtBlock(index, requestIndex)),
  ];
  const current = stops.findIndex((stop) => stop.blockIndex === selection.blockIndex && stop.editIndex === selection.editIndex);
  return stops[Math.max(current, 0) + steps] ?? selection;
}
