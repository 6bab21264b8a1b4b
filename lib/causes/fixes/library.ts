import type { LibraryAdvice } from "@/lib/recipes/quirks";
import { explainLostBetas, identifyClient } from "../client";
import type { Remedy, Subject } from "../rule";
import { resendChangedParts } from "./shared";

/** Fits a cause's general fix to the library that the request passed through. `lib/recipes/quirks.ts` explains why. */

/** `neededBeta` is the beta header that the request lacked, if that is what the cause is about. */
export function findLibraryEdit(
  { cause, kind, neededBeta }: { cause: string; kind: string; neededBeta?: string | null },
  { exchange, changes }: Subject,
): LibraryAdvice | undefined {
  const { edits, losesBetas } = identifyClient(exchange).quirks;
  if (neededBeta && losesBetas?.headers.includes(neededBeta))
    return { blame: `Your code may well send the header, but ${losesBetas.clause}.`, wayRound: losesBetas.wayRound };
  if (edits.length === 0) return undefined;
  const clues = { cause, kind, paths: changes.map(({ path }) => path), toolNames: [...exchange.tools.byName.keys()] };
  return edits.find(({ matches }) => matches(clues));
}

export function takeWayRound(general: Remedy, { wayRound, keepsGeneralFix }: LibraryAdvice, subject: Subject): Remedy {
  return keepsGeneralFix ? { ...general, advice: `${wayRound} ${general.advice}` } : resendChangedParts(subject, wayRound);
}

/** Says how the client sends the fix's beta headers, or that its library would drop one. */
export function adviseOnBetas(remedy: Remedy, { exchange }: Subject): Remedy {
  const { betaHeaders = [] } = remedy;
  if (betaHeaders.length === 0) return remedy;
  const { quirks, betaAdvice } = identifyClient(exchange);
  const loss = betaHeaders.map((header) => explainLostBetas(exchange, [header])).find(Boolean);
  const addition = loss ? `Expect the header not to arrive, as ${loss}. ${quirks.losesBetas?.wayRound}` : betaAdvice;
  return addition ? { ...remedy, advice: `${remedy.advice} ${addition}` } : remedy;
}
