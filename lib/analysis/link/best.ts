/** The last of the best. Scores are compared place by place, so no number of later merits makes up for an earlier one. */
export function pickBest<Candidate>(
  candidates: Candidate[],
  scoreOf: (candidate: Candidate) => (number | boolean)[],
): Candidate | undefined {
  if (candidates.length < 2) return candidates[0];
  const scored = candidates.map((candidate) => ({ candidate, score: scoreOf(candidate).map(Number) }));
  return scored.reduce((top, next) => {
    const lead = top.score.map((merit, place) => merit - (next.score[place] ?? 0)).find((difference) => difference !== 0);
    return lead !== undefined && lead > 0 ? top : next;
  }).candidate;
}
