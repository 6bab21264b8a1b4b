import { groupBy } from "@/lib/base/maps";
import type { LoggedRequest } from "@/lib/log/log";

/** The parts of an `Exchange` that place it in a thread. */
interface Threaded {
  logged: LoggedRequest;
  continuesId: string | null;
  messageId: string | null;
}

/** At most this many replies with one id are considered, so that a mock's log takes linear time. */
const MAX_CANDIDATES = 50;

/**
 * Maps each thread continuation to the request whose reply it names. A mock or a scrubber can give many replies one id. Then an
 * earlier request is preferred to a later one, and among those a request in the same file.
 */
export function findThreadParents<T extends Threaded>(exchanges: T[]): Map<T, T> {
  const parents = new Map<T, T>();
  if (exchanges.every(({ continuesId }) => continuesId === null)) return parents;
  const byId = groupBy(exchanges, ({ messageId }) => messageId);
  const earlier = new Map<string | null, T[]>();
  for (const exchange of exchanges.toSorted((a, b) => (a.logged.startedAt ?? 0) - (b.logged.startedAt ?? 0))) {
    const { logged, continuesId, messageId } = exchange;
    if (continuesId) {
      const isInSameFile = ({ logged: other }: T): boolean =>
        other.importId === logged.importId && other.place.file === logged.place.file;
      const before = earlier.get(continuesId) ?? [];
      const all = (byId.get(continuesId) ?? []).slice(0, MAX_CANDIDATES);
      const parent =
        before.findLast(isInSameFile) ??
        before.at(-1) ??
        all.find((other) => other !== exchange && isInSameFile(other)) ??
        all[0];
      if (parent) parents.set(exchange, parent);
    }
    earlier.set(messageId, [...(earlier.get(messageId) ?? []).slice(1 - MAX_CANDIDATES), exchange]);
  }
  return parents;
}
