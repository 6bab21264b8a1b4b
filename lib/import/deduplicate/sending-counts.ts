import type { Hash } from "@/lib/base/hash";
import type { SendingCount } from "./merge";

/**
 * How often each distinct sending has occurred in a followed file. Without ids or times, a request on line 1,000,000 that equals
 * the one on line 1 is a second call, and only its count tells the server so. So no entry can ever be dropped.
 *
 * A `Map` would take over 100 bytes an entry and end at 16 million. This table has open addressing in one typed array: a slot is
 * 64 bits of the hash and the count, and a sending takes 16 to 32 bytes.
 */

const SLOT_WORDS = 3;
const FIRST_SLOTS = 64;
const MAX_LOAD = 0.75;
/** An export can state any repeat. The third word holds 1 + 2 × repeat + answered, and is 0 in a free slot. */
const MAX_REPEAT = 2 ** 30;

export class SendingCounts {
  private words = new Uint32Array(FIRST_SLOTS * SLOT_WORDS);
  private used = 0;

  /** Replaces the count of this sending by what `next` makes of it, and returns that. */
  update(sending: Hash, next: (earlier: SendingCount | undefined) => SendingCount): SendingCount {
    const bytes = Buffer.from(sending, "base64url");
    const high = bytes.readUInt32BE(0);
    const low = bytes.readUInt32BE(4);
    const at = this.findSlot(high, low);
    const state = this.words[at + 2] ?? 0;
    const count = next(state === 0 ? undefined : { repeat: (state - 1) >>> 1, answered: (state - 1) % 2 === 1 });
    this.words.set([high, low, 1 + 2 * Math.min(count.repeat, MAX_REPEAT) + Number(count.answered)], at);
    if (state === 0 && ++this.used > (MAX_LOAD * this.words.length) / SLOT_WORDS) this.grow();
    return count;
  }

  /** The index of the slot that has this hash, or of the free slot where it belongs. */
  private findSlot(high: number, low: number): number {
    const { words } = this;
    let at = (low % (words.length / SLOT_WORDS)) * SLOT_WORDS;
    while (words[at + 2] !== 0 && (words[at] !== high || words[at + 1] !== low)) at = (at + SLOT_WORDS) % words.length;
    return at;
  }

  private grow(): void {
    const old = this.words;
    this.words = new Uint32Array(2 * old.length);
    for (let at = 0; at < old.length; at += SLOT_WORDS) {
      if (old[at + 2] !== 0) this.words.set(old.subarray(at, at + SLOT_WORDS), this.findSlot(old[at] ?? 0, old[at + 1] ?? 0));
    }
  }
}
