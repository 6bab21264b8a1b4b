import { groupBy } from "@/lib/base/maps";
import type { BlockRun } from "@/lib/protocol/results";
import type { BlockRow, SessionView } from "@/lib/protocol/session-view";

/** One conversation's requests and blocks, in order, as indexes into the view's lists. */
export interface Lane {
  requestIndexes: number[];
  blockIndexes: number[];
}

/** A session view together with the lookup tables that the timeline and the panes need. It is built once for each view. */
export interface Outline {
  view: SessionView;
  /** By conversation index. */
  lanes: Lane[];
  /** By request index: the request's position in its lane. */
  positions: number[];
  /** By block index: the block's number in its conversation, from 1, as in "thinking 3". */
  blockNumbers: number[];
  /** From request index to edit indexes. */
  editsAt: Map<number, number[]>;
}

const EMPTY_LANE: Lane = { requestIndexes: [], blockIndexes: [] };

export function buildOutline(view: SessionView): Outline {
  const lanes = view.conversations.map((): Lane => ({ requestIndexes: [], blockIndexes: [] }));
  const positions = view.requests.map((request, index) => {
    const { requestIndexes } = lanes[request.conversationIndex] ?? {};
    requestIndexes?.push(index);
    return requestIndexes ? requestIndexes.length - 1 : 0;
  });
  const blockNumbers = view.blocks.map((block, index) => {
    const { blockIndexes } = lanes[block.conversationIndex] ?? {};
    blockIndexes?.push(index);
    return blockIndexes?.length ?? 0;
  });
  return {
    view,
    lanes,
    positions,
    blockNumbers,
    editsAt: groupBy([...view.edits.keys()], (index) => view.edits[index]?.requestIndex ?? -1),
  };
}

export function getLane({ view, lanes }: Outline, requestIndex: number): Lane {
  return lanes[view.requests[requestIndex]?.conversationIndex ?? -1] ?? EMPTY_LANE;
}

/** Finds the request `steps` places later in the same conversation, or earlier if `steps` is negative. */
export function findRequestAtOffset(outline: Outline, requestIndex: number, steps: number): number | undefined {
  return getLane(outline, requestIndex).requestIndexes[(outline.positions[requestIndex] ?? 0) + steps];
}

/**
 * Finds the block's state in a request. The request must be of the block's conversation, as a run's range also spans other
 * conversations' requests.
 */
export function findRun(block: BlockRow | undefined, requestIndex: number): BlockRun | undefined {
  return block?.runs.find((run) => run.from <= requestIndex && requestIndex <= run.to);
}

export function isBlockInRequest(block: BlockRow | undefined, requestIndex: number): boolean {
  return block?.producerIndex === requestIndex || findRun(block, requestIndex) !== undefined;
}

/** Finds the request that this request continues: its parent, or else the previous request of its conversation. */
export function findPrecedingRequest(outline: Outline, requestIndex: number): number | undefined {
  return outline.view.requests[requestIndex]?.parentIndex ?? findRequestAtOffset(outline, requestIndex, -1);
}

/** Lists the edits after `fromIndex`, up to and including `toIndex`, in the conversation of `toIndex`. */
export function listEditsBetween(outline: Outline, fromIndex: number, toIndex: number): number[] {
  return getLane(outline, toIndex).requestIndexes.flatMap((index) =>
    index > fromIndex && index <= toIndex ? (outline.editsAt.get(index) ?? []) : [],
  );
}
