import { getOrCreate } from "@/lib/base/maps";
import { LIFETIME_MS } from "@/lib/model/cache-rules";
import { type CacheUse, measureGap } from "./cache-use";
import {
  type ComparedBlock,
  type Divergence,
  describeDivergence,
  findFirstDifferentBlock,
  measureSharedText,
  toComparedBlock,
} from "./divergence";
import type { PromptPoint } from "./prompt";
import { measurePoint } from "./sizes";

/**
 * Finds what the first request of a conversation has in common with recent calls of other conversations. There are two sorts:
 *
 *     the same    system: "You answer questions."   user: "Why?"    and then the same `system` with the user's "How?"
 *     alike       system: "It is 09:00:19. You answer questions."   and then "It is 09:00:31. You answer questions."
 *
 * A marker in the right place is enough for the first. For the second, the part that varies has to move.
 *
 * Invariant: the work for one request does not grow with the log. Equal prefixes are looked up by key, and text is compared
 * only with the last few conversations.
 */

export interface SharedPrefix {
  /** The end of the shared part. */
  point: PromptPoint;
  /** An estimate of what a read of that part would have been. */
  tokens: number;
  /** Compares the two calls, which means parsing both again. */
  findDivergence(): Divergence | undefined;
}

const RECENT_CONVERSATIONS = 6;
/** Two texts are one prompt with a varying part if they share this much. With `NEARLY_ALL`, the rest is a mere stamp. */
const ALIKE = 0.6;
const NEARLY_ALL = 0.9;
/** Users' messages can be alike by chance, so they must share this many characters. */
const MIN_SHARED_IN_MESSAGE = 1000;

/** A conversation's first request, with its opening once that has been read. */
interface Opener {
  use: CacheUse;
  blocks?: ComparedBlock[];
}

const readBlocks = ({ prompt }: CacheUse): ComparedBlock[] => (prompt.readOpening?.() ?? []).map(toComparedBlock);

/** Compares two openings through the message at `lastMessage`. */
function compareOpenings(other: CacheUse, use: CacheUse, lastMessage: number): Divergence | undefined {
  const isCompared = ({ message }: ComparedBlock): boolean => message <= lastMessage;
  const before = readBlocks(other).filter(isCompared);
  const after = readBlocks(use).filter(isCompared);
  const first = findFirstDifferentBlock(before, after);
  return first < 0 || first >= before.length ? undefined : describeDivergence(before.slice(first), after.slice(first));
}

/** Whether an entry that `earlier` had written with the lifetime of this request's markers would still be alive. */
function isRecent(earlier: CacheUse, { request, prompt }: CacheUse): boolean {
  return measureGap(earlier.request.startedAt, request.startedAt) <= LIFETIME_MS[prompt.markers[0]?.lifetime ?? "5m"];
}

/** Compares the two openings from their first difference to `point`, the end of `system` or of the first message. */
function findAlikeUpTo(point: PromptPoint, other: Opener, opener: Opener): SharedPrefix | null {
  other.blocks ??= readBlocks(other.use);
  opener.blocks ??= readBlocks(opener.use);
  const first = findFirstDifferentBlock(other.blocks, opener.blocks);
  const selectRest = (blocks: ComparedBlock[]): ComparedBlock[] =>
    blocks.slice(first).filter(({ message }) => message <= point.message);
  const before = selectRest(other.blocks);
  const after = selectRest(opener.blocks);
  if (first < 0 || before.length === 0 || after.length === 0) return null;

  const { share, characters } = measureSharedText(before, after);
  if (share < ALIKE || (point.message >= 0 && characters < MIN_SHARED_IN_MESSAGE)) return null;
  const { use } = opener;
  const differing = share >= NEARLY_ALL ? 0 : characters / share - characters;
  const tokens = measurePoint(use, { ...point, characters: point.characters - differing })?.tokens ?? 0;
  const otherUse = other.use;
  return { point, tokens, findDivergence: () => compareOpenings(otherUse, use, point.message) };
}

export class SharedPrefixes {
  /** By the key of a point: the latest request that sent it, and the first request of that conversation. */
  private readonly senders = new Map<number, { latest: CacheUse; first: CacheUse }>();
  private readonly firstRequests = new Map<CacheUse, CacheUse>();
  /** By model, oldest first. */
  private readonly openers = new Map<string | null, Opener[]>();
  private current: Opener | undefined;

  /** The longest point of the opening that another conversation sent a short while ago. */
  findSame(use: CacheUse): SharedPrefix | null {
    for (const point of use.prompt.opening.toReversed()) {
      const sender = this.senders.get(point.key);
      if (!sender || !isRecent(sender.latest, use)) continue;
      const { first } = sender;
      return { point, tokens: measurePoint(use, point)?.tokens ?? 0, findDivergence: () => compareOpenings(first, use, 0) };
    }
    return null;
  }

  /** The longest part of the opening that a recent conversation nearly had. Only parts that end after `same` are tried. */
  findAlike(use: CacheUse, same: SharedPrefix | null): SharedPrefix | null {
    const { opening, minimum } = use.prompt;
    const ends = [opening.findLast(({ message }) => message < 0), opening.findLast(({ message }) => message === 0)];
    const worthTrying = ends.flatMap((point) => {
      const isLonger = point && point.characters > (same?.point.characters ?? 0);
      return isLonger && (measurePoint(use, point)?.tokens ?? 0) >= (minimum ?? 0) ? point : [];
    });
    this.current = { use };
    const others = (this.openers.get(use.request.model) ?? []).filter((other) => isRecent(other.use, use)).reverse();
    for (const point of worthTrying) {
      for (const other of others) {
        const alike = findAlikeUpTo(point, other, this.current);
        if (alike) return alike;
      }
    }
    return null;
  }

  /** Call it for every request, after looking that request up. */
  remember(use: CacheUse): void {
    const first = (use.parent && this.firstRequests.get(use.parent)) ?? use;
    this.firstRequests.set(use, first);
    const sender = { latest: use, first };
    for (const { key } of use.prompt.opening) this.senders.set(key, sender);
    if (!use.prompt.readOpening) return;
    const openers = getOrCreate(this.openers, use.request.model, () => []);
    openers.push(this.current?.use === use ? this.current : { use });
    if (openers.length > RECENT_CONVERSATIONS) openers.shift();
  }
}
