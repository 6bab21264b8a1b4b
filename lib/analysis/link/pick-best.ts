/** The candidate with the highest score, or the last of several. Scores compare lexicographically: `[1, 0]` beats `[0, 9]`. */
export function pickBest<Candidate>(
  candidates: Candidate[],
  scoreOf: (candidate: Candidate) => (number | boolean)[],
): Candidate | undefined {
  if (candidates.length < 2) return candidates[0];
  const scored = candidates.map((candidate) => ({ candidate, score: scoreOf(candidate).map(Number) }));
  const winner = scored.reduce((leader, next) => (isHigher(leader.score, next.score) ? leader : next));
  return winner.candidate;
}

function isHigher(a: number[], b: number[]): boolean {
  const firstDifference = a.findIndex((merit, index) => merit !== (b[index] ?? 0));
  return firstDifference >= 0 && (a[firstDifference] ?? 0) > (b[firstDifference] ?? 0);
}
