import { groupBy } from "@/lib/base/maps";
import type { LoggedRequest } from "@/lib/log/log";

/** What an exchange says of its place in a thread. */
interface Threaded {
  logged: LoggedRequest;
  continuesId: string | null;
  messageId: string | null;
}

/** Only so many of the replies with one id are weighed, which keeps a log of a mock's linear. */
const MAX_CANDIDATES = 50;

/**
 * For each thread continuation, the request whose reply it names. A mock or a scrubber gives many replies one id.
 * Then it is the latest of those before it, and one in its own file comes first.
 */
export function findThreadParents<T extends Threaded>(exchanges: T[]): Map<T, T> {
  const parents = new Map<T, T>();
  if (exchanges.every(({ continuesId }) => continuesId === null)) return parents;
  const byId = groupBy(exchanges, ({ messageId }) => messageId);
  const earlier = new Map<string | null, T[]>();
  for (const exchange of exchanges.toSorted((a, b) => (a.logged.startedAt ?? 0) - (b.logged.startedAt ?? 0))) {
    const { logged, continuesId, messageId } = exchange;
    if (continuesId) {
      const isOwn = ({ logged: other }: T): boolean =>
        other.importId === logged.importId && other.place.file === logged.place.file;
      const [all, before] = [(byId.get(continuesId) ?? []).slice(0, MAX_CANDIDATES), earlier.get(continuesId) ?? []];
      const parent = before.findLast(isOwn) ?? before.at(-1) ?? all.find((other) => other !== exchange && isOwn(other)) ?? all[0];
      if (parent) parents.set(exchange, parent);
    }
    earlier.set(messageId, [...(earlier.get(messageId) ?? []).slice(1 - MAX_CANDIDATES), exchange]);
  }
  return parents;
}
