import type { Hash } from "@/lib/base/hash";
import { remembered } from "@/lib/base/maps";
import type { GapFacts, GapReason, LogGap } from "@/lib/log/gaps";
import type { DraftRequest } from "./call";
import type { Source, SourceLine } from "./source";

/** What a reader knows of a call that it could not read. */
export interface LostCall {
  reason: GapReason;
  count?: number;
  clues?: string[];
  /** The requests that it stood among, in a list that may still grow. By default those of its file. */
  beside?: DraftRequest[];
  /** Its session id, where the record was whole enough to be sure of it. */
  sessionId?: string | null;
  ongoing?: boolean;
}

type Entry = GapFacts & Required<Pick<LostCall, "clues">> & LostCall & { source: Source };

/** Past this many gaps, further ones lose their clues and are only counted. That can widen a doubt, and never lifts one. */
const MAX_WITH_CLUES = 1000;

/** The gaps of one import, while its files are read. */
export class GapList {
  private entries: Entry[] = [];
  private readonly overflow = new Map<GapReason, Entry>();

  add({ source, line }: SourceLine, lost: LostCall): void {
    const { reason, count = 1, clues = [] } = lost;
    const facts = { source, file: source.name, line, reason };
    if (this.entries.length < MAX_WITH_CLUES) {
      // A copy, since a slice would keep all of a long record in memory.
      this.entries.push({ ...lost, ...facts, count, clues: structuredClone(clues) });
      return;
    }
    const rest = remembered(this.overflow, reason, (): Entry => ({ ...facts, count: 0, clues: [] }));
    rest.count += count;
    rest.ongoing ||= lost.ongoing;
  }

  /** For a file whose records are all taken back. */
  forget(source: Source): void {
    this.entries = this.entries.filter((entry) => entry.source !== source);
  }

  /** Counts in the order of `toGaps`. */
  forgetFirst(count: number): void {
    const beyondEntries = count - this.entries.splice(0, count).length;
    for (const reason of [...this.overflow.keys()].slice(0, beyondEntries)) this.overflow.delete(reason);
  }

  /** `keyOf` gives the key that each draft got. A file that gave no request may have held the sequel of any other. */
  toGaps(keyOf: (draft: DraftRequest) => Hash): LogGap[] {
    const known = new Map<DraftRequest[], Map<string | null, Hash[]>>();
    const neighboursOf = ({ source, beside, sessionId = null }: Entry): Hash[] | null => {
      const drafts = beside ?? source.drafts;
      if (!beside && drafts.length === 0) return null;
      const fits = ({ sessionHint }: DraftRequest): boolean =>
        sessionId === null || sessionHint === null || sessionHint === sessionId;
      const bySession = remembered(known, drafts, () => new Map<string | null, Hash[]>());
      return remembered(bySession, sessionId, () => drafts.filter(fits).map(keyOf));
    };
    const gapOf = ({ reason, count, file, line, clues, ongoing }: Entry, neighbours: Hash[] | null): LogGap => ({
      reason,
      count,
      file,
      line,
      clues,
      neighbours,
      ongoing,
    });
    return [
      ...this.entries.map((entry) => gapOf(entry, neighboursOf(entry))),
      ...[...this.overflow.values()].map((entry) => gapOf(entry, null)),
    ];
  }
}
