import { toExcerpt } from "@/lib/base/words";
import type { SourceLead } from "@/lib/protocol/source-lead";
import type { Codebase } from "./code/codebase";
import type { RankedLine } from "./rank";
import type { TextHit } from "./text/text-hit";

/** Words a lead. Text is masked before it is cut, because half of a secret matches no pattern. */

const MAX_CODE_LENGTH = 160;
const MAX_QUOTE_LENGTH = 48;
/** Weaker text than this may be a coincidence, so it does not keep a lead from being a guess. */
const MIN_CONVINCING_STRENGTH = 0.3;

type Mask = (text: string) => string;

function quoteHit({ words, position }: TextHit, mask: Mask): string {
  return `"${toExcerpt(mask(words), MAX_QUOTE_LENGTH)}", ${position === "within" ? "which is part of the change" : "which stands next to the change"}`;
}

/** Returns null if no text of the edit leads to the line. */
function explainByText(codebase: Codebase, { line, hit, use, support, pattern }: RankedLine, mask: Mask): string | null {
  const isConvincing = (source: { strength: number } | undefined): boolean => (source?.strength ?? 0) >= MIN_CONVINCING_STRENGTH;
  if (hit && isConvincing(hit) && hit.strength >= (use?.strength ?? 0))
    return codebase.getText(line).includes(hit.words)
      ? `It has ${quoteHit(hit, mask)}.`
      : `It fills in the text under ${quoteHit(hit, mask)}.`;
  if (use && isConvincing(use)) return `It uses \`${use.name}\`, and so gets the text ${quoteHit(use.hit, mask)}.`;
  if (support && pattern && isConvincing(support))
    return `It ${pattern.does}, and line ${codebase.getLineNumber(support.line)} brings in ${quoteHit(support.hit, mask)}.`;
  return null;
}

export function describeLead(codebase: Codebase, ranked: RankedLine, mask: Mask): SourceLead {
  const { line, pattern } = ranked;
  const { path, dependency } = codebase.getFile(line);
  const byText = explainByText(codebase, ranked, mask);
  return {
    file: mask(path),
    line: codebase.getLineNumber(line),
    reason: mask(byText ?? `A guess: it ${pattern?.does ?? "shares a few words with the change"}.`),
    code: toExcerpt(mask(codebase.getText(line).trim()), MAX_CODE_LENGTH),
    guess: byText === null,
    ...(dependency === undefined ? {} : { dependency }),
  };
}
