import { sumOf } from "@/lib/base/maps";
import { counted } from "@/lib/base/words";
import type { EffortRow } from "@/lib/cost/figures";
import { EFFORTS, type Effort } from "@/lib/model/vocabulary";
import type { RequestColumn } from "@/lib/protocol/session-view";
import type { Lane, Outline } from "./timeline/outline";

export interface EffortBar {
  effort: Effort;
  note: string;
  /** Null at a level that no turn used, which is not the same as a cost of 0. */
  paid: number | null;
  ifEnforced: number | null;
}

/** All five levels, each summed over its models. */
export function effortBars(byEffort: EffortRow[]): EffortBar[] {
  return EFFORTS.map((effort) => {
    const rows = byEffort.filter((row) => row.effort === effort);
    if (rows.length === 0) return { effort, note: "not used", paid: null, ifEnforced: null };
    const sum = (key: "turns" | "extraOutputTokens" | "extraOutputTokensIfEnforced"): number => sumOf(rows, (row) => row[key]);
    return {
      effort,
      note: counted(sum("turns"), "turn"),
      paid: sum("extraOutputTokens"),
      ifEnforced: sum("extraOutputTokensIfEnforced"),
    };
  });
}

export type Turn = RequestColumn & { requestIndex: number };

export function turnsOf({ view }: Outline, lane: Lane): Turn[] {
  return lane.requestIndexes.flatMap((requestIndex) => {
    const request = view.requests[requestIndex];
    return request && !request.kind ? { ...request, requestIndex } : [];
  });
}

/** Its tokens stand under the one key that names its worst turn. */
export interface OutputBar extends Partial<Record<"clean" | "paid" | "if_enforced", number>> {
  turns: string;
  /** Its worst turn. */
  requestIndex: number;
}

/** A bar for each turn, or for each few turns where there are more than `limit`. A loss is never averaged away. */
export function outputBars(turns: Turn[], limit: number): { bars: OutputBar[]; turnsPerBar: number } {
  const turnsPerBar = Math.max(1, Math.ceil(turns.length / limit));
  const bars = Array.from({ length: Math.ceil(turns.length / turnsPerBar) }, (_, index): OutputBar => {
    const group = turns.slice(index * turnsPerBar, (index + 1) * turnsPerBar);
    const worst = group.find((turn) => turn.loss === "paid") ?? group.find((turn) => turn.loss) ?? group[0];
    const outputs = group.flatMap((turn) => turn.outputTokens ?? []);
    return {
      turns: [...new Set([group[0]?.turn, group.at(-1)?.turn])].join("–"),
      requestIndex: worst?.requestIndex ?? 0,
      ...(outputs.length > 0 && { [worst?.loss ?? "clean"]: sumOf(outputs, (tokens) => tokens) / outputs.length }),
    };
  });
  return { bars, turnsPerBar };
}
