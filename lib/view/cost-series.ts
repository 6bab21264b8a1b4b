import { sumBy } from "@/lib/base/maps";
import { formatCount } from "@/lib/base/words";
import type { EffortRow } from "@/lib/cost/figures";
import { EFFORTS, type Effort } from "@/lib/model/api-terms";
import type { RequestColumn } from "@/lib/protocol/session-view";
import type { Lane, Outline } from "./timeline/outline";

export interface EffortBar {
  effort: Effort;
  note: string;
  /** Extra output tokens. Null, not 0, at an effort level that no turn used. */
  paid: number | null;
  ifEnforced: number | null;
}

/** Builds a bar for each of the five effort levels, summed over all models. */
export function buildEffortBars(byEffort: EffortRow[]): EffortBar[] {
  return EFFORTS.map((effort) => {
    const rows = byEffort.filter((row) => row.effort === effort);
    if (rows.length === 0) return { effort, note: "not used", paid: null, ifEnforced: null };
    const sum = (key: "turns" | "extraOutputTokens" | "extraOutputTokensIfEnforced"): number => sumBy(rows, (row) => row[key]);
    return {
      effort,
      note: formatCount(sum("turns"), "turn"),
      paid: sum("extraOutputTokens"),
      ifEnforced: sum("extraOutputTokensIfEnforced"),
    };
  });
}

export type Turn = RequestColumn & { requestIndex: number };

export function listLaneTurns({ view }: Outline, lane: Lane): Turn[] {
  return lane.requestIndexes.flatMap((requestIndex) => {
    const request = view.requests[requestIndex];
    return request && !request.kind ? { ...request, requestIndex } : [];
  });
}

/** The bar's mean output tokens are stored under exactly one key, which says what its worst turn lost and picks its colour. */
export interface OutputBar extends Partial<Record<"clean" | "paid" | "if_enforced", number>> {
  /** The axis label: "7", or "7–12" for a bar of several turns. */
  turns: string;
  /** The bar's worst turn, which a click opens. */
  requestIndex: number;
}

/** Builds a bar for each turn or, with more than `limit` turns, for each group of turns. One loss marks its whole group. */
export function buildOutputBars(turns: Turn[], limit: number): { bars: OutputBar[]; turnsPerBar: number } {
  const turnsPerBar = Math.max(1, Math.ceil(turns.length / limit));
  const bars = Array.from({ length: Math.ceil(turns.length / turnsPerBar) }, (_, index): OutputBar => {
    const group = turns.slice(index * turnsPerBar, (index + 1) * turnsPerBar);
    const worst = group.find((turn) => turn.loss === "paid") ?? group.find((turn) => turn.loss) ?? group[0];
    const outputs = group.flatMap((turn) => turn.outputTokens ?? []);
    return {
      turns: [...new Set([group[0]?.turn, group.at(-1)?.turn])].join("–"),
      requestIndex: worst?.requestIndex ?? 0,
      ...(outputs.length > 0 && { [worst?.loss ?? "clean"]: sumBy(outputs, (tokens) => tokens) / outputs.length }),
    };
  });
  return { bars, turnsPerBar };
}
