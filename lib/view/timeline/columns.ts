import type { RequestColumn, RequestMark } from "@/lib/protocol/session-view";
import { stateOf } from "./block-state";
import { type Lane, type Outline, requestAfter } from "./outline";

/** One request, or a fold: several in a row at which nothing new happens. */
export interface Column {
  requestIndexes: [number, ...number[]];
}

/** A conversation with more requests opens folded, under an overview strip. */
export const LONG_LANE = 48;
const MIN_FOLD = 4;
/** These hold for whole stretches of a conversation, so they are no event. */
const STANDING_MARKS: RequestMark[] = ["thread", "gateway", "let_through", "no_response", "compacted", "would_be_refused"];

export function sameSetup(a: RequestColumn, b: RequestColumn): boolean {
  return a.model === b.model && a.effort === b.effort;
}

function standsOut(request: RequestColumn, previous: RequestColumn | undefined): boolean {
  if (!previous || !sameSetup(request, previous) || request.loss || request.httpStatus) return true;
  if (request.kind === "error" || request.kind === "compaction") return true;
  return (request.marks ?? []).some((mark) => !STANDING_MARKS.includes(mark) || !previous.marks?.includes(mark));
}

/** The requests at which something happens. Between them, blocks are only produced and replayed as before. */
function eventsOf(outline: Outline, lane: Lane): Set<number | undefined> {
  const { view, editsAt } = outline;
  const events = new Set([lane.requestIndexes.at(-1), ...view.findings.map((finding) => finding.firstRequestIndex)]);
  let previous: RequestColumn | undefined;
  for (const index of lane.requestIndexes) {
    const request = view.requests[index];
    if (request && (editsAt.has(index) || standsOut(request, previous))) events.add(index);
    previous = request;
  }
  for (const index of lane.blockIndexes) {
    for (const [order, run] of (view.blocks[index]?.runs ?? []).entries()) {
      const quiet = order === 0 && !run.disagrees && ["kept", "unknown"].includes(stateOf(run));
      if (!quiet) events.add(run.from);
      events.add(requestAfter(outline, run.to, 1));
    }
  }
  return events;
}

export function plainColumns(lane: Lane): Column[] {
  return lane.requestIndexes.map((index) => ({ requestIndexes: [index] }));
}

/** Keeps each event with two requests on either side, and every request that is `pinned`. */
export function foldedColumns(outline: Outline, lane: Lane, pinned: ReadonlySet<number>): Column[] {
  const events = eventsOf(outline, lane);
  const columns: Column[] = [];
  let quiet: number[] = [];
  for (const [position, index] of lane.requestIndexes.entries()) {
    const near = lane.requestIndexes.slice(Math.max(0, position - 2), position + 3);
    if (!pinned.has(index) && !near.some((other) => events.has(other))) {
      quiet.push(index);
      continue;
    }
    const [first, ...rest] = quiet;
    if (first !== undefined && quiet.length >= MIN_FOLD) columns.push({ requestIndexes: [first, ...rest] });
    else columns.push(...plainColumns({ ...lane, requestIndexes: quiet }));
    columns.push({ requestIndexes: [index] });
    quiet = [];
  }
  return columns;
}

export function isFold(column: Column | undefined): boolean {
  return (column?.requestIndexes.length ?? 0) > 1;
}
