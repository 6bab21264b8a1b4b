import { computeHash, type Hash } from "@/lib/base/hash";
import { getOrCreate } from "@/lib/base/maps";
import type { LogGap } from "@/lib/log/gaps";
import type { Log, LoggedRequest } from "@/lib/log/log";

export const listClueKeys = ({ clues }: LogGap): Hash[] => clues.map((clue) => computeHash(clue));

/**
 * Finds the conversations that each lost call could belong to. A gap's `owners` are the keys of the requests that share a clue
 * with the gap or, if none does, of its neighbours in the file. Null means that any request could be an owner.
 *
 * In a file with conversations A and B, a line that is cut off but still shows a signature of A casts doubt on A alone.
 */
export function findGapOwners(
  { requests, gaps }: Pick<Log, "requests" | "gaps">,
  linkKeysOf: (request: LoggedRequest) => Hash[],
): { gap: LogGap; owners: Hash[] | null; byClue: boolean }[] {
  const wanted = new Set(gaps.flatMap(listClueKeys));
  const requestsByKey = new Map<Hash, Hash[]>();
  for (const request of wanted.size > 0 ? requests : []) {
    for (const key of linkKeysOf(request)) if (wanted.has(key)) getOrCreate(requestsByKey, key, () => []).push(request.key);
  }
  return gaps.map((gap) => {
    const matched = listClueKeys(gap).flatMap((key) => requestsByKey.get(key) ?? []);
    return { gap, owners: matched.length > 0 ? matched : gap.neighbours, byClue: matched.length > 0 };
  });
}
