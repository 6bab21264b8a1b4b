import { MAX_TRANSCRIPT_PAGE, type PaneQuery } from "@/lib/protocol/session-detail";
import type { SessionView } from "@/lib/protocol/session-view";
import { outlineOf, predecessorOf } from "@/lib/view/timeline/outline";

/** Up to this many, a file has every pair of requests, and of a failing block and a request. They grow with the square. */
const MAX_PAIRS = 200;
const WHOLE = { offset: 0, limit: MAX_TRANSCRIPT_PAGE };

function pairsIfFew(count: number, make: () => PaneQuery[]): PaneQuery[] {
  return count <= MAX_PAIRS ? make() : [];
}

/** What the panes of a session can ask, in ranks from the most wanted to the least. A file holds as many as it has room for. */
export function wantedAnswers(view: SessionView): PaneQuery[][] {
  const outline = outlineOf(view);
  const all = [...view.requests.keys()];
  const firsts = view.findings.map(({ firstRequestIndex }) => firstRequestIndex);
  const main = [...new Set([...firsts, ...outline.lanes.flatMap(({ requestIndexes }) => requestIndexes.slice(-1))])];
  const failing = view.blocks.flatMap(({ runs, conversationIndex }, blockIndex) =>
    runs
      .filter(({ verdict }) => verdict === "prefix_mismatch" || verdict === "unchecked_mismatch")
      .map(({ from, to }) => {
        const lane = outline.lanes[conversationIndex]?.requestIndexes ?? [];
        return { blockIndex, from, lane, start: outline.positions[from] ?? 0, end: (outline.positions[to] ?? 0) + 1 };
      }),
  );

  const edit = (editIndex: number): PaneQuery => ({ kind: "edit", editIndex });
  const request = (requestIndex: number): PaneQuery => ({ kind: "request", requestIndex });
  const transcript = (requestIndex: number): PaneQuery => ({ kind: "transcript", requestIndex, ...WHOLE });
  const raw = (requestIndex: number): PaneQuery => ({ kind: "raw", requestIndex });
  const compare = (fromIndex: number | undefined, toIndex: number): PaneQuery[] =>
    fromIndex === undefined ? [] : [{ kind: "compare", fromIndex, toIndex }];

  return [
    [...firsts.flatMap((index) => outline.editsAt.get(index) ?? []).map(edit), ...main.map(request)],
    [
      ...main.flatMap((index) => [transcript(index), raw(index)]),
      ...view.conversations.flatMap(({ repairRequestIndex: requestIndex }): PaneQuery[] =>
        requestIndex === undefined ? [] : [{ kind: "repair", requestIndex }],
      ),
    ],
    [...view.edits.keys()].map(edit),
    failing.map(({ blockIndex, from }) => ({ kind: "block", blockIndex, requestIndex: from })),
    all.map(request),
    all.flatMap((index) => compare(predecessorOf(outline, index), index)),
    all.map(transcript),
    pairsIfFew(
      failing.reduce((count, { start, end }) => count + end - start, 0),
      () =>
        failing.flatMap(({ blockIndex, lane, start, end }) =>
          lane.slice(start, end).map((requestIndex) => ({ kind: "block", blockIndex, requestIndex })),
        ),
    ),
    pairsIfFew((all.length * (all.length - 1)) / 2, () =>
      all.flatMap((to) => all.slice(0, to).flatMap((from) => compare(from, to))),
    ),
    all.map(raw),
  ];
}
