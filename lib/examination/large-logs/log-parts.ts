import { findGapOwners } from "@/lib/analysis/link/gap-owners";
import { groupRequests } from "@/lib/analysis/link/grouping";
import { findIndependentGroups } from "@/lib/analysis/link/independent-groups";
import { ContentReader } from "@/lib/analysis/read/content-reader";
import type { Hash } from "@/lib/base/hash";
import { groupBy, pluck, remembered } from "@/lib/base/maps";
import { type LogGap, toLogGap } from "@/lib/log/gaps";
import { LimitError, type Limits } from "@/lib/log/limits";
import type { Log, LoggedRequest } from "@/lib/log/log";
import type { ModelTable } from "@/lib/model/models";
import { type Examination, examine } from "../examine";
import { NO_MASK, type SecretMask } from "../secrets/secret-mask";
import { LogWideFacts } from "./log-wide";

/**
 * An examination holds about 40 kB for a conversation of two turns, so 100,000 of them do not fit in memory at once. A log of
 * many requests is cut into parts whose requests have nothing to do with those of another, and each part is examined alone.
 * Only gaps and `LogWideFacts` reach across parts.
 */

export interface PartOptions {
  models: ModelTable;
  limits: Limits;
  /** A log of up to `whole` requests stays in one piece. A part is closed once it has `part` requests. */
  sizes?: { whole: number; part: number };
}

/** Small parts die young, which is the cheapest way for the garbage collector. */
const SIZES = { whole: 5000, part: 100 };

/** How a log is judged and shown. */
export interface Viewing {
  target: string | null;
  showSecrets?: boolean;
}

/** Each part keeps the log's order. */
function packGroups(groups: LoggedRequest[][], { requests }: Log, size: number): LoggedRequest[][] {
  const partOf = new Map<LoggedRequest, number>();
  let part = 0;
  let filled = 0;
  for (const group of groups) {
    for (const request of group) partOf.set(request, part);
    filled += group.length;
    if (filled < size) continue;
    part++;
    filled = 0;
  }
  return [...groupBy(requests, (request) => partOf.get(request)).values()];
}

/** For each gap, the keys of the requests that it falls on. A clue that fits in one part clears the neighbours in all others. */
function findOwners({ content, gaps }: Log, parts: LoggedRequest[][], models: ModelTable): Map<LogGap, Set<Hash> | null> {
  const byClue = new Map<LogGap, Set<Hash>>();
  const withClues = gaps.filter(({ clues }) => clues.length > 0);
  for (const requests of withClues.length > 0 ? parts : []) {
    for (const found of findGapOwners({ requests, gaps: withClues }, groupRequests({ content, requests }, models).keys))
      for (const key of found.byClue ? (found.owners ?? []) : []) remembered(byClue, found.gap, () => new Set<Hash>()).add(key);
    ContentReader.forget(content);
  }
  // The gaps of one file share their list of neighbours.
  const sets = new Map<Hash[], Set<Hash>>();
  const setOf = (keys: Hash[] | null): Set<Hash> | null => keys && remembered(sets, keys, () => new Set(keys));
  return new Map(gaps.map((gap) => [gap, byClue.get(gap) ?? setOf(gap.neighbours)]));
}

/** Examines a log part by part. It throws `LimitError` where a part is too large. */
export class LogParts {
  private readonly groups: LoggedRequest[][];
  private readonly parts: LoggedRequest[][];
  /** The requests in order of time, before any is moved behind its parent. Null for a log in one piece. */
  readonly inOrder: LoggedRequest[] | null;
  private readonly startRanks: Map<LoggedRequest, number>;
  private readonly gapOwners: Map<LogGap, Set<Hash> | null> | null;
  /** For each target, from the parts that were read so far. */
  private readonly facts = new Map<string | null, LogWideFacts>();
  private latest: { index: number; examination: Examination } | null = null;

  constructor(
    private readonly log: Log,
    private readonly options: PartOptions,
  ) {
    const { models, limits, sizes = SIZES } = options;
    const found = log.requests.length > Math.min(sizes.whole, limits.relatedRequests) ? findIndependentGroups(log, models) : null;
    this.groups = found?.groups ?? [log.requests];
    for (const group of this.groups) requireExaminable(group, limits);
    this.parts = found ? packGroups(this.groups, log, sizes.part) : [log.requests];
    this.inOrder = found && this.count > 1 ? found.inOrder : null;
    this.startRanks = new Map(this.inOrder?.map((request, rank) => [request, rank]));
    this.gapOwners = this.count > 1 ? findOwners(log, this.parts, models) : null;
  }

  get count(): number {
    return this.parts.length;
  }

  /** Whole groups as a log of their own. */
  private logOf(requests: LoggedRequest[]): Log {
    if (!this.gapOwners) return this.log;
    const keys = pluck(requests, "key");
    const owned = new Map<Set<Hash>, Hash[]>();
    const gaps = [...this.gapOwners].flatMap(([gap, owners]) => {
      const own = owners && remembered(owned, owners, () => keys.filter((key) => owners.has(key)));
      return owners?.size && own?.length === 0 ? [] : toLogGap(gap, own);
    });
    return { content: this.log.content, requests, gaps, startRanks: this.startRanks };
  }

  /** Reads something off each part. A part is read again where a later one has brought a new log-wide fact. */
  readEach<Result>(viewing: Viewing, read: (examination: Examination) => Result): Result[] {
    const facts = this.factsFor(viewing.target);
    const readings = this.parts.map((_, index) => {
      facts.learnFrom(this.examineAlone(index, viewing.target));
      // Once a log has shown a secret, its next parts are likely to show more, and each would take a new mask.
      return facts.hasSecrets ? null : { revision: facts.revision, result: read(this.examine(index, viewing)) };
    });
    return readings.map((first, index) =>
      first?.revision === facts.revision ? first.result : read(this.examine(index, viewing)),
    );
  }

  /** This and the methods below need the facts that `readEach` gathers. */
  maskFor({ target, showSecrets }: Viewing): SecretMask {
    return showSecrets ? NO_MASK : this.factsFor(target).mask;
  }

  examine(index: number, viewing: Viewing): Examination {
    return this.show(this.examineAlone(index, viewing.target), viewing);
  }

  /** For what needs all conversations at once. */
  examineWhole(viewing: Viewing): Examination {
    if (this.count === 1) return this.examine(0, viewing);
    requireExaminable(this.log.requests, this.options.limits);
    return this.show(examine(this.log, { models: this.options.models, target: viewing.target }), viewing);
  }

  /** Examines the `wanted` requests and all that are related to them, from the first on and for as long as the limit allows. It masks secrets. */
  examineAround(wanted: LoggedRequest[], target: string | null): { log: Log; examination: Examination } {
    if (this.count === 1) return { log: this.log, examination: this.examine(0, { target }) };
    const { models, limits } = this.options;
    const groupOf = new Map(this.groups.flatMap((group) => group.map((request) => [request, group] as const)));
    const chosen = new Set<LoggedRequest>();
    for (const group of new Set(wanted.map((request) => groupOf.get(request) ?? []))) {
      if (chosen.size + group.length > limits.relatedRequests) break;
      for (const request of group) chosen.add(request);
    }
    const log = this.logOf(this.log.requests.filter((request) => chosen.has(request)));
    return { log, examination: this.show(examine(log, { models, target }), { target }) };
  }

  private factsFor(target: string | null): LogWideFacts {
    return remembered(this.facts, target, () => new LogWideFacts(this.inOrder?.[0]));
  }

  private show(examination: Examination, viewing: Viewing): Examination {
    return this.factsFor(viewing.target).applyTo(examination, this.maskFor(viewing));
  }

  /** Only the latest examination is kept. */
  private examineAlone(index: number, target: string | null): Examination {
    if (this.latest?.index === index) {
      const { examination } = this.latest;
      if (examination.target === target) return examination;
      if (target === null) return examination.asLogged();
    }
    this.latest = null;
    if (this.count > 1) ContentReader.forget(this.log.content);
    const examination = examine(this.logOf(this.parts[index] ?? []), { models: this.options.models, target });
    this.latest = { index, examination };
    return examination;
  }
}

/** Throws `LimitError` where one examination of these requests could exhaust the heap. */
export function requireExaminable(requests: LoggedRequest[], limits: Limits): void {
  if (requests.length > limits.relatedRequests) throw new LimitError("relatedRequests", limits);
}
