import type { Hash } from "@/lib/base/hash";
import { getOrCreate } from "@/lib/base/maps";
import type { GapFacts, GapReason, LogGap } from "@/lib/log/gaps";
import type { DraftRequest } from "./call";
import type { Source, SourceLine } from "./source";

/** What a reader knows about a call that it could not read. */
export interface LostCall {
  reason: GapReason;
  /** The number of lost calls, 1 by default. */
  count?: number;
  /** See `LogGap.clues`. */
  clues?: string[];
  /**
   * The requests whose conversations the call may belong to. The list may still grow. By default, the requests of the call's
   * file.
   */
  beside?: DraftRequest[];
  /** The call's session id, if the record was complete enough to be sure of it. */
  sessionId?: string | null;
  /** See `LogGap.ongoing`. */
  ongoing?: boolean;
}

type Entry = GapFacts & Required<Pick<LostCall, "clues">> & LostCall & { source: Source };

/** Further gaps are only counted, and apply to all requests. That can put more conversations in doubt, but never fewer. */
const MAX_WITH_CLUES = 1000;

/** Collects the gaps of one import while its files are read. */
export class GapList {
  private entries: Entry[] = [];
  private readonly overflow = new Map<GapReason, Entry>();

  add({ source, line }: SourceLine, lost: LostCall): void {
    const { reason, count = 1, clues = [] } = lost;
    const facts = { source, file: source.name, line, reason };
    if (this.entries.length < MAX_WITH_CLUES) {
      // The clues are copied, because a substring would keep its whole record in memory.
      this.entries.push({ ...lost, ...facts, count, clues: structuredClone(clues) });
      return;
    }
    const overflow = getOrCreate(this.overflow, reason, (): Entry => ({ ...facts, count: 0, clues: [] }));
    overflow.count += count;
    overflow.ongoing ||= lost.ongoing;
  }

  /** Removes the gaps of a file that is discarded. */
  forget(source: Source): void {
    this.entries = this.entries.filter((entry) => entry.source !== source);
  }

  /** Removes the first `count` gaps, in the order of `toGaps`. */
  forgetFirst(count: number): void {
    const beyondEntries = count - this.entries.splice(0, count).length;
    for (const reason of [...this.overflow.keys()].slice(0, beyondEntries)) this.overflow.delete(reason);
  }

  /**
   * `getKey` returns the final key of a draft. A gap in a file without requests applies to all requests, since that file may
   * have continued any conversation.
   */
  toGaps(getKey: (draft: DraftRequest) => Hash): LogGap[] {
    const neighbourCache = new Map<DraftRequest[], Map<string | null, Hash[]>>();
    const findNeighbours = ({ source, beside, sessionId = null }: Entry): Hash[] | null => {
      const drafts = beside ?? source.drafts;
      if (!beside && drafts.length === 0) return null;
      const mayShareSession = ({ sessionHint }: DraftRequest): boolean =>
        sessionId === null || sessionHint === null || sessionHint === sessionId;
      const bySession = getOrCreate(neighbourCache, drafts, () => new Map<string | null, Hash[]>());
      return getOrCreate(bySession, sessionId, () => drafts.filter(mayShareSession).map(getKey));
    };
    const toGap = ({ reason, count, file, line, clues, ongoing }: Entry, neighbours: Hash[] | null): LogGap => ({
      reason,
      count,
      file,
      line,
      clues,
      neighbours,
      ongoing,
    });
    return [
      ...this.entries.map((entry) => toGap(entry, findNeighbours(entry))),
      ...[...this.overflow.values()].map((entry) => toGap(entry, null)),
    ];
  }
}
