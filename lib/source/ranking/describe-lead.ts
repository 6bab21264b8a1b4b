import { toExcerpt } from "@/lib/base/words";
import type { SourceLead } from "@/lib/protocol/source-lead";
import type { Codebase } from "../code/codebase";
import type { TextHit } from "../text/text-hit";
import type { RankedLine } from "./rank-lines";

/**
 * Words a lead.
 *
 * The invariant: a lead quotes only what stands in the source, and only after the whole line was masked. Half of a secret would
 * match no mask, and a reason is shown in places that may not quote the log, such as a pull request.
 */

const MAX_CODE_LENGTH = 160;
const MAX_QUOTE_LENGTH = 48;
/** Weaker text than this may be a coincidence, so it does not keep a lead from being a guess. */
const MIN_CONVINCING_STRENGTH = 0.3;

export type MaskText = (text: string) => string;

const POSITION_CLAUSES: Record<TextHit["position"], string> = {
  beside: "which stands next to the change",
  within: "which is part of the change",
  name: "which names what changed",
  length: "the length that the text was cut to",
};

/** For example: `"Today is", which stands next to the change`. */
function quoteHit(codebase: Codebase, { line, heading = line, words, position }: TextHit, mask: MaskText): string {
  const maskedLine = mask(codebase.getText(heading));
  const isIntact = maskedLine === codebase.getText(heading) || maskedLine.includes(words);
  const quote = isIntact ? `"${toExcerpt(mask(words), MAX_QUOTE_LENGTH)}"` : "a masked value";
  return `${quote}, ${POSITION_CLAUSES[position]}`;
}

/** Returns null if no text of the edit leads to the line. */
function explainByText({ codebase, line, hit, use, nearbyText, pattern }: RankedLine, mask: MaskText): string | null {
  const isConvincing = ({ strength }: { strength: number }): boolean => strength >= MIN_CONVINCING_STRENGTH;
  const quote = (source: TextHit): string => quoteHit(codebase, source, mask);
  if (hit && isConvincing(hit) && hit.strength >= (use?.strength ?? 0))
    return hit.heading === undefined ? `It has ${quote(hit)}.` : `It fills in what follows ${quote(hit)}.`;
  if (use && isConvincing(use) && mask(codebase.getText(line)).includes(use.name.replace(/\..*/, "")))
    return use.isSupplier
      ? `It supplies \`${use.name}\` to ${quote(use.hit)}.`
      : `Through \`${use.name}\` it reaches ${quote(use.hit)}.`;
  if (!nearbyText || !pattern || !isConvincing(nearbyText)) return null;
  return `It looks like code that ${pattern.does}, and line ${codebase.getLineNumber(nearbyText.line)} leads to ${quote(nearbyText.hit)}.`;
}

export function describeLead(ranked: RankedLine, mask: MaskText): SourceLead {
  const { codebase, line, pattern } = ranked;
  const { path, dependency } = codebase.getFile(line);
  const byText = explainByText(ranked, mask);
  return {
    file: mask(path),
    line: codebase.getLineNumber(line),
    reason:
      byText ??
      `A guess: it ${pattern ? `looks like code that ${pattern.does}` : "is loosely connected with words of the change"}.`,
    code: toExcerpt(mask(codebase.getText(line)).trim(), MAX_CODE_LENGTH),
    guess: byText === null,
    ...(dependency === undefined ? {} : { dependency }),
  };
}
