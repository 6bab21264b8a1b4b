import type { RequestsWithContent } from "@/lib/log/log";
import type { ModelTable } from "@/lib/model/models";
import type { Linked } from "./link/link";
import { type Exchange, readExchanges } from "./read/exchange";
import { mayRecordAgain } from "./read/same-calls";

/**
 * Whether the request can be analysed without the requests that come later. A request with no time has no certain place in the
 * order, one with no response may be judged by what later responses show of the account, and a thread continuation can name any
 * reply.
 */
const isSelfContained = ({ logged, continuesId }: Exchange): boolean =>
  logged.startedAt !== null && logged.response !== null && continuesId === null;

/**
 * Reads the requests that `log` has beyond `old`. Returns null unless they can simply be appended to the analysis, which needs
 * that they are in new files, start later than all earlier requests, are not second records of a call, and have no reply that an
 * earlier request might have replayed.
 */
export function readAppendedRequests(
  old: RequestsWithContent,
  { exchanges, resolver }: Linked,
  log: RequestsWithContent,
  models: ModelTable,
): Exchange[] | null {
  const oldCount = old.requests.length;
  const extendsOld = log.content === old.content && old.requests.every((request, index) => log.requests[index] === request);
  if (!extendsOld) return null;

  const added = readExchanges({ ...log, requests: log.requests.slice(oldCount) }, models);
  // Reading gives one exchange for each call, so fewer exchanges than requests means that some call was logged twice.
  if (exchanges.length + added.length < log.requests.length) return null;
  if (mayRecordAgain(exchanges, added) && readExchanges(log, models).length < log.requests.length) return null;
  if (!exchanges.every(isSelfContained) || !added.every(isSelfContained)) return null;

  const latestStart = exchanges.reduce((latest, { logged }) => Math.max(latest, logged.startedAt ?? 0), -Infinity);
  const comesAfter = (exchange: Exchange): boolean =>
    (exchange.logged.startedAt ?? 0) > latestStart && !resolver.layout.hasFileOf(exchange);
  if (!added.every(comesAfter)) return null;
  const newReplies = added.flatMap(({ reply }) => reply ?? []);
  return resolver.mayBeAffectedBy(newReplies) ? null : added;
}
