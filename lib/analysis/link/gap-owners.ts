import { type Hash, hashOf } from "@/lib/base/hash";
import { remembered } from "@/lib/base/maps";
import type { LogGap } from "@/lib/log/gaps";
import type { Log, LoggedRequest } from "@/lib/log/log";

export const linkKeysOfClues = ({ clues }: LogGap): Hash[] => clues.map((clue) => hashOf(clue));

/**
 * For each gap, the keys of the requests whose conversations the lost call could belong to: those that share a clue with it,
 * or else its neighbours. A cut line that still shows a signature of conversation A, in a file with A and B, falls on A alone.
 * Null stands for all requests.
 */
export function findGapOwners(
  { requests, gaps }: Pick<Log, "requests" | "gaps">,
  linkKeysOf: (request: LoggedRequest) => Hash[],
): { gap: LogGap; owners: Hash[] | null; byClue: boolean }[] {
  const wanted = new Set(gaps.flatMap(linkKeysOfClues));
  const bearers = new Map<Hash, Hash[]>();
  for (const request of wanted.size > 0 ? requests : []) {
    for (const key of linkKeysOf(request)) if (wanted.has(key)) remembered(bearers, key, () => []).push(request.key);
  }
  return gaps.map((gap) => {
    const matched = linkKeysOfClues(gap).flatMap((key) => bearers.get(key) ?? []);
    return { gap, owners: matched.length > 0 ? matched : gap.neighbours, byClue: matched.length > 0 };
  });
}
