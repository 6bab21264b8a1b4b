import { sumBy } from "@/lib/base/maps";
import { MAX_TRANSCRIPT_PAGE, type PaneQuery } from "@/lib/protocol/session-detail";
import type { SessionView } from "@/lib/protocol/session-view";
import { chooseOpeningSelection } from "@/lib/view/timeline/address";
import { buildOutline, findPrecedingRequest } from "@/lib/view/timeline/outline";

/** The number of pairs grows with the square of a session's length, so a file has either all pairs of a kind or none. */
const MAX_PAIRS = 200;
const FIRST_TRANSCRIPT_PAGE = { offset: 0, limit: MAX_TRANSCRIPT_PAGE };

const queryEdit = (editIndex: number): PaneQuery => ({ kind: "edit", editIndex });
const queryRequest = (requestIndex: number): PaneQuery => ({ kind: "request", requestIndex });
const queryTranscript = (requestIndex: number): PaneQuery => ({ kind: "transcript", requestIndex, ...FIRST_TRANSCRIPT_PAGE });
const queryRaw = (requestIndex: number): PaneQuery => ({ kind: "raw", requestIndex });
const queryBlock = (blockIndex: number, requestIndex: number): PaneQuery => ({ kind: "block", blockIndex, requestIndex });
const queryCompare = (fromIndex: number, toIndex: number): PaneQuery => ({ kind: "compare", fromIndex, toIndex });

/** A stretch of requests in which one block does not match its prefix. */
interface FailingRun {
  blockIndex: number;
  firstRequestIndex: number;
  /** The indexes of all requests in the block's conversation. The stretch is `lane.slice(start, end)`. */
  lane: number[];
  start: number;
  end: number;
}

function listFailingRuns(view: SessionView, { lanes, positions }: ReturnType<typeof buildOutline>): FailingRun[] {
  return view.blocks.flatMap(({ runs, conversationIndex }, blockIndex) =>
    runs
      .filter(({ verdict }) => verdict === "prefix_mismatch" || verdict === "unchecked_mismatch")
      .map(({ from, to }) => ({
        blockIndex,
        firstRequestIndex: from,
        lane: lanes[conversationIndex]?.requestIndexes ?? [],
        start: positions[from] ?? 0,
        end: (positions[to] ?? 0) + 1,
      })),
  );
}

function queryEveryFailure(runs: FailingRun[]): PaneQuery[] {
  if (sumBy(runs, ({ start, end }) => end - start) > MAX_PAIRS) return [];
  return runs.flatMap(({ blockIndex, lane, start, end }) => lane.slice(start, end).map((index) => queryBlock(blockIndex, index)));
}

function queryEveryPair(requestIndexes: number[]): PaneQuery[] {
  if ((requestIndexes.length * (requestIndexes.length - 1)) / 2 > MAX_PAIRS) return [];
  return requestIndexes.flatMap((to) => requestIndexes.slice(0, to).map((from) => queryCompare(from, to)));
}

/**
 * Lists the queries that a session's panes can make, in tiers from the most useful to the least. A report file has no server to
 * ask, so it stores the answers in advance, for as many queries as it has room for.
 */
export function listQueryTiers(view: SessionView): PaneQuery[][] {
  const outline = buildOutline(view);
  const allRequests = [...view.requests.keys()];
  const findingRequests = view.findings.map(({ firstRequestIndex }) => firstRequestIndex);
  const lastRequests = outline.lanes.flatMap(({ requestIndexes }) => requestIndexes.slice(-1));
  const openingRequest = chooseOpeningSelection(outline).requestIndex;
  const keyRequests = [...new Set([openingRequest, ...findingRequests, ...lastRequests])];
  const findingEdits = findingRequests.flatMap((index) => outline.editsAt.get(index) ?? []);
  const repairs = view.conversations.flatMap(({ repairRequestIndex: requestIndex }): PaneQuery[] =>
    requestIndex === undefined ? [] : [{ kind: "repair", requestIndex }],
  );
  const failingRuns = listFailingRuns(view, outline);
  const neighbourDiffs = allRequests.flatMap((index) => {
    const predecessor = findPrecedingRequest(outline, index);
    return predecessor === undefined ? [] : queryCompare(predecessor, index);
  });

  return [
    [...findingEdits.map(queryEdit), ...keyRequests.map(queryRequest)],
    [...keyRequests.flatMap((index) => [queryTranscript(index), queryRaw(index)]), ...repairs],
    [...view.edits.keys()].map(queryEdit),
    failingRuns.map(({ blockIndex, firstRequestIndex }) => queryBlock(blockIndex, firstRequestIndex)),
    allRequests.map(queryRequest),
    neighbourDiffs,
    allRequests.map(queryTranscript),
    queryEveryFailure(failingRuns),
    queryEveryPair(allRequests),
    allRequests.map(queryRaw),
  ];
}
