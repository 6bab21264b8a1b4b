import { groupBy } from "@/lib/model/maps";
import type { Act, Change } from "./change";
import type { ChangedText } from "./changed-text";
import { isRedaction, isSameJson, replacementsIn } from "./replacements";

/** Passes that run over a whole history and change a little in many places. */

/** Shorter replacements, such as one digit for another, coincide by chance. */
const DISTINCTIVE = 4;

/** The act that a change shows alone, or what it would have in common with other changes of one pass. */
export function traceOfPass({ leaves }: ChangedText): { act?: Act; marks: string[] } {
  const strings = leaves.flatMap(({ keys, before, after }) =>
    typeof before === "string" && typeof after === "string" ? { key: keys.join("."), before, after } : [],
  );
  if (strings.length === 0 || strings.length < leaves.length) return { marks: [] };
  if (strings.every(({ before, after }) => isSameJson(before, after))) return { act: "reserialised", marks: [] };
  if (strings.every(({ key }) => key === "id" || key === "tool_use_id")) return { marks: ["call id"] };
  const found = strings.flatMap(({ before, after }) => replacementsIn(before, after) ?? []);
  if (found.some(isRedaction)) return { act: "redacted", marks: [] };
  const whole = strings.filter(({ before }) => !/\s/.test(before)).map(({ before, after }) => ({ from: before, to: after }));
  const marks = [...found, ...whole].filter(({ from, to }) => from.length >= DISTINCTIVE && to.trim() !== "");
  // A sentence's full stop is no part of what was replaced.
  return { marks: marks.map(({ from, to }) => [from, to].map((word) => word.replace(/[.:!?]$/, "")).join(" > ")) };
}

export function withSubstitutions(changes: Change[], textOf: (change: Change) => ChangedText): Change[] {
  const inPlace = changes.filter(
    ({ part, kind, act, cause }) => part === "messages" && kind === "changed" && act === undefined && cause !== "media_changed",
  );
  const traces = new Map(inPlace.map((change) => [change, traceOfPass(textOf(change))]));
  const places = groupBy(
    [...traces.values()].flatMap(({ marks }) => [...new Set(marks)]),
    (mark) => mark,
  );
  return changes.map((change) => {
    const trace = traces.get(change);
    const shared = trace?.marks.some((mark) => (places.get(mark)?.length ?? 0) > 1);
    return trace?.act || shared ? { ...change, act: trace?.act ?? "substituted" } : change;
  });
}
