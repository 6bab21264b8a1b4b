import { and, eq, not, or } from "drizzle-orm";
import { anyOf, batches } from "@/db/bulk";
import type { Queryable } from "@/db/connection";
import { requests, sessionRequests } from "@/db/schema/requests";
import { isFuller } from "@/lib/import/identity";
import type { Hash } from "@/lib/model/content-store";
import type { LoggedRequest, Place } from "@/lib/model/log";
import { groupBy } from "@/lib/model/maps";
import { responseOf } from "../storage/request-rows";

/** A published request that an incoming one is a copy of. */
export interface Match {
  requestId: number;
  key: Hash;
  openKey: Hash;
  sessionId: string;
  arrival: number;
  place: Place;
  response: LoggedRequest["response"];
}

export type Matches = Map<LoggedRequest, Match>;

async function candidatesFor(db: Queryable, incoming: LoggedRequest[]): Promise<Match[]> {
  const { requestId, key, openKey, sessionId, arrival, superseded } = sessionRequests;
  const keys = incoming.flatMap((request) => [request.key, request.openKey]);
  const unanswered = incoming.flatMap((request) => (request.response ? [] : request.key));
  const rows = await db
    .select({ requestId, key, openKey, sessionId, arrival, details: requests.details, responseBody: requests.responseBody })
    .from(sessionRequests)
    .innerJoin(requests, eq(requests.id, requestId))
    .where(and(not(superseded), or(anyOf(key, keys), anyOf(openKey, unanswered))))
    .orderBy(arrival);
  return rows.map(({ details, responseBody, ...row }) => ({
    ...row,
    place: details.place,
    response: responseOf({ details, responseBody }),
  }));
}

/** The same key, or else the same request with and without its reply. A stored request matches at most one. */
export async function findMatches(db: Queryable, incoming: LoggedRequest[]): Promise<Matches> {
  const byKey = new Map<Hash, Match>();
  for (const batch of batches(incoming, 1000)) for (const match of await candidatesFor(db, batch)) byKey.set(match.key, match);

  const matches: Matches = new Map();
  const claim = (request: LoggedRequest, match: Match | undefined): void => {
    if (!match) return;
    matches.set(request, match);
    byKey.delete(match.key);
  };
  for (const request of incoming) claim(request, byKey.get(request.key));

  const byOpenKey = groupBy(byKey.values(), ({ openKey }) => openKey);
  for (const request of incoming) {
    if (matches.has(request)) continue;
    const twins = byOpenKey.get(request.openKey) ?? [];
    claim(
      request,
      twins.find((twin) => byKey.has(twin.key) && !(twin.response && request.response)),
    );
  }
  return matches;
}

/** The requests that need a row: new ones, and those that bring the reply which the stored copy lacks. */
export function freshAmong(incoming: LoggedRequest[], matches: Matches): LoggedRequest[] {
  return incoming.filter((request) => {
    const match = matches.get(request);
    return !match || isFuller(request.response, match.response);
  });
}
