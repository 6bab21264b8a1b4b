import type { Lane, Outline } from "./outline";

/** How bad a request is, worst first. At an `aftermath` request nothing new breaks, but blocks that broke earlier fail again. */
const LEVELS = ["break", "risk", "aftermath", "unknown", "fine"] as const;
export type Level = (typeof LEVELS)[number];

export interface Bucket {
  level: Level;
  /** The bucket's first request with that level. */
  requestIndex: number;
}

/**
 * Counts the failing or the unknown blocks at each position of the lane. A difference array keeps the time linear in the number
 * of runs, however long each run is.
 */
function countBlocksByPosition({ view, positions }: Outline, lane: Lane, wanted: "failing" | "unknown"): number[] {
  const changes = new Array<number>(lane.requestIndexes.length + 1).fill(0);
  for (const run of lane.blockIndexes.flatMap((index) => view.blocks[index]?.runs ?? [])) {
    const isValid = (run.fate === "kept" || run.fate === "unread") && run.verdict !== "unchecked_mismatch";
    const state = run.fate === "unknown" ? "unknown" : "failing";
    if (isValid || state !== wanted) continue;
    const start = positions[run.from] ?? 0;
    const end = (positions[run.to] ?? 0) + 1;
    changes[start] = (changes[start] ?? 0) + 1;
    changes[end] = (changes[end] ?? 0) - 1;
  }
  let runningTotal = 0;
  return changes.map((change) => {
    runningTotal += change;
    return runningTotal;
  });
}

/** Divides a conversation into at most `limit` buckets for the overview strip. A bucket has the level of its worst request. */
export function buildOverviewBuckets(outline: Outline, lane: Lane, limit: number): Bucket[] {
  const { view, editsAt } = outline;
  const failing = countBlocksByPosition(outline, lane, "failing");
  const unknown = countBlocksByPosition(outline, lane, "unknown");
  const rateRequest = (requestIndex: number, position: number): Level => {
    const request = view.requests[requestIndex];
    const severities = (editsAt.get(requestIndex) ?? []).flatMap((index) => {
      const edit = view.edits[index];
      return edit && !edit.harmless ? [view.findings[edit.findingIndex]?.severity] : [];
    });
    if (severities.includes("break") || (request?.kind === "error" && failing[position])) return "break";
    if (severities.length > 0 || request?.loss) return "risk";
    if (failing[position]) return "aftermath";
    return unknown[position] ? "unknown" : "fine";
  };

  const count = Math.min(limit, lane.requestIndexes.length);
  const buckets: Bucket[] = [];
  for (const [position, requestIndex] of lane.requestIndexes.entries()) {
    const bucketIndex = Math.floor((position * count) / lane.requestIndexes.length);
    const level = rateRequest(requestIndex, position);
    const worst = buckets[bucketIndex];
    if (!worst || LEVELS.indexOf(level) < LEVELS.indexOf(worst.level)) buckets[bucketIndex] = { level, requestIndex };
  }
  return buckets;
}
