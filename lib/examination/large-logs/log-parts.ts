import { findGapOwners } from "@/lib/analysis/link/gap-owners";
import { groupRequests } from "@/lib/analysis/link/grouping";
import { findIndependentGroups } from "@/lib/analysis/link/independent-groups";
import { ContentReader } from "@/lib/analysis/read/content-reader";
import type { Hash } from "@/lib/base/hash";
import { getOrCreate, groupBy, pluck } from "@/lib/base/maps";
import type { CacheFault } from "@/lib/cost/cache/faults";
import type { Charges } from "@/lib/cost/figures";
import { type LogGap, toLogGap } from "@/lib/log/gaps";
import { LimitError, type Limits } from "@/lib/log/limits";
import type { Log, LoggedRequest } from "@/lib/log/log";
import type { ModelTable } from "@/lib/model/models";
import type { Examination } from "../examination";
import { addCacheFault, examine } from "../examine";
import { NO_MASK, type SecretMask } from "../secrets/secret-mask";
import { LogWideFacts } from "./log-wide";

/**
 * Examines a large log in parts. An examination takes about 40 kB for a conversation of two turns, so a log of 100,000 such
 * conversations does not fit in memory at once. The requests are divided into groups that could never be linked to each other,
 * the groups are packed into parts, and each part is examined and then discarded.
 *
 * For example, a log of 10,000 unrelated two-turn conversations becomes 200 parts of 100 requests. One conversation of 6,000
 * turns cannot be divided, and stays one part.
 *
 * The invariant: each conversation gets the result that it would get in an examination of the whole log. Three things cross
 * parts. This file hands two to each part: the log's gaps, and the `LogWideFacts`. The third is the prompt cache, which the parts
 * leave out. It is replayed once they are all read, and `examineWithFault` then puts each of its faults into a part.
 */

export interface PartOptions {
  models: ModelTable;
  limits: Limits;
  /** Overrides `SIZES`, for tests. */
  sizes?: { whole: number; part: number };
}

/**
 * A log of up to `whole` requests is not divided. A part is closed once it has `part` requests. Small parts are freed while
 * their objects are still young, which is cheapest for the garbage collector.
 */
const SIZES = { whole: 5000, part: 100 };

/** How a log is judged and shown. */
export interface ViewOptions {
  target: string | null;
  showSecrets?: boolean;
}

/** Packs whole groups into parts of at least `size` requests. Each part keeps its requests in the log's order. */
function packGroups(groups: LoggedRequest[][], { requests }: Log, size: number): LoggedRequest[][] {
  const partIndexes = new Map<LoggedRequest, number>();
  let part = 0;
  let filled = 0;
  for (const group of groups) {
    for (const request of group) partIndexes.set(request, part);
    filled += group.length;
    if (filled < size) continue;
    part++;
    filled = 0;
  }
  return [...groupBy(requests, (request) => partIndexes.get(request)).values()];
}

/**
 * Maps each gap to the keys of the requests whose conversations may own it, or to null for all requests. A gap belongs to the
 * requests that share a clue with it, such as a signature in a cut line. Only if no part has such a request does it belong to its
 * neighbours in the file, so this must be settled across all parts before any is examined.
 */
function findGapOwnersInParts(
  { content, gaps }: Log,
  parts: LoggedRequest[][],
  models: ModelTable,
): Map<LogGap, Set<Hash> | null> {
  const ownersByClue = new Map<LogGap, Set<Hash>>();
  const gapsWithClues = gaps.filter(({ clues }) => clues.length > 0);
  for (const requests of gapsWithClues.length > 0 ? parts : []) {
    const grouping = groupRequests({ content, requests }, models);
    for (const { gap, owners, byClue } of findGapOwners({ requests, gaps: gapsWithClues }, grouping.keys)) {
      if (!byClue) continue;
      for (const key of owners ?? []) getOrCreate(ownersByClue, gap, () => new Set<Hash>()).add(key);
    }
    ContentReader.forget(content);
  }
  // The gaps of one file share one array of neighbours, so they can share one set too.
  const sharedSets = new Map<Hash[], Set<Hash>>();
  const toSharedSet = (keys: Hash[] | null): Set<Hash> | null => keys && getOrCreate(sharedSets, keys, () => new Set(keys));
  return new Map(gaps.map((gap) => [gap, ownersByClue.get(gap) ?? toSharedSet(gap.neighbours)]));
}

/**
 * Examines a log part by part. Call `readEach` first, because it gathers the log-wide facts that the other methods apply. The
 * constructor throws `LimitError` if one group of related requests is too large.
 */
export class LogParts {
  private readonly groups: LoggedRequest[][];
  private readonly parts: LoggedRequest[][];
  /** All requests by start time, before any is moved behind its parent. Null if the log is a single part. */
  readonly inOrder: LoggedRequest[] | null;
  /** Each request's position in `inOrder`. With it, a part orders its requests as the whole log would. */
  private readonly startRanks: Map<LoggedRequest, number>;
  private readonly gapOwners: Map<LogGap, Set<Hash> | null> | null;
  /** The facts learnt from the parts read so far, for each target. */
  private readonly facts = new Map<string | null, LogWideFacts>();
  private latest: { index: number; examination: Examination } | null = null;

  constructor(
    private readonly log: Log,
    private readonly options: PartOptions,
  ) {
    const { models, limits, sizes = SIZES } = options;
    const isLarge = log.requests.length > Math.min(sizes.whole, limits.relatedRequests);
    const divided = isLarge ? findIndependentGroups(log, models) : null;
    this.groups = divided?.groups ?? [log.requests];
    for (const group of this.groups) requireExaminable(group, limits);
    this.parts = divided ? packGroups(this.groups, log, sizes.part) : [log.requests];
    this.inOrder = divided && this.count > 1 ? divided.inOrder : null;
    this.startRanks = new Map(this.inOrder?.map((request, rank) => [request, rank]));
    this.gapOwners = this.count > 1 ? findGapOwnersInParts(log, this.parts, models) : null;
  }

  get count(): number {
    return this.parts.length;
  }

  /** Builds a log from whole groups of requests, with the gaps that can affect them. */
  private buildSublog(requests: LoggedRequest[]): Log {
    if (!this.gapOwners) return this.log;
    const keys = pluck(requests, "key");
    const cache = new Map<Set<Hash>, Hash[]>();
    const gaps = [...this.gapOwners].flatMap(([gap, owners]) => {
      const ownersHere = owners && getOrCreate(cache, owners, () => keys.filter((key) => owners.has(key)));
      const isOwnedElsewhere = owners?.size && ownersHere?.length === 0;
      return isOwnedElsewhere ? [] : toLogGap(gap, ownersHere);
    });
    return { content: this.log.content, requests, gaps, startRanks: this.startRanks };
  }

  /** Calls `read` on the examination of each part. If a later part brings a new log-wide fact, earlier parts are read again. */
  readEach<Result>(viewOptions: ViewOptions, read: (examination: Examination) => Result): Result[] {
    const facts = this.getFacts(viewOptions.target);
    const readings = this.parts.map((_, index) => {
      facts.learnFrom(this.examineAlone(index, viewOptions.target));
      // After one secret, more are likely to follow, and each would invalidate this reading. So reading waits for the second
      // pass.
      return facts.hasSecrets ? null : { revision: facts.revision, result: read(this.examine(index, viewOptions)) };
    });
    return readings.map((reading, index) =>
      reading?.revision === facts.revision ? reading.result : read(this.examine(index, viewOptions)),
    );
  }

  getMask({ target, showSecrets }: ViewOptions): SecretMask {
    return showSecrets ? NO_MASK : this.getFacts(target).mask;
  }

  examine(index: number, viewOptions: ViewOptions): Examination {
    return this.applyFacts(this.examineAlone(index, viewOptions.target), viewOptions);
  }

  /** Examines the part that has the fault's first request, with that fault as its only finding about the cache. */
  examineWithFault(fault: CacheFault, charges: Charges, viewOptions: ViewOptions): Examination {
    const index = this.parts.findIndex((part) => part.includes(fault.sites[0].use.request.logged));
    const examination = addCacheFault(this.examineAlone(index, viewOptions.target), fault, charges);
    // The fault's diff can reveal a secret, such as a value that only one of its two calls redacts.
    this.getFacts(viewOptions.target).learnFrom(examination);
    return this.applyFacts(examination, viewOptions);
  }

  /** Examines all conversations at once. Throws `LimitError` if the log is too large for that. */
  examineWhole(viewOptions: ViewOptions): Examination {
    if (this.count === 1) return this.examine(0, viewOptions);
    requireExaminable(this.log.requests, this.options.limits);
    return this.applyFacts(examine(this.log, { models: this.options.models, target: viewOptions.target }), viewOptions);
  }

  /** Examines the `wanted` requests together with their groups, taken in order until the size limit. It always masks secrets. */
  examineAround(wanted: LoggedRequest[], target: string | null): { log: Log; examination: Examination } {
    if (this.count === 1) return { log: this.log, examination: this.examine(0, { target }) };
    const { models, limits } = this.options;
    const groupsByRequest = new Map(this.groups.flatMap((group) => group.map((request) => [request, group] as const)));
    const chosen = new Set<LoggedRequest>();
    for (const group of new Set(wanted.map((request) => groupsByRequest.get(request) ?? []))) {
      if (chosen.size + group.length > limits.relatedRequests) break;
      for (const request of group) chosen.add(request);
    }
    const log = this.buildSublog(this.log.requests.filter((request) => chosen.has(request)));
    return { log, examination: this.applyFacts(examine(log, { models, target }), { target }) };
  }

  private getFacts(target: string | null): LogWideFacts {
    return getOrCreate(this.facts, target, () => new LogWideFacts(this.inOrder?.[0]));
  }

  private applyFacts(examination: Examination, viewOptions: ViewOptions): Examination {
    return this.getFacts(viewOptions.target).applyTo(examination, this.getMask(viewOptions));
  }

  /** Examines a part without the log-wide facts. Only the latest examination is cached, so that the others can be freed. */
  private examineAlone(index: number, target: string | null): Examination {
    if (this.latest?.index === index) {
      const { examination } = this.latest;
      if (examination.target === target) return examination;
      if (target === null) return examination.asLogged();
    }
    this.latest = null;
    if (this.count > 1) ContentReader.forget(this.log.content);
    const examination = examine(this.buildSublog(this.parts[index] ?? []), {
      models: this.options.models,
      target,
      cacheContext: this.count > 1 ? null : [],
    });
    this.latest = { index, examination };
    return examination;
  }
}

/** Throws `LimitError` if examining these requests at once could exhaust the heap. */
export function requireExaminable(requests: LoggedRequest[], limits: Limits): void {
  if (requests.length > limits.relatedRequests) throw new LimitError("relatedRequests", limits);
}
