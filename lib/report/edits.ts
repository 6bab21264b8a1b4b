import type { Occurrence } from "@/lib/analysis/blame/findings";
import type { Examination } from "@/lib/engine/examine";

/** The occurrences that mark a part of the prefix, in order of time. An edit's index is its place here. */
export function editsOf({ conversations, requestOf }: Examination): Occurrence[] {
  return conversations
    .flatMap(({ findings }) => [...findings.byCause.values()].flatMap(({ occurrences }) => occurrences))
    .filter(({ part }) => part !== null)
    .sort((a, b) => requestOf(a.exchange).index - requestOf(b.exchange).index);
}
