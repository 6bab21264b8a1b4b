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
import type { CachePrompt, PromptPoint } from "./prompt";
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

const contextOpenings = new WeakMap<CachePrompt, ComparedBlock[]>();

/** A request that is only context serves several examinations, so its opening is kept for as long as the request is. */
function readBlocks({ prompt, request }: CacheUse): ComparedBlock[] {
  const read = (): ComparedBlock[] => (prompt.readOpening?.() ?? []).map(toComparedBlock);
  return request.isContext ? getOrCreate(contextOpenings, prompt, read) : read();
}

function getBlocks(opener: Opener): ComparedBlock[] {
  opener.blocks ??= readBlocks(opener.use);
  return opener.blocks;
}

/** The blocks through `point`. The other call's setup counts whole, as it may have more blocks. */
function selectThrough(blocks: ComparedBlock[], point: PromptPoint | null): ComparedBlock[] {
  if (!point) return blocks;
  return blocks.filter(({ message, block }) => message < 0 || (message <= point.message && (block ?? 0) <= (point.block ?? 0)));
}

/** Compares two openings through `point`, or whole. */
function compareOpenings(other: CacheUse, use: CacheUse, point: PromptPoint | null): Divergence | undefined {
  const before = selectThrough(readBlocks(other), point);
  const after = selectThrough(readBlocks(use), point);
  const first = findFirstDifferentBlock(before, after);
  return first < 0 || first >= before.length ? undefined : describeDivergence(before.slice(first), after.slice(first));
}

/** Whether an entry that `earlier` had written with the lifetime of this request's markers would still be alive. */
function isRecent(earlier: CacheUse, { request, prompt }: CacheUse): boolean {
  return measureGap(earlier.request.startedAt, request.startedAt) <= LIFETIME_MS[prompt.markers[0]?.lifetime ?? "5m"];
}

const findSetupEnd = ({ prompt }: CacheUse): PromptPoint | undefined => prompt.opening.findLast(({ message }) => message < 0);

/** Where the shared text of the first message should end: at its last marker, or else at its end. */
function findMessageEnd({ prompt: { markers, opening } }: CacheUse): PromptPoint | undefined {
  return markers.findLast(({ point }) => point.message === 0)?.point ?? opening.findLast(({ message }) => message === 0);
}

/** Whether the two first messages are equal through `point`, so that only a difference in the setup keeps it from being read. */
function haveSameMessage(point: PromptPoint, other: Opener, opener: Opener): boolean {
  const joinTexts = (blocks: ComparedBlock[]): string =>
    JSON.stringify(selectThrough(blocks, point).flatMap(({ message, text }) => (message === 0 ? text : [])));
  return joinTexts(getBlocks(other)) === joinTexts(getBlocks(opener));
}

/** Compares the two openings from their first difference to `point`, which is in the first message or ends the setup. */
function findAlikeUpTo(point: PromptPoint, other: Opener, opener: Opener): SharedPrefix | null {
  const first = findFirstDifferentBlock(getBlocks(other), getBlocks(opener));
  const before = selectThrough(getBlocks(other), point).slice(first);
  const after = selectThrough(getBlocks(opener), point).slice(first);
  if (first < 0 || before.length === 0 || after.length === 0) return null;

  const { share, characters } = measureSharedText(before, after);
  if (share < ALIKE || (point.message >= 0 && characters < MIN_SHARED_IN_MESSAGE)) return null;
  const { use } = opener;
  const differing = share >= NEARLY_ALL ? 0 : characters / share - characters;
  const tokens = measurePoint(use, { ...point, characters: point.characters - differing })?.tokens ?? 0;
  const otherUse = other.use;
  return { point, tokens, findDivergence: () => compareOpenings(otherUse, use, point) };
}

export class SharedPrefixes {
  /** By the key of a point: the latest request that sent it, and the first request of that conversation. */
  private readonly senders = new Map<number, { latest: CacheUse; first: CacheUse }>();
  private readonly firstRequests = new Map<CacheUse, CacheUse>();
  /** By model, oldest first. */
  private readonly openers = new Map<string | null, Opener[]>();
  private current: Opener | undefined;
  /** By the key at the end of a setup: the latest conversation that opens with it, as an index into the log's requests. */
  private readonly lastOpenings = new Map<number | undefined, number>();
  private remembered = 0;

  /** `uses` are all the log's requests, in the order in which they will be remembered. */
  constructor(uses: CacheUse[]) {
    for (const [index, use] of uses.entries()) if (!use.parent) this.lastOpenings.set(findSetupEnd(use)?.key, index);
  }

  /** A setup that comes back after another is a fixed variant, such as one tenant's, which has a cache entry of its own. */
  private isVariant(other: CacheUse, use: CacheUse): boolean {
    const key = findSetupEnd(other)?.key;
    return key !== findSetupEnd(use)?.key && (this.lastOpenings.get(key) ?? 0) > this.remembered;
  }

  /** The longest point of the opening that another conversation sent a short while ago. */
  findSame(use: CacheUse): SharedPrefix | null {
    for (const point of use.prompt.opening.toReversed()) {
      const sender = this.senders.get(point.key);
      if (!sender || !isRecent(sender.latest, use)) continue;
      const { first } = sender;
      return { point, tokens: measurePoint(use, point)?.tokens ?? 0, findDivergence: () => compareOpenings(first, use, null) };
    }
    return null;
  }

  /** The longest part of the opening that a recent conversation nearly had. Only parts that end after `same` are tried. */
  findAlike(use: CacheUse, same: SharedPrefix | null): SharedPrefix | null {
    const isWorthTrying = (point: PromptPoint | undefined): point is PromptPoint =>
      point !== undefined &&
      point.characters > (same?.point.characters ?? 0) &&
      (measurePoint(use, point)?.tokens ?? 0) >= (use.prompt.minimum ?? 0);
    const setupEnd = findSetupEnd(use);
    const messageEnd = findMessageEnd(use);
    const hasLongMessage = messageEnd && messageEnd.characters - (setupEnd?.characters ?? 0) >= MIN_SHARED_IN_MESSAGE;
    // A short first message after a shared setup cannot share enough, which spares most conversations any parsing.
    const ends = [setupEnd, hasLongMessage || !same ? messageEnd : undefined].filter(isWorthTrying);
    const opener = { use };
    this.current = opener;
    const recent = (this.openers.get(use.request.model) ?? []).filter((other) => isRecent(other.use, use));
    const others = recent.filter((other) => !this.isVariant(other.use, use)).reverse();
    for (const point of ends) {
      for (const other of others) {
        const alike = findAlikeUpTo(point, other, opener);
        if (!alike) continue;
        const goesOn = point === setupEnd && hasLongMessage && haveSameMessage(messageEnd, other, opener);
        return (goesOn && findAlikeUpTo(messageEnd, other, opener)) || alike;
      }
    }
    return null;
  }

  /** Call it for every request in turn, after looking that request up. */
  remember(use: CacheUse): void {
    this.remembered++;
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
