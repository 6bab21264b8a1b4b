import { LimitError, type Limits } from "@/lib/log/limits";
import {
  CLOSE_ARRAY,
  CLOSE_OBJECT,
  COLON,
  COMMA,
  INCOMPLETE,
  INVALID,
  OPEN_ARRAY,
  OPEN_OBJECT,
  QUOTE,
  skipSpace,
  spells,
  stringEnd,
  wordEnd,
} from "./tokens";
import type { CachedValue, ValueCache } from "./value-cache";

export interface JsonContext {
  limits: Limits;
  /** Null on the plain path, which reads every byte. */
  cache: ValueCache | null;
}

/** The scan stopped at a list of records, which `Scanner.list` describes. */
export const LIST_FOUND = -3;

/** Lists that hold a whole log, and so are read one record at a time. HAR's `entries` lies one level down. */
const RECORD_LISTS = ["interactions", "http_interactions", "logEvents", "requests", "entries"];

const LONG_VALUE_BYTES = 256;
const ENVELOPE_DEPTH = 6;

/** Checks one JSON value and finds its end, building nothing. It notes what lets a later look skip the long parts. */
export class Scanner {
  /** By where they start: the ends of long values, and the cached values of each `messages`, `system` and `tools`. */
  readonly ends = new Map<number, number>();
  readonly cached = new Map<number, CachedValue[]>();
  list: { key: string; start: number } | null = null;
  private cache: ValueCache | null = null;
  private previous: CachedValue | null = null;
  private stopsAtList = false;

  constructor(
    readonly bytes: Buffer,
    readonly context: JsonContext,
  ) {}

  scan(start: number, stopsAtList: boolean): number {
    this.cache = this.context.cache;
    this.stopsAtList = stopsAtList;
    const end = this.value(start, 0);
    this.cache = null;
    this.stopsAtList = false;
    return end;
  }

  /** For a value inside one that was scanned. */
  endOf(start: number): number {
    return this.ends.get(start) ?? this.value(start, 0);
  }

  private value(start: number, depth: number): number {
    if (start >= this.bytes.length) return INCOMPLETE;
    const first = this.bytes[start];
    if (first === QUOTE) return stringEnd(this.bytes, start);
    return first === OPEN_OBJECT || first === OPEN_ARRAY ? this.container(start, depth + 1, null) : wordEnd(this.bytes, start);
  }

  /** With `cached`, each item is read as a cached value and added to it. */
  private container(start: number, depth: number, cached: CachedValue[] | null): number {
    const { bytes, context } = this;
    if (depth > context.limits.depth) throw new LimitError("depth", context.limits);
    const close = bytes[start] === OPEN_OBJECT ? CLOSE_OBJECT : CLOSE_ARRAY;
    let at = skipSpace(bytes, start + 1);
    if (bytes[at] === close) return at + 1;
    for (let count = 1; count <= context.limits.items; count++) {
      if (at >= bytes.length) return INCOMPLETE;
      if (close === CLOSE_OBJECT) at = this.member(at, depth);
      else at = cached ? this.cachedValue(at, depth, cached) : this.value(at, depth);
      if (at < 0) return at;
      at = skipSpace(bytes, at);
      if (at >= bytes.length) return INCOMPLETE;
      if (bytes[at] === close) return at + 1;
      if (bytes[at] !== COMMA) return INVALID;
      at = skipSpace(bytes, at + 1);
    }
    throw new LimitError("items", context.limits);
  }

  private member(keyStart: number, depth: number): number {
    const { bytes } = this;
    const keyEnd = bytes[keyStart] === QUOTE ? stringEnd(bytes, keyStart) : INVALID;
    if (keyEnd < 0) return keyEnd;
    const colon = skipSpace(bytes, keyEnd);
    const start = skipSpace(bytes, colon + 1);
    if (start >= bytes.length) return INCOMPLETE;
    if (bytes[colon] !== COLON) return INVALID;
    if (depth > ENVELOPE_DEPTH) return this.value(start, depth);
    if (this.stopsAtList && depth <= 2 && this.opensList(keyStart, keyEnd, start, depth)) return LIST_FOUND;

    const end = this.cache ? this.resentValue(keyStart, keyEnd, start, depth) : this.value(start, depth);
    if (end - start > LONG_VALUE_BYTES) this.ends.set(start, end);
    return end;
  }

  private opensList(keyStart: number, keyEnd: number, start: number, depth: number): boolean {
    const { bytes } = this;
    if (bytes[start] !== OPEN_ARRAY || bytes[skipSpace(bytes, start + 1)] !== OPEN_OBJECT) return false;
    const key = RECORD_LISTS.find((name) => spells(bytes, keyStart + 1, keyEnd - 1, name));
    if (key && depth === (key === "entries" ? 2 : 1)) this.list = { key, start };
    return this.list !== null;
  }

  private resentValue(keyStart: number, keyEnd: number, start: number, depth: number): number {
    const { bytes } = this;
    const isMessages = bytes[start] === OPEN_ARRAY && spells(bytes, keyStart, keyEnd, '"messages"');
    if (!isMessages && !spells(bytes, keyStart, keyEnd, '"system"') && !spells(bytes, keyStart, keyEnd, '"tools"'))
      return this.value(start, depth);
    const cached: CachedValue[] = [];
    this.cached.set(start, cached);
    const end = isMessages ? this.container(start, depth + 1, cached) : this.cachedValue(start, depth, cached);
    // A client that moves its cache marker changes the last message on every turn, so that one predicts nothing.
    if (isMessages) this.previous = cached[0] ?? null;
    return end;
  }

  private cachedValue(start: number, depth: number, cached: CachedValue[]): number {
    const { bytes, cache } = this;
    if (!cache) return this.value(start, depth);
    let known = cache.predict(this.previous, bytes, start, depth);
    if (!known) {
      this.cache = null;
      const end = this.value(start, depth);
      this.cache = cache;
      if (end < 0) return end;
      known = cache.learn(this.previous, bytes.subarray(start, end), depth);
    }
    this.previous = known;
    cached.push(known);
    return start + known.bytes.length;
  }
}
