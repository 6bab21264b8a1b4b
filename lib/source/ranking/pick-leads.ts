import type { RankedLine } from "./rank-lines";

/** Picks the lines to show. If the best line is wrong, its neighbour probably is too, so later picks prefer something different. */

const MAX_LEADS = 3;
const MAX_CONSIDERED = 60;
/** A line with less than this share of the best score would only distract from it. */
const MIN_SHARE_OF_BEST = 0.15;
const SAME_FUNCTION_WEIGHT = 0.72;
const SAME_EVIDENCE_WEIGHT = 0.8;
const CLEAR_PATTERN = 0.3;

const hasText = ({ hit, use }: RankedLine): boolean => hit !== undefined || use !== undefined;

function weighDifference(candidate: RankedLine, picked: RankedLine): number {
  const { codebase, line, pattern } = candidate;
  const isSamePlace =
    codebase === picked.codebase &&
    (Math.abs(line - picked.line) <= 1 || codebase.getUnit(line) === codebase.getUnit(picked.line));
  // The same line in another branch of the function is as likely as the first.
  if (codebase.getText(line).trim() === picked.codebase.getText(picked.line).trim())
    return isSamePlace ? 1 : SAME_FUNCTION_WEIGHT;
  const isMoreText = hasText(picked) && hasText(candidate) && (pattern?.strength ?? 0) < CLEAR_PATTERN;
  return (isSamePlace ? SAME_FUNCTION_WEIGHT : 1) * (isMoreText ? SAME_EVIDENCE_WEIGHT : 1);
}

/** `ranked` must be best first. */
export function pickLeads(ranked: RankedLine[]): RankedLine[] {
  const minScore = (ranked[0]?.score ?? 0) * MIN_SHARE_OF_BEST;
  const candidates = ranked.slice(0, MAX_CONSIDERED).filter(({ score }) => score >= minScore);
  const picked: RankedLine[] = [];
  const rate = (candidate: RankedLine): number =>
    picked.reduce((score, other) => score * weighDifference(candidate, other), candidate.score);
  while (picked.length < MAX_LEADS && candidates.length > 0) {
    candidates.sort((a, b) => rate(b) - rate(a));
    picked.push(candidates.shift() as RankedLine);
  }
  return picked;
}
