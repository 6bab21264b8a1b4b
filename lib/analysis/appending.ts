import type { RequestsWithContent } from "@/lib/log/log";
import type { ModelTable } from "@/lib/model/models";
import type { Linked } from "./link/link";
import { type Exchange, readExchanges } from "./read/exchange";
import { mayRecordAgain } from "./read/same-calls";

/** Without a time it has no sure place, without a response its account is judged by the others, and a thread names any reply. */
const isSelfContained = ({ logged, continuesId }: Exchange): boolean =>
  logged.startedAt !== null && logged.response !== null && continuesId === null;

/**
 * The requests that `log` has beyond `old`, read, if they only follow: in files of their own, later in time, with no second
 * record of a call and no reply that an earlier request could have carried. Else null.
 */
export function readAppendedRequests(
  old: RequestsWithContent,
  { exchanges, resolver }: Linked,
  log: RequestsWithContent,
  models: ModelTable,
): Exchange[] | null {
  const known = old.requests.length;
  if (log.content !== old.content || !old.requests.every((request, index) => log.requests[index] === request)) return null;

  const added = readExchanges({ ...log, requests: log.requests.slice(known) }, models);
  if (exchanges.length + added.length < log.requests.length) return null;
  if (mayRecordAgain(exchanges, added) && readExchanges(log, models).length < log.requests.length) return null;
  if (!exchanges.every(isSelfContained) || !added.every(isSelfContained)) return null;

  const end = exchanges.reduce((latest, { logged }) => Math.max(latest, logged.startedAt ?? 0), -Infinity);
  const follows = (exchange: Exchange): boolean => (exchange.logged.startedAt ?? 0) > end && !resolver.layout.hasFileOf(exchange);
  return added.every(follows) && !resolver.mayBeAffectedBy(added.flatMap(({ reply }) => reply ?? [])) ? added : null;
}
