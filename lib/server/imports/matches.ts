import type { Tx } from "@/db/connection";
import type { Hash } from "@/lib/base/hash";
import { getOrCreate, groupBy } from "@/lib/base/maps";
import { AnswerTraitReader, hashTraits } from "@/lib/import/deduplicate/answer-traits";
import { isDuplicate, isDuplicateByOutline, type RequestInFile } from "@/lib/import/deduplicate/is-duplicate";
import type { LoggedRequest, RequestsWithContent } from "@/lib/log/log";
import { isFuller, makeTwinKey, stripTwinSuffix } from "@/lib/log/request-keys";
import { loadRequests } from "../storage/load-requests";
import { findCandidates, findNeighbours, type StoredRequest } from "./stored-equals";

/** Deduplicates an upload against the database. `lib/import/deduplicate/is-duplicate.ts` explains the problem and has the rule. */

/** For each incoming request that is stored already, the stored copy. */
export type Matches = Map<LoggedRequest, StoredRequest>;

interface CandidatePair {
  request: LoggedRequest;
  candidate: StoredRequest;
}

/** Finds which of an upload's requests are stored already. */
export class Matcher {
  /** The original key of each request that `match` has given a twin's key. The upload's placements still have the original. */
  readonly formerKeys = new Map<LoggedRequest, Hash>();
  private readonly traits: AnswerTraitReader;
  /** Stored requests with their content, by row id. */
  private readonly loaded = new Map<number, LoggedRequest>();
  private files: Map<string, LoggedRequest[]> | undefined;

  constructor(private readonly log: RequestsWithContent) {
    this.traits = new AnswerTraitReader(log.content);
  }

  /** Each stored request is matched at most once. An incoming request whose key belongs to another call gets a twin's key. */
  async match(tx: Tx): Promise<Matches> {
    const stored = await findCandidates(tx, this.log.requests);
    const current = stored.filter(({ superseded }) => !superseded);
    const byKey = groupBy(current, ({ key }) => stripTwinSuffix(key));
    const byOpenKey = groupBy(current, ({ openKey }) => openKey);

    const matches: Matches = new Map();
    await this.addMatches(tx, matches, (request) => byKey.get(stripTwinSuffix(request.key)) ?? []);
    // The keys of two copies differ if only one of them has the response.
    await this.addMatches(tx, matches, (request) =>
      (byOpenKey.get(request.openKey) ?? []).filter(({ response }) => !(response && request.response)),
    );
    this.renameTwins(matches, stored);
    return matches;
  }

  /** Matches each request that has no match yet with the first of its candidates that is a duplicate and is still free. */
  private async addMatches(tx: Tx, matches: Matches, listCandidates: (request: LoggedRequest) => StoredRequest[]): Promise<void> {
    const claimed = new Set(matches.values());
    const pairs = this.log.requests
      .filter((request) => !matches.has(request))
      .flatMap((request) => listCandidates(request).map((candidate) => ({ request, candidate })))
      .filter(({ candidate }) => !claimed.has(candidate));
    const undecided = pairs.filter(({ request, candidate }) => isDuplicateByOutline(request, candidate) === null);
    const records = await this.loadRecords(tx, undecided);

    for (const { request, candidate } of pairs) {
      if (matches.has(request) || claimed.has(candidate)) continue;
      const record = records.get(candidate);
      const isMatch = record
        ? isDuplicate({ request, file: this.findFile(request) }, record, this.traits)
        : isDuplicateByOutline(request, candidate) !== false;
      if (!isMatch) continue;
      matches.set(request, candidate);
      claimed.add(candidate);
    }
  }

  /** Loads the candidates' content. Where a pair lacks a response, the candidate's neighbours in its session serve as its file. */
  private async loadRecords(tx: Tx, pairs: CandidatePair[]): Promise<Map<StoredRequest, RequestInFile>> {
    const needNeighbours = pairs.flatMap(({ request, candidate }) => (request.response && candidate.response ? [] : candidate));
    const neighbourIds = await findNeighbours(tx, [...new Set(needNeighbours)]);
    const ids = new Set([...pairs.map(({ candidate }) => candidate.requestId), ...[...neighbourIds.values()].flat()]);
    const unloadedIds = [...ids].filter((id) => !this.loaded.has(id));
    for (const [id, request] of await loadRequests(tx, unloadedIds, this.log.content)) this.loaded.set(id, request);

    const neighbours = new Map<string, LoggedRequest[]>();
    const records = new Map<StoredRequest, RequestInFile>();
    for (const { candidate } of pairs) {
      const { requestId, sessionId } = candidate;
      const request = this.loaded.get(requestId);
      const file = getOrCreate(neighbours, sessionId, () =>
        (neighbourIds.get(sessionId) ?? []).flatMap((id) => this.loaded.get(id) ?? []),
      );
      if (request) records.set(candidate, { request, file });
    }
    return records;
  }

  /** Placements refer to a request by its key, so a new row may not reuse the key of another call, even of a superseded row. */
  private renameTwins(matches: Matches, stored: StoredRequest[]): void {
    const holders = groupBy(stored, ({ key }) => key);
    const hasTakenKey = (request: LoggedRequest): boolean =>
      holders.get(request.key)?.some(({ arrival }) => arrival !== matches.get(request)?.arrival) ?? false;
    for (const request of selectFreshRequests(this.log.requests, matches)) {
      while (hasTakenKey(request)) {
        getOrCreate(this.formerKeys, request, () => request.key);
        request.key = makeTwinKey(request.key, hashTraits(this.traits.readWithReplays(request, this.findFile(request))));
      }
    }
  }

  /** The incoming requests of the same file. */
  private findFile(request: LoggedRequest): LoggedRequest[] {
    const nameFile = ({ importId, place }: LoggedRequest): string => `${importId} ${place.file}`;
    this.files ??= groupBy(this.log.requests, nameFile);
    return this.files.get(nameFile(request)) ?? [];
  }
}

/** Copies the request with the file position of its stored copy, if any. A log without times is ordered by those positions. */
export function copyWithStoredPlace(request: LoggedRequest, matches: Matches): LoggedRequest {
  return { ...request, place: (matches.get(request) ?? request).place };
}

/** The "fresh" requests, which need a new row: those without a stored copy, and those with a fuller response than their copy. */
export function selectFreshRequests(incoming: LoggedRequest[], matches: Matches): LoggedRequest[] {
  return incoming.filter((request) => {
    const match = matches.get(request);
    return !match || isFuller(request.response, match.response);
  });
}
