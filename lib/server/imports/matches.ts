import type { Tx } from "@/db/connection";
import type { Hash } from "@/lib/base/hash";
import { groupBy, remembered } from "@/lib/base/maps";
import { AnswerTraitReader, type AnswerTraits, contradict, digestOf } from "@/lib/import/deduplicate/answer-traits";
import { isFuller, plainKeyOf, twinKeyOf } from "@/lib/log/request-keys";
import { areSeenApart, type LoggedRequest, type RequestsWithContent } from "@/lib/log/log";
import { loadRequests } from "../storage/load-requests";
import { findEquals, findNeighbours, type StoredRequest } from "./stored-equals";

/** For an incoming request, the published one that it is a copy of. */
export type Matches = Map<LoggedRequest, StoredRequest>;

function hasSameResponse({ response: a }: LoggedRequest, { response: b }: StoredRequest): boolean {
  return a !== null && a.body === b?.body && a.status === b.status;
}

/** Finds which of an import's requests are stored already. */
export class Matcher {
  /** The keys that the import's placements were staged with, for the requests that have got another since. */
  readonly formerKeys = new Map<LoggedRequest, Hash>();
  private readonly outcomes: AnswerTraitReader;
  private readonly loaded = new Map<number, LoggedRequest>();
  private files: Map<string, LoggedRequest[]> | undefined;

  constructor(private readonly log: RequestsWithContent) {
    this.outcomes = new AnswerTraitReader(log.content);
  }

  /** A stored request matches at most one. A request whose key is taken by another gets a key of its own here. */
  async match(tx: Tx): Promise<Matches> {
    const stored = await findEquals(tx, this.log.requests);
    const current = stored.filter(({ superseded }) => !superseded);
    const [byKey, byOpenKey] = [groupBy(current, ({ key }) => plainKeyOf(key)), groupBy(current, ({ openKey }) => openKey)];
    // The same key, or else the same request with and without its reply.
    const rounds = [
      (request: LoggedRequest): StoredRequest[] => byKey.get(plainKeyOf(request.key)) ?? [],
      (request: LoggedRequest): StoredRequest[] =>
        (byOpenKey.get(request.openKey) ?? []).filter(({ response }) => !(response && request.response)),
    ];

    const matches: Matches = new Map();
    const claimed = new Set<StoredRequest>();
    for (const equalsOf of rounds) {
      const pairs = this.log.requests
        .filter((request) => !matches.has(request))
        .flatMap((request) =>
          equalsOf(request).flatMap((equal) => (claimed.has(equal) || areSeenApart(request, equal) ? [] : { request, equal })),
        );
      const doubtful = pairs.filter(({ request, equal }) => !hasSameResponse(request, equal));
      const differ = await this.comparer(tx, doubtful);
      for (const { request, equal } of pairs) {
        if (matches.has(request) || claimed.has(equal) || (!hasSameResponse(request, equal) && differ(request, equal))) continue;
        matches.set(request, equal);
        claimed.add(equal);
      }
    }
    this.freeKeys(matches, stored);
    return matches;
  }

  /** Loads what it takes to tell whether these pairs got different answers. */
  private async comparer(
    tx: Tx,
    pairs: { request: LoggedRequest; equal: StoredRequest }[],
  ): Promise<(request: LoggedRequest, equal: StoredRequest) => boolean> {
    const open = pairs.flatMap(({ request, equal }) => (request.response && equal.response ? [] : equal));
    const neighbourIds = await findNeighbours(tx, [...new Set(open)]);
    const ids = new Set([...pairs.map(({ equal }) => equal.requestId), ...[...neighbourIds.values()].flat()]);
    const unseen = [...ids].filter((id) => !this.loaded.has(id));
    for (const [id, request] of await loadRequests(tx, unseen, this.log.content)) this.loaded.set(id, request);

    const neighbours = new Map(
      [...neighbourIds].map(([session, own]) => [session, own.flatMap((id) => this.loaded.get(id) ?? [])]),
    );
    const known = { logged: new Map<LoggedRequest, AnswerTraits>(), shown: new Map<LoggedRequest, AnswerTraits>() };
    return (request, { requestId, sessionId }) => {
      const equal = this.loaded.get(requestId);
      if (!equal) return false;
      const by = request.response && equal.response ? "logged" : "shown";
      const outcomeOf = (one: LoggedRequest, beside: LoggedRequest[]): AnswerTraits =>
        remembered(known[by], one, () => this.outcomes[by](one, beside));
      return contradict(outcomeOf(request, this.fileOf(request)), outcomeOf(equal, neighbours.get(sessionId) ?? []));
    };
  }

  /** Imports and share links name a request by its key, so even the key of a superseded row is taken. */
  private freeKeys(matches: Matches, stored: StoredRequest[]): void {
    const holders = groupBy(stored, ({ key }) => key);
    for (const request of freshAmong(this.log.requests, matches)) {
      const isTaken = (): boolean =>
        holders.get(request.key)?.some(({ arrival }) => arrival !== matches.get(request)?.arrival) ?? false;
      while (isTaken()) {
        remembered(this.formerKeys, request, () => request.key);
        request.key = twinKeyOf(request.key, digestOf(this.outcomes.shown(request, this.fileOf(request))));
      }
    }
  }

  private fileOf(request: LoggedRequest): LoggedRequest[] {
    const nameOf = ({ importId, place }: LoggedRequest): string => `${importId} ${place.file}`;
    this.files ??= groupBy(this.log.requests, nameOf);
    return this.files.get(nameOf(request)) ?? [];
  }
}

/** A request that gains its reply keeps the place of its match, which orders a log without times. */
export function inPlace(request: LoggedRequest, matches: Matches): LoggedRequest {
  return { ...request, place: (matches.get(request) ?? request).place };
}

/** The requests that need a row: new ones, and those that bring the reply which the stored copy lacks. */
export function freshAmong(incoming: LoggedRequest[], matches: Matches): LoggedRequest[] {
  return incoming.filter((request) => {
    const match = matches.get(request);
    return !match || isFuller(request.response, match.response);
  });
}
