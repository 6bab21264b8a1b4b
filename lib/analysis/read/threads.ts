import { groupBy } from "@/lib/model/maps";
import type { Exchange } from "./exchange";

/** Only so many of the replies with one id are weighed, which keeps a log of a mock's linear. */
const WEIGHED = 50;

/**
 * For each thread continuation, the request whose reply it names. A mock or a scrubber gives many replies one id.
 * Then it is the latest of those before it, and one in its own file comes first.
 */
export function threadParents(exchanges: Exchange[]): Map<Exchange, Exchange> {
  const parents = new Map<Exchange, Exchange>();
  if (exchanges.every(({ continuesId }) => continuesId === null)) return parents;
  const byId = groupBy(exchanges, ({ messageId }) => messageId);
  const earlier = new Map<string | null, Exchange[]>();
  for (const exchange of exchanges.toSorted((a, b) => (a.logged.startedAt ?? 0) - (b.logged.startedAt ?? 0))) {
    const { logged, continuesId, messageId } = exchange;
    if (continuesId) {
      const isOwn = ({ logged: other }: Exchange): boolean =>
        other.importId === logged.importId && other.place.file === logged.place.file;
      const [all, before] = [(byId.get(continuesId) ?? []).slice(0, WEIGHED), earlier.get(continuesId) ?? []];
      const parent = before.findLast(isOwn) ?? before.at(-1) ?? all.find((other) => other !== exchange && isOwn(other)) ?? all[0];
      if (parent) parents.set(exchange, parent);
    }
    earlier.set(messageId, [...(earlier.get(messageId) ?? []).slice(1 - WEIGHED), exchange]);
  }
  return parents;
}
