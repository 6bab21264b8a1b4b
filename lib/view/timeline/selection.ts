import { isHarmful } from "@/lib/model/vocabulary";
import type { FindingView } from "@/lib/protocol/results";
import { appearsIn, laneOf, type Outline, requestAfter, runAt } from "./outline";

/** A request, and within it at most one of a block and a finding's edit. */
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

/** A conversation opens on its worst finding, else on its last request. */
export function atConversation(outline: Outline, conversationIndex: number): Selection {
  const index = outline.view.findings.findIndex((found) => found.conversationIndex === conversationIndex && isHarmful(found));
  return index >= 0 ? atFinding(outline, index) : atRequest(outline.lanes[conversationIndex]?.requestIndexes.at(-1) ?? 0);
}

/** The selection with what it is tied to: an edit lights the blocks that it broke, and a block the edits that broke it. */
export function litBy({ view }: Outline, { blockIndex, editIndex }: Selection): { blocks: Set<number>; edits: Set<number> } {
  if (blockIndex !== null) return { blocks: new Set([blockIndex]), edits: new Set(view.blocks[blockIndex]?.editIndexes) };
  if (editIndex === null) return { blocks: new Set(), edits: new Set() };
  const broken = [...view.blocks.keys()].filter((index) => view.blocks[index]?.editIndexes?.includes(editIndex));
  return { blocks: new Set(broken), edits: new Set([editIndex]) };
}

/** The finding whose fix belongs beside the selection: its own, the selected block's, else its conversation's worst. */
export function findingFor({ view }: Outline, { requestIndex, blockIndex, findingIndex }: Selection): FindingView | undefined {
  const block = view.blocks[blockIndex ?? -1];
  const edits = runAt(block, requestIndex) ? (block?.editIndexes ?? []).flatMap((index) => view.edits[index] ?? []) : [];
  const conversationIndex = view.requests[requestIndex]?.conversationIndex;
  return (
    view.findings[findingIndex ?? edits.findLast((edit) => edit.requestIndex <= requestIndex)?.findingIndex ?? -1] ??
    view.findings.find((finding) => finding.conversationIndex === conversationIndex && isHarmful(finding))
  );
}

/** A request with its first harmful edit, if it has one. */
export function landOn(outline: Outline, requestIndex: number): Selection {
  const editIndex = outline.editsAt.get(requestIndex)?.find((index) => !outline.view.edits[index]?.harmless);
  return editIndex === undefined ? atRequest(requestIndex) : atEdit(outline, editIndex);
}

/** Moves along the conversation, staying on the selected block for as long as it is there. */
export function stepAcross(outline: Outline, selection: Selection, steps: number): Selection {
  const { requestIndexes } = laneOf(outline, selection.requestIndex);
  const next = requestAfter(outline, selection.requestIndex, steps) ?? requestIndexes.at(steps < 0 ? 0 : -1);
  if (next === undefined || next === selection.requestIndex) return selection;
  const { blockIndex } = selection;
  const stays = blockIndex !== null && appearsIn(outline.view.blocks[blockIndex], next);
  return stays ? atBlock(blockIndex, next) : landOn(outline, next);
}

/** Moves within a column: the request, its edits, then its blocks. */
export function stepDown(outline: Outline, selection: Selection, steps: 1 | -1): Selection {
  const { requestIndex } = selection;
  const stops = [
    atRequest(requestIndex),
    ...(outline.editsAt.get(requestIndex) ?? []).map((index) => atEdit(outline, index)),
    ...laneOf(outline, requestIndex)
      .blockIndexes.filter((index) => appearsIn(outline.view.blocks[index], requestIndex))
      .map((index) => atBlock(index, requestIndex)),
  ];
  const at = stops.findIndex((stop) => stop.blockIndex === selection.blockIndex && stop.editIndex === selection.editIndex);
  return stops[Math.max(at, 0) + steps] ?? selection;
}
