import type { AnalysedRequest } from "@/lib/analysis/analysis";
import type { Finding, Naming } from "@/lib/analysis/blame/findings";
import type { ChangedText } from "@/lib/analysis/diff/changed-text";
import type { Exchange } from "@/lib/analysis/read/exchange";
import { findCommonEnds } from "@/lib/base/common-ends";
import { getOrCreate } from "@/lib/base/maps";
import { CAUSES } from "./causes";
import { createSubject, findKind } from "./explain";
import { separateSecrets } from "./kinds/secrets";
import { STAMP_KINDS } from "./kinds/text-kinds";
import type { Subject } from "./rule";

/**
 * Decides which occurrences form one finding. A finding should stand for one thing to fix in the client's code.
 *
 * Occurrences of the same cause and kind are one finding, and different kinds are different findings: a date that changes at turns
 * 3 and 9 is one finding, and a password that is removed at turn 6 is another. Different kinds are joined only if one `absorbs` or
 * `follows` the other, or if both rewrite the same value.
 *
 * The blame stage is in a lower layer than the causes' rules, so it is given these decisions as a `Naming`.
 */

/**
 * The kinds that one regenerated value can be classified as. For a random hex id, "7f3a9c" → "104233" is `reworded`, and then
 * "104233" → "992101" is `counter`.
 */
const VALUE_KINDS = [...STAMP_KINDS, "replaced_throughout", "reworded"];

const MAX_WORD_LENGTH = 100;

/** The character range in which the two texts differ, on one side, widened to whole words. */
function findChangedWords(changed: ChangedText, side: "before" | "after"): { start: number; end: number } {
  const { head, tail } = findCommonEnds(changed.before, changed.after);
  const text = changed[side];
  const end = text.length - tail;
  const wordBefore = text.slice(Math.max(0, head - MAX_WORD_LENGTH), head).match(/\S*$/)?.[0] ?? "";
  const wordAfter = text.slice(end, end + MAX_WORD_LENGTH).match(/^\S*/)?.[0] ?? "";
  return { start: head - wordBefore.length, end: end + wordAfter.length };
}

/** Whether this edit changes nothing but the value that the finding's latest occurrence wrote. */
function rewritesSameValue({ changes: [change], readText }: Subject, kind: string, { occurrences }: Finding): boolean {
  const latest = occurrences.at(-1);
  const previousChange = latest?.changes[0];
  if (!change || !previousChange || !VALUE_KINDS.includes(kind) || !VALUE_KINDS.includes(latest.kind)) return false;
  if (readText(previousChange).after !== readText(change).before) return false;
  const written = findChangedWords(readText(previousChange), "after");
  const replaced = findChangedWords(readText(change), "before");
  return replaced.start >= written.start && replaced.end <= written.end && replaced.start < replaced.end;
}

/** A finding keeps one occurrence for each request, so a second edit in that request, or in its retry, leaves a trace only here. */
const joinedKinds = new WeakMap<Finding<unknown>, Set<string>>();

/** The kinds of all edits that joined the finding after its first. */
export const listJoinedKinds = (finding: Finding<unknown>): string[] => [...(joinedKinds.get(finding) ?? [])];

export function createNaming(findRequest: (exchange: Exchange) => AnalysedRequest): Naming {
  return {
    severityOf: (cause) => CAUSES[cause].severity,
    separateActs(cause, changes) {
      const { kinds, separateActs } = CAUSES[cause];
      const canRemoveSecrets = kinds?.some(({ id }) => id === "secret_removed");
      const { removal, rest } = canRemoveSecrets ? separateSecrets(changes) : { removal: [], rest: changes };
      return [removal, ...(separateActs?.(rest) ?? [rest])].filter((group) => group.length > 0);
    },
    identify(cause, { exchange, changes = [], between }, detail, earlier) {
      const subject = createSubject({ request: findRequest(exchange), changes, between, detail });
      const { id: kind = "", follows = [] } = findKind(cause, subject) ?? {};
      const hasRelatedKind = ({ occurrences: [first] }: Finding): boolean => {
        const earlierKind = CAUSES[cause].kinds?.find(({ id }) => id === first?.kind);
        return follows.includes(first?.kind ?? "") || earlierKind?.absorbs?.includes(kind) === true;
      };
      const repeats =
        earlier.find(({ occurrences }) => occurrences[0]?.kind === kind) ??
        earlier.findLast((finding) => hasRelatedKind(finding) || rewritesSameValue(subject, kind, finding));
      if (repeats) getOrCreate(joinedKinds, repeats, () => new Set<string>()).add(kind);
      return { kind, repeats };
    },
  };
}
