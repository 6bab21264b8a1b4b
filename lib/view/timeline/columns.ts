import type { RequestColumn, RequestMark } from "@/lib/protocol/session-view";
import { getBlockState } from "./block-state";
import { findRequestAtOffset, type Lane, type Outline } from "./outline";

/** A timeline column: one request, or a fold, which stands for several consecutive requests where nothing new happens. */
export interface Column {
  requestIndexes: [number, ...number[]];
}

/** A conversation with more requests than this opens folded, with an overview strip above the grid. */
export const LONG_LANE = 48;
/** Fewer quiet requests in a row than this are not worth a fold. */
const MIN_FOLD = 4;
/** Marks that tend to repeat on many requests in a row. Only the first request of such a run counts as an event. */
const REPEATING_MARKS: RequestMark[] = ["thread", "gateway", "let_through", "no_response", "compacted", "would_be_refused"];

export function hasSameSetup(a: RequestColumn, b: RequestColumn): boolean {
  return a.model === b.model && a.effort === b.effort;
}

function isEvent(request: RequestColumn, previous: RequestColumn | undefined): boolean {
  if (!previous || !hasSameSetup(request, previous) || request.loss || request.httpStatus) return true;
  if (request.kind === "error" || request.kind === "compaction") return true;
  if (request.cacheNote !== previous.cacheNote || (request.rewrittenTokens && !previous.rewrittenTokens)) return true;
  return (request.marks ?? []).some((mark) => !REPEATING_MARKS.includes(mark) || !previous.marks?.includes(mark));
}

/**
 * Finds the requests that must not be folded: those with an edit, an error, a new model, the first of a run of cache
 * rewrites, or a block whose state changes.
 */
function findEvents(outline: Outline, lane: Lane): Set<number | undefined> {
  const { view, editsAt } = outline;
  const events = new Set([lane.requestIndexes.at(-1), ...view.findings.map((finding) => finding.firstRequestIndex)]);
  let previous: RequestColumn | undefined;
  for (const index of lane.requestIndexes) {
    const request = view.requests[index];
    if (request && (editsAt.has(index) || isEvent(request, previous))) events.add(index);
    previous = request;
  }
  for (const index of lane.blockIndexes) {
    for (const [order, run] of (view.blocks[index]?.runs ?? []).entries()) {
      const isUneventful = order === 0 && !run.disagrees && ["kept", "unknown"].includes(getBlockState(run));
      if (!isUneventful) events.add(run.from);
      events.add(findRequestAtOffset(outline, run.to, 1));
    }
  }
  return events;
}

export function buildPlainColumns(lane: Lane): Column[] {
  return lane.requestIndexes.map((index) => ({ requestIndexes: [index] }));
}

/** Folds quiet requests. Each event stays unfolded with two requests on either side, and so does every `pinned` request. */
export function buildFoldedColumns(outline: Outline, lane: Lane, pinned: ReadonlySet<number>): Column[] {
  const events = findEvents(outline, lane);
  const columns: Column[] = [];
  let quiet: number[] = [];
  for (const [position, index] of lane.requestIndexes.entries()) {
    const neighbours = lane.requestIndexes.slice(Math.max(0, position - 2), position + 3);
    if (!pinned.has(index) && !neighbours.some((other) => events.has(other))) {
      quiet.push(index);
      continue;
    }
    const [first, ...rest] = quiet;
    if (first !== undefined && quiet.length >= MIN_FOLD) columns.push({ requestIndexes: [first, ...rest] });
    else columns.push(...buildPlainColumns({ ...lane, requestIndexes: quiet }));
    columns.push({ requestIndexes: [index] });
    quiet = [];
  }
  return columns;
}

export function isFold(column: Column | undefined): boolean {
  return (column?.requestIndexes.length ?? 0) > 1;
}
