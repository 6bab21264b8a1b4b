import { isHarmful } from "@/lib/model/vocabulary";
import type { FindingView } from "@/lib/protocol/results";
import { appearsIn, laneOf, type Outline, requestAfter, runAt } from "./outline";

/** What the user has selected: always a request, and within it either a block, a finding (with its edit, if any), or nothing. */
export interface Selection {
  requestIndex: number;
  blockIndex: number | null;
  editIndex: number | null;
  findingIndex: number | null;
}

export function atRequest(requestIndex: number): Selection {
  return { requestIndex, blockIndex: null, editIndex: null, findingIndex: null };
}

export function atBlock(blockIndex: number, requestIndex: number): Selection {
  return { ...atRequest(requestIndex), blockIndex };
}

export function atEdit({ view }: Outline, editIndex: number): Selection {
  const edit = view.edits[editIndex];
  return edit ? { ...atRequest(edit.requestIndex), editIndex, findingIndex: edit.findingIndex } : atRequest(0);
}

export function atFinding({ view, editsAt }: Outline, findingIndex: number, inRequest?: number): Selection {
  const requestIndex = inRequest ?? view.findings[findingIndex]?.firstRequestIndex ?? 0;
  const editIndex = editsAt.get(requestIndex)?.find((index) => view.edits[index]?.findingIndex === findingIndex) ?? null;
  return { ...atRequest(requestIndex), editIndex, findingIndex };
}

/** Selects the conversation's worst finding or, if it has none, its last request. */
export function atConversation(outline: Outline, conversationIndex: number): Selection {
  const index = outline.view.findings.findIndex((found) => found.conversationIndex === conversationIndex && isHarmful(found));
  return index >= 0 ? atFinding(outline, index) : atRequest(outline.lanes[conversationIndex]?.requestIndexes.at(-1) ?? 0);
}

/** Finds what to highlight: for a selected edit the blocks that it broke, and for a selected block the edits that broke it. */
export function litBy({ view }: Outline, { blockIndex, editIndex }: Selection): { blocks: Set<number>; edits: Set<number> } {
  if (blockIndex !== null) return { blocks: new Set([blockIndex]), edits: new Set(view.blocks[blockIndex]?.editIndexes) };
  if (editIndex === null) return { blocks: new Set(), edits: new Set() };
  const broken = [...view.blocks.keys()].filter((index) => view.blocks[index]?.editIndexes?.includes(editIndex));
  return { blocks: new Set(broken), edits: new Set([editIndex]) };
}

/**
 * Chooses the finding whose fix to show: the selected finding, else the latest that broke the selected block, else the
 * conversation's worst.
 */
export function findingFor({ view }: Outline, { requestIndex, blockIndex, findingIndex }: Selection): FindingView | undefined {
  const block = view.blocks[blockIndex ?? -1];
  const edits = runAt(block, requestIndex) ? (block?.editIndexes ?? []).flatMap((index) => view.edits[index] ?? []) : [];
  const conversationIndex = view.requests[requestIndex]?.conversationIndex;
  const latestEdit = edits.findLast((edit) => edit.requestIndex <= requestIndex);
  return (
    view.findings[findingIndex ?? latestEdit?.findingIndex ?? -1] ??
    view.findings.find((finding) => finding.conversationIndex === conversationIndex && isHarmful(finding))
  );
}

/** Selects the request's first harmful edit or, if it has none, the request itself. */
export function landOn(outline: Outline, requestIndex: number): Selection {
  const editIndex = outline.editsAt.get(requestIndex)?.find((index) => !outline.view.edits[index]?.harmless);
  return editIndex === undefined ? atRequest(requestIndex) : atEdit(outline, editIndex);
}

/** Moves left or right along the conversation. A selected block stays selected if the new request has it too. */
export function stepAcross(outline: Outline, selection: Selection, steps: number): Selection {
  const { requestIndexes } = laneOf(outline, selection.requestIndex);
  const next = requestAfter(outline, selection.requestIndex, steps) ?? requestIndexes.at(steps < 0 ? 0 : -1);
  if (next === undefined || next === selection.requestIndex) return selection;
  const { blockIndex } = selection;
  const keepsBlock = blockIndex !== null && appearsIn(outline.view.blocks[blockIndex], next);
  return keepsBlock ? atBlock(blockIndex, next) : landOn(outline, next);
}

/** Moves up or down within a column, in this order: the request, its edits, its blocks. */
export function stepDown(outline: Outline, selection: Selection, steps: 1 | -1): Selection {
  const { requestIndex } = selection;
  const stops = [
    atRequest(requestIndex),
    ...(outline.editsAt.get(requestIndex) ?? []).map((index) => atEdit(outline, index)),
    ...laneOf(outline, requestIndex)
      .blockIndexes.filter((index) => appearsIn(outline.view.blocks[index], requestIndex))
      .map((index) => atBlock(index, requestIndex)),
  ];
  const current = stops.findIndex((stop) => stop.blockIndex === selection.blockIndex && stop.editIndex === selection.editIndex);
  return stops[Math.max(current, 0) + steps] ?? selection;
}
