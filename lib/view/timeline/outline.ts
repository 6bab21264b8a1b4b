import { groupBy } from "@/lib/base/maps";
import type { BlockRun } from "@/lib/protocol/results";
import type { BlockRow, SessionView } from "@/lib/protocol/session-view";

/** The requests and blocks of one conversation, in order. */
export interface Lane {
  requestIndexes: number[];
  blockIndexes: number[];
}

/** A view with the look-ups that every pane needs, built once. */
export interface Outline {
  view: SessionView;
  /** By conversation index. */
  lanes: Lane[];
  /** By request index: its place in its lane. */
  positions: number[];
  /** By block index: its number in its conversation, from 1. */
  blockNumbers: number[];
  /** From request index to edit indexes. */
  editsAt: Map<number, number[]>;
}

const EMPTY_LANE: Lane = { requestIndexes: [], blockIndexes: [] };

export function outlineOf(view: SessionView): Outline {
  const lanes = view.conversations.map((): Lane => ({ requestIndexes: [], blockIndexes: [] }));
  return {
    view,
    lanes,
    positions: view.requests.map((request, index) => (lanes[request.conversationIndex]?.requestIndexes.push(index) ?? 1) - 1),
    blockNumbers: view.blocks.map((block, index) => lanes[block.conversationIndex]?.blockIndexes.push(index) ?? 0),
    editsAt: groupBy([...view.edits.keys()], (index) => view.edits[index]?.requestIndex ?? -1),
  };
}

export function laneOf({ view, lanes }: Outline, requestIndex: number): Lane {
  return lanes[view.requests[requestIndex]?.conversationIndex ?? -1] ?? EMPTY_LANE;
}

/** The request `steps` places further along the same conversation, if there is one. */
export function requestAfter(outline: Outline, requestIndex: number, steps: number): number | undefined {
  return laneOf(outline, requestIndex).requestIndexes[(outline.positions[requestIndex] ?? 0) + steps];
}

/** Only meaningful for a request of the block's own conversation. */
export function runAt(block: BlockRow | undefined, requestIndex: number): BlockRun | undefined {
  return block?.runs.find((run) => run.from <= requestIndex && requestIndex <= run.to);
}

export function appearsIn(block: BlockRow | undefined, requestIndex: number): boolean {
  return block?.producerIndex === requestIndex || runAt(block, requestIndex) !== undefined;
}

/** The request that this one follows: its parent, or else the one before it in its conversation. */
export function predecessorOf(outline: Outline, requestIndex: number): number | undefined {
  return outline.view.requests[requestIndex]?.parentIndex ?? requestAfter(outline, requestIndex, -1);
}

/** The edits after one request, up to a later one, in that one's conversation. */
export function editsBetween(outline: Outline, fromIndex: number, toIndex: number): number[] {
  return laneOf(outline, toIndex).requestIndexes.flatMap((index) =>
    index > fromIndex && index <= toIndex ? (outline.editsAt.get(index) ?? []) : [],
  );
}
