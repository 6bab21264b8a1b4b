import type { Lookalike } from "../explanations";
import type { LocatedRecord } from "./format";

/** Why a record gave no request: no format recognised it (a lookalike, or null), or a format found it faulty or other traffic. */
type UselessOutcome = Lookalike | null | "faulty" | "other traffic";

/** Most logs have few useless records, so the cache starts only after this many. */
const USELESS_BEFORE_REMEMBERING = 100;
const MAX_LENGTH = 4096;
const MAX_HELD_BYTES = 4 * 1024 * 1024;
const ENTRY_BYTES = 64;

/**
 * Caches the outcome of short records that gave no request, so that a repeat is not offered to every format again.
 *
 * This keeps a decompression bomb cheap. Offering a record costs as much as reading a few kilobytes, and a small gzip file can
 * hold millions of records only by repeating them.
 */
export class UselessRecordCache {
  private readonly outcomes = new Map<string, UselessOutcome>();
  private readonly otherTraffic = new Set<string>();
  private heldBytes = 0;
  private uselessCount = 0;
  /** How many more records to leave out of the cache, after one that was too long. */
  private recordsToSkip = 0;

  /** The cache key, made of everything that decides which format takes the record. Null means that the record is not cached. */
  getKey({ node, within }: LocatedRecord, wrapping: number): string | null {
    if (this.uselessCount < USELESS_BEFORE_REMEMBERING) return null;
    if (this.recordsToSkip > 0) {
      this.recordsToSkip--;
      return null;
    }
    const text = node.text() ?? "";
    if (text.length <= MAX_LENGTH) return `${wrapping} ${within} ${text}`;
    // Copying this long record was wasted, and the next ones are probably as long, so skip a few.
    this.recordsToSkip = Math.floor(text.length / MAX_LENGTH);
    return null;
  }

  recall(key: string | null): UselessOutcome | undefined {
    if (key === null) return undefined;
    return this.otherTraffic.has(key) ? "other traffic" : this.outcomes.get(key);
  }

  remember(key: string | null, outcome: UselessOutcome): void {
    this.uselessCount++;
    if (key === null) return;
    this.heldBytes += key.length + ENTRY_BYTES;
    if (this.heldBytes > MAX_HELD_BYTES) {
      this.outcomes.clear();
      this.otherTraffic.clear();
      this.heldBytes = 0;
    }
    if (outcome === "other traffic") this.otherTraffic.add(key);
    else this.outcomes.set(key, outcome);
  }

  /**
   * Call this when a format has read something. Other traffic can then change that format's state, such as by ending a stream.
   */
  forgetOtherTraffic(): void {
    if (this.otherTraffic.size > 0) this.otherTraffic.clear();
  }
}
