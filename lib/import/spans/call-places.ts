import { LRUCache } from "lru-cache";
import { computeHash, type Hash } from "@/lib/base/hash";
import { asString, type JsonObject } from "@/lib/base/json";
import { getOrCreate } from "@/lib/base/maps";
import { parseTime } from "../api/times";

/**
 * Tells a lost call from a second span of a call that is accounted for.
 *
 * Problem: a span that names Claude and counts tokens, and that no format recognises, is a *suspect*. It may be a call from an
 * unknown instrumentation. It may also be a program's own span around a call that was read, or an HTTP client's span within it.
 * Spans arrive in any order, and the spans between the two in the tree may be in other batches. So trace and time decide.
 *
 *   trace 1   answer_question  |-------------|   a suspect around a known call: cleared
 *             chat claude         |-------|
 *             summarise                        |-----|   a suspect at another time: a lost call
 *
 * Invariant: every suspect is either cleared or handed back by `takeSuspects`.
 */

/** Where a span lies: the hash of its trace id, and its start and end in milliseconds. */
export interface SpanPlace {
  trace: Hash;
  from: number;
  to: number;
}

/** These bound the memory and the time that an endless file takes. */
const MAX_TRACES = 100_000;
const MAX_CALLS_PER_TRACE = 1000;
const MAX_SUSPECTS = 10_000;

/** Returns null for a span without a trace id, which nothing can tie to another. */
export function findSpanPlace({ traceId, startTimeUnixNano, endTimeUnixNano }: JsonObject): SpanPlace | null {
  const id = asString(traceId);
  if (!id) return null;
  const from = parseTime(startTimeUnixNano) ?? 0;
  return { trace: computeHash(id.toLowerCase()), from, to: Math.max(from, parseTime(endTimeUnixNano) ?? 0) };
}

/** Comparing with the middle, and not with both ends, allows for the clocks of two machines. */
function holdsMiddleOf(outer: SpanPlace, inner: SpanPlace): boolean {
  const middle = (inner.from + inner.to) / 2;
  return outer.from <= middle && middle <= outer.to;
}

const areNested = (a: SpanPlace, b: SpanPlace): boolean => holdsMiddleOf(a, b) || holdsMiddleOf(b, a);

export class CallPlaces<Suspect extends { place: SpanPlace }> {
  // `maxSize` in place of `max`, which would allocate room for all traces in every batch.
  private readonly calls = new LRUCache<Hash, SpanPlace[]>({ maxSize: MAX_TRACES, sizeCalculation: () => 1 });
  private readonly suspects = new Map<Hash, Suspect[]>();
  private suspectCount = 0;

  constructor(private readonly onCleared: (suspect: Suspect) => void) {}

  get suspectTraces(): Hash[] {
    return [...this.suspects.keys()];
  }

  /** Whether so many suspects wait that the caller must take them. */
  get isFull(): boolean {
    return this.suspectCount >= MAX_SUSPECTS;
  }

  listCalls(): SpanPlace[] {
    return [...this.calls.values()].flat();
  }

  addCall(call: SpanPlace): void {
    const calls = this.calls.get(call.trace) ?? [];
    if (calls.push(call) > MAX_CALLS_PER_TRACE) calls.shift();
    this.calls.set(call.trace, calls);
    this.clearSuspectsAround(call);
  }

  clearSuspectsAround(call: SpanPlace): void {
    const waiting = this.suspects.get(call.trace) ?? [];
    const remaining: Suspect[] = [];
    for (const suspect of waiting) {
      if (areNested(suspect.place, call)) this.onCleared(suspect);
      else remaining.push(suspect);
    }
    this.suspectCount -= waiting.length - remaining.length;
    if (remaining.length > 0) this.suspects.set(call.trace, remaining);
    else this.suspects.delete(call.trace);
  }

  addSuspect(suspect: Suspect): void {
    const { place } = suspect;
    if (this.calls.get(place.trace)?.some((call) => areNested(place, call))) this.onCleared(suspect);
    else {
      getOrCreate(this.suspects, place.trace, () => []).push(suspect);
      this.suspectCount++;
    }
  }

  /** Removes and returns the suspects that no call has cleared. */
  takeSuspects(): Suspect[] {
    const suspects = [...this.suspects.values()].flat();
    this.suspects.clear();
    this.suspectCount = 0;
    return suspects;
  }
}
