import type { Hash } from "@/lib/base/hash";
import type { DraftRequest } from "../call";

/** What a file has shown of the latest request with some sending, which is a body with its start time and session id. */
export interface SendingCount {
  /** The number of earlier requests in the file with the same sending. */
  repeat: number;
  answered: boolean;
}

/** Counts a draft, given the count of the previous draft in its file with the same sending. */
export function countSending({ answer, repeat, startedAt }: DraftRequest, earlier: SendingCount | undefined): SendingCount {
  const answered = answer !== null;
  if (repeat !== null) return { repeat, answered };
  if (!earlier) return { repeat: 0, answered };
  // Some loggers write a request when it starts, and again with the same time when its reply is in. That is no repeat.
  const completesEarlier = !earlier.answered && answered && startedAt !== null;
  return { repeat: completesEarlier ? earlier.repeat : earlier.repeat + 1, answered };
}

/** A slot is three 32-bit words: two of the sending's hash, and the count as 1 + 2 × repeat + answered. A free slot has 0 there. */
const SLOT_WORDS = 3;
const FIRST_SLOTS = 64;
const MAX_LOAD = 0.75;
/** An export can state any repeat, and the count must fit its word. */
const MAX_REPEAT = 2 ** 30;

function packCount({ repeat, answered }: SendingCount): number {
  return 1 + 2 * Math.min(repeat, MAX_REPEAT) + Number(answered);
}

function unpackCount(word: number): SendingCount | undefined {
  return word === 0 ? undefined : { repeat: (word - 1) >>> 1, answered: (word - 1) % 2 === 1 };
}

/**
 * The count of every distinct sending in a file that `upload --follow` reads. Without ids or times, a request on line 1,000,000
 * that equals the one on line 1 is a second call, and only its count tells the server so. So no entry can ever be evicted.
 *
 * A `Map` would take over 100 bytes an entry and end at 16 million. This is a hash table with open addressing in one typed
 * array, where an entry takes 16 to 32 bytes.
 */
export class SendingCounts {
  private words = new Uint32Array(FIRST_SLOTS * SLOT_WORDS);
  private usedSlots = 0;

  /** Records one more draft with this sending, and returns the draft's repeat number. */
  add(sending: Hash, draft: DraftRequest): number {
    const bytes = Buffer.from(sending, "base64url");
    const high = bytes.readUInt32BE(0);
    const low = bytes.readUInt32BE(4);
    const at = this.findSlot(high, low);
    const earlier = unpackCount(this.words[at + 2] ?? 0);
    const count = countSending(draft, earlier);
    this.words.set([high, low, packCount(count)], at);
    if (!earlier) this.usedSlots++;
    if (this.usedSlots > (MAX_LOAD * this.words.length) / SLOT_WORDS) this.grow();
    return count.repeat;
  }

  /** The index of the slot that has this hash, or of the free slot where the hash belongs. */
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
