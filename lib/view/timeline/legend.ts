import { isHarmful } from "@/lib/base/vocabulary";
import { isCacheFault } from "@/lib/model/cache-faults";
import type { RequestColumn, SessionView } from "@/lib/protocol/session-view";
import { type BlockState, getBlockState, isPredicted, STATE_LABELS } from "./block-state";
import type { Lane, Outline } from "./outline";
import { BAR_PARTS, type BarPart, type CacheNote, countPart } from "./tokens";

/** The icons that a column's header can show, with their labels in the legend. */
export const HEAD_LABELS = {
  retry: "retry",
  fork: "fork",
  compaction: "compaction",
  fallback: "fallback model",
  gateway: "changed by a gateway",
  partial: "reply cut short",
  refusal: "refusal",
  count_tokens: "token count",
  warm_up: "cache warm-up",
  would_be_refused: "the target model would refuse the request",
};
export type HeadMark = keyof typeof HEAD_LABELS;

export const EDIT_LABELS = {
  break: "edit that invalidated thinking",
  risk: "edit that will break on a model that verifies signatures",
  loss: "reasoning lost from here",
  cache_lost: "edit that lost only the cache",
  cache_varies: "differs from call to call, so the cache is not shared",
  harmless: "harmless edit",
};
export type EditKind = keyof typeof EDIT_LABELS;

export interface Legend {
  edits: EditKind[];
  states: { state: BlockState; source: "reported" | "predicted" | null }[];
  heads: HeadMark[];
  hiddenPart: boolean;
  disagreement: boolean;
  paidLoss: boolean;
  cacheParts: BarPart[];
  cacheNotes: CacheNote[];
}

export function listHeadMarks({ kind, marks = [] }: RequestColumn): HeadMark[] {
  const names = [kind, ...marks].map((name) => (name === "compacted" ? "compaction" : name));
  return [...new Set(names)].filter((name): name is HeadMark => name !== undefined && name in HEAD_LABELS);
}

export function getEditKind({ edits, findings, requests }: SessionView, editIndex: number): EditKind {
  const edit = edits[editIndex];
  const finding = findings[edit?.findingIndex ?? -1];
  if (!edit || !finding) return "harmless";
  if (!edit.harmless && isHarmful(finding)) return finding.severity;
  if (isCacheFault(finding.cause)) return "cache_varies";
  return finding.rewrittenTokens > 0 && requests[edit.requestIndex]?.rewrittenTokens ? "cache_lost" : "harmless";
}

/** Lists the symbols that appear in one conversation's timeline. */
export function buildLegend({ view, editsAt }: Outline, lane: Lane): Legend {
  const requests = lane.requestIndexes.flatMap((index) => view.requests[index] ?? []);
  const blocks = lane.blockIndexes.flatMap((index) => view.blocks[index] ?? []);
  const runs = blocks.flatMap((block) => block.runs);
  const states = new Map<string, Legend["states"][number]>();
  if (blocks.some((block) => block.producerIndex !== undefined)) states.set("produced", { state: "produced", source: null });
  for (const run of runs) {
    let source: Legend["states"][number]["source"] = null;
    if (run.reported) source = "reported";
    else if (isPredicted(run)) source = "predicted";
    states.set(`${getBlockState(run)} ${source}`, { state: getBlockState(run), source });
  }
  const order = Object.keys(STATE_LABELS);
  return {
    edits: [...new Set(lane.requestIndexes.flatMap((at) => editsAt.get(at) ?? []).map((index) => getEditKind(view, index)))],
    states: [...states.values()].sort((a, b) => order.indexOf(a.state) - order.indexOf(b.state)),
    heads: [...new Set(requests.flatMap(listHeadMarks))],
    hiddenPart: requests.some((request) => request.hidden),
    disagreement: runs.some((run) => run.disagrees),
    paidLoss: requests.some((request) => request.loss === "paid" && request.outputTokens),
    cacheParts: BAR_PARTS.cache.filter((part) => requests.some((request) => countPart(request, part) > 0)),
    cacheNotes: [...new Set(requests.flatMap(({ cacheNote }) => cacheNote ?? []))],
  };
}
