import type { AnalysedRequest } from "@/lib/analysis/analysis";
import type { Finding, Naming } from "@/lib/analysis/blame/findings";
import { commonEnds } from "@/lib/analysis/diff/change";
import type { ChangedText } from "@/lib/analysis/diff/changed-text";
import type { Exchange } from "@/lib/analysis/read/exchange";
import { CAUSES } from "./causes";
import { findKind, subjectOf } from "./explain";
import { separateSecrets } from "./kinds/secrets";
import { STAMP_KINDS } from "./kinds/text-kinds";
import type { Subject } from "./rule";

/**
 * Decides which edits are one act, and so one finding. Edits of one cause and kind are one act, and different kinds are different
 * acts: a date that changes at turns 3 and 9 is one finding, and a password that is taken out at turn 6 another.
 */

/** One value that is rendered anew can read as any of these: "7f3a9c" to "104233" is no id, and then "104233" to "992101" a counter. */
const VALUE_KINDS = [...STAMP_KINDS, "replaced_throughout", "reworded"];

/** Where the words that differ stand in one of the two texts. */
function changedRange(text: ChangedText, side: "before" | "after"): { start: number; end: number } {
  const { head, tail } = commonEnds(text.before, text.after);
  const own = text[side];
  const start = own.slice(Math.max(0, head - 100), head).match(/\S*$/)?.[0].length ?? 0;
  const end = own.slice(own.length - tail, own.length - tail + 100).match(/^\S*/)?.[0].length ?? 0;
  return { start: head - start, end: own.length - tail + end };
}

/** Whether this edit changes nothing but the value that the finding's latest edit wrote. */
function rewritesSameValue({ changes: [change], textOf }: Subject, kind: string, { occurrences }: Finding): boolean {
  const latest = occurrences.at(-1);
  const [written] = latest?.changes ?? [];
  if (!change || !written || ![kind, latest?.kind].every((own) => VALUE_KINDS.includes(own ?? ""))) return false;
  if (textOf(written).after !== textOf(change).before) return false;
  const old = changedRange(textOf(written), "after");
  const current = changedRange(textOf(change), "before");
  return current.start >= old.start && current.end <= old.end && current.start < current.end;
}

export function namingFor(requestOf: (exchange: Exchange) => AnalysedRequest): Naming {
  return {
    severityOf: (cause) => CAUSES[cause].severity,
    separateActs(cause, changes) {
      const { kinds, separateActs } = CAUSES[cause];
      const { removal, rest } = kinds?.some(({ id }) => id === "secret_removed")
        ? separateSecrets(changes)
        : { removal: [], rest: changes };
      return [removal, ...(separateActs?.(rest) ?? [rest])].filter((act) => act.length > 0);
    },
    identify(cause, { exchange, changes = [], between }, detail, earlier) {
      const subject = subjectOf({ request: requestOf(exchange), changes, between, detail });
      const { id: kind = "", follows = [] } = findKind(cause, subject) ?? {};
      const isSameHabit = ({ occurrences: [first] }: Finding): boolean =>
        follows.includes(first?.kind ?? "") ||
        CAUSES[cause].kinds?.find(({ id }) => id === first?.kind)?.absorbs?.includes(kind) === true;
      const repeats =
        earlier.find(({ occurrences }) => occurrences[0]?.kind === kind) ??
        earlier.findLast((finding) => isSameHabit(finding) || rewritesSameValue(subject, kind, finding));
      return { kind, repeats };
    },
  };
}
