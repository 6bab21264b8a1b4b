import type { BlockRun, FindingView } from "@/lib/protocol/results";
import type { BlockRow, EditMark, RequestColumn, SessionView } from "@/lib/protocol/session-view";
import { isFold } from "@/lib/view/timeline/columns";
import type { Grid } from "@/lib/view/timeline/grid";
import { nameBlocks } from "@/lib/view/timeline/names";
import { buildOutline, type Outline } from "@/lib/view/timeline/outline";

const RUNS: Record<string, Omit<BlockRun, "from" | "to">> = {
  ".": { fate: "kept", verdict: "valid" },
  x: { fate: "dropped", verdict: "prefix_mismatch" },
  X: { fate: "dropped", verdict: "prefix_mismatch", reported: "dropped" },
  "!": { fate: "kept", verdict: "unchecked_mismatch" },
  "?": { fate: "unknown", verdict: "unknown" },
};

function blockOf(line: string, edits: EditMark[]): BlockRow {
  const runs = [...line.matchAll(/([.xX!?])\1*/g)].map(({ 0: run, 1: sign, index }) => ({
    ...RUNS[sign],
    from: index,
    to: index + run.length - 1,
  }));
  const breaker = edits.findIndex((edit) => edit.requestIndex === line.search(/[xX!]/));
  return {
    conversationIndex: 0,
    producerIndex: line.includes("+") ? line.indexOf("+") : undefined,
    runs,
    editIndexes: breaker < 0 ? undefined : [breaker],
  };
}

/**
 * One conversation, drawn with a character for each request. The requests' anchors count from 101.
 * Heads: `-` a turn, `^` a turn with an edit, `m` a turn on another model, `r` a retry.
 * Blocks: `+` produced, `.` kept, `x` dropped as predicted, `X` as reported, `!` at risk, `?` unknown.
 */
export function drawn(heads: string, ...blocks: string[]): Outline {
  const requests = [...heads].map(
    (head, index): RequestColumn => ({
      anchor: 101 + index,
      conversationIndex: 0,
      turn: index + 1,
      model: head === "m" ? "claude-sonnet-5-5" : "claude-opus-5-5",
      effort: "high",
      marks: head === "r" ? ["retry"] : undefined,
    }),
  );
  const edits = [...heads.matchAll(/\^/g)].map(
    ({ index }): EditMark => ({ requestIndex: index, findingIndex: 0, part: "system", path: "system.0.text" }),
  );
  const finding = { cause: "system_changed", severity: "break", conversationIndex: 0, firstRequestIndex: edits[0]?.requestIndex };
  return buildOutline({
    conversations: [{}],
    requests,
    edits,
    blocks: blocks.map((line) => blockOf(line, edits)),
    findings: edits.length > 0 ? [finding as FindingView] : [],
  } as SessionView);
}

/** A block for each turn but the last, all kept until the edit at `editAt` drops those before it. */
export function staircase(turns: number, editAt = turns): Outline {
  const signs = (signAt: (index: number) => string) => Array.from({ length: turns }, (_, index) => signAt(index)).join("");
  const blocks = Array.from({ length: turns - 1 }, (_, block) =>
    signs((index) => (index < block ? " " : index === block ? "+" : block < editAt && index >= editAt ? "X" : ".")),
  );
  return drawn(
    signs((index) => (index === editAt ? "^" : "-")),
    ...blocks,
  );
}

export function printColumns({ columns }: Pick<Grid, "columns">): string {
  return columns.map((column) => (isFold(column) ? `[${column.requestIndexes.length}]` : column.requestIndexes[0] + 1)).join(" ");
}

export function printRows(outline: Outline, { columns, rows }: Grid): string[] {
  return rows.map(({ blockIndexes, producedColumn, spans }) => {
    const cells = columns.map((_, column) => {
      const run = spans.find(({ first, last }) => first <= column && column <= last)?.run;
      const sign = Object.keys(RUNS).find((key) => RUNS[key].verdict === run?.verdict && RUNS[key].reported === run?.reported);
      return column === producedColumn ? "+" : (sign ?? " ");
    });
    return `${cells.join("")} ${nameBlocks(outline, blockIndexes)}`;
  });
}
