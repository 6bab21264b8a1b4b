import type { Lookalike } from "../explanations";
import type { LocatedRecord } from "./format";

/** What a useless record came to: no format took it, or the one that did found a fault or other traffic. */
type Waste = Lookalike | null | "faulty" | "other traffic";

/** Most logs have few useless records, and then nothing is remembered. */
const USELESS_BEFORE_REMEMBERING = 100;
const MAX_LENGTH = 4096;
const MAX_HELD = 4 * 1024 * 1024;
const ENTRY_BYTES = 64;

/**
 * Remembers what became of short records. Asking every format costs as much as reading some kilobytes, and a file can
 * hold more records than it has bytes only by repeating them.
 */
export class Repeats {
  private readonly outcomes = new Map<string, Waste>();
  private readonly otherTraffic = new Set<string>();
  private held = 0;
  private useless = 0;
  private resting = 0;

  /** All that decides which format takes the record. Null for one that is not to be remembered. */
  keyOf({ node, within }: LocatedRecord, wrapping: number): string | null {
    if (this.useless < USELESS_BEFORE_REMEMBERING) return null;
    if (this.resting > 0) {
      this.resting--;
      return null;
    }
    const text = node.text() ?? "";
    if (text.length <= MAX_LENGTH) return `${wrapping} ${within} ${text}`;
    // Copying a long record was in vain, and the next ones are likely as long.
    this.resting = Math.floor(text.length / MAX_LENGTH);
    return null;
  }

  recall(key: string | null): Waste | undefined {
    if (key === null) return undefined;
    return this.otherTraffic.has(key) ? "other traffic" : this.outcomes.get(key);
  }

  remember(key: string | null, waste: Waste): void {
    this.useless++;
    if (key === null) return;
    this.held += key.length + ENTRY_BYTES;
    if (this.held > MAX_HELD) {
      this.outcomes.clear();
      this.otherTraffic.clear();
      this.held = 0;
    }
    if (waste === "other traffic") this.otherTraffic.add(key);
    else this.outcomes.set(key, waste);
  }

  /** Once a format has read something, other traffic matters to it again: it ends a stream of events, for one. */
  forgetOtherTraffic(): void {
    if (this.otherTraffic.size > 0) this.otherTraffic.clear();
  }
}
