import { LimitError, type Limits } from "@/lib/log/limits";
import {
  CLOSE_ARRAY,
  CLOSE_OBJECT,
  COLON,
  COMMA,
  findStringEnd,
  findWordEnd,
  INCOMPLETE,
  INVALID,
  isTextAt,
  OPEN_ARRAY,
  OPEN_OBJECT,
  QUOTE,
  skipSpace,
} from "./tokens";
import type { CachedValue, ValueCache } from "./value-cache";

/**
 * Validates JSON in a buffer and finds where each value ends, without building any objects.
 *
 * Every request resends its history, so nearly all bytes of a log were seen before, and `JSON.parse` would spend its time on
 * repeats. Inside `messages`, `system` and `tools`, the scanner asks `ValueCache` what came next last time. Given `[A,B]` and
 * then `[A,B,C]`, it confirms A and B with a byte comparison each, and tokenises only C.
 *
 * Invariant: the cache changes only the speed. A scan without it gives the same result, which `fast-path.test.ts` verifies.
 *
 * Each scanning method takes the offset at which a value starts, and returns the offset just after it. A negative result is
 * `INVALID`, `INCOMPLETE` (more bytes are needed) or `LIST_FOUND`.
 */

export interface JsonContext {
  limits: Limits;
  /** Null turns the cache off, so that every byte is tokenised. */
  cache: ValueCache | null;
}

/** A scan result: the scanner stopped at a list of records, which `Scanner.list` describes. */
export const LIST_FOUND = -3;

/** The keys of lists that hold a whole log, and so must be read one record at a time. HAR's `entries` is nested under `log`. */
const RECORD_LISTS = ["interactions", "http_interactions", "logEvents", "requests", "entries"];

/** The scanner remembers where a value of more than this size ends, so that `JsonNode` need not scan it again. */
const LONG_VALUE_BYTES = 256;
/** Loggers wrap a request body in at most this many levels. Deeper keys get no special treatment. */
const ENVELOPE_DEPTH = 6;

export class Scanner {
  /** The end offsets of long values, by start offset. */
  readonly ends = new Map<number, number>();
  /** The cache entries of each `messages`, `system` and `tools` value, by start offset. */
  readonly cached = new Map<number, CachedValue[]>();
  /** Set when a scan returns `LIST_FOUND`. */
  list: { key: string; start: number } | null = null;
  private cache: ValueCache | null = null;
  /** The last cached value that was scanned in this record, from which the cache predicts the next. */
  private previous: CachedValue | null = null;
  private stopsAtList = false;

  constructor(
    readonly bytes: Buffer,
    readonly context: JsonContext,
  ) {}

  /** Scans the value at `start` using the cache. With `stopsAtList`, a list in `RECORD_LISTS` ends the scan with `LIST_FOUND`. */
  scan(start: number, stopsAtList: boolean): number {
    this.cache = this.context.cache;
    this.stopsAtList = stopsAtList;
    const end = this.scanValue(start, 0);
    this.cache = null;
    this.stopsAtList = false;
    return end;
  }

  /** Returns the end of the value at `start` without using the cache. `JsonNode` calls this for the parts of a scanned value. */
  findEnd(start: number): number {
    return this.ends.get(start) ?? this.scanValue(start, 0);
  }

  private scanValue(start: number, depth: number): number {
    if (start >= this.bytes.length) return INCOMPLETE;
    const first = this.bytes[start];
    if (first === QUOTE) return findStringEnd(this.bytes, start);
    return first === OPEN_OBJECT || first === OPEN_ARRAY
      ? this.scanContainer(start, depth + 1, null)
      : findWordEnd(this.bytes, start);
  }

  /** Scans an object or an array. If `cached` is given, each item goes through the cache and its entry is added to `cached`. */
  private scanContainer(start: number, depth: number, cached: CachedValue[] | null): number {
    const { bytes, context } = this;
    if (depth > context.limits.depth) throw new LimitError("depth", context.limits);
    const close = bytes[start] === OPEN_OBJECT ? CLOSE_OBJECT : CLOSE_ARRAY;
    let at = skipSpace(bytes, start + 1);
    if (bytes[at] === close) return at + 1;
    for (let count = 1; count <= context.limits.items; count++) {
      if (at >= bytes.length) return INCOMPLETE;
      if (close === CLOSE_OBJECT) at = this.scanMember(at, depth);
      else at = cached ? this.scanCachedValue(at, depth, cached) : this.scanValue(at, depth);
      if (at < 0) return at;
      at = skipSpace(bytes, at);
      if (at >= bytes.length) return INCOMPLETE;
      if (bytes[at] === close) return at + 1;
      if (bytes[at] !== COMMA) return INVALID;
      at = skipSpace(bytes, at + 1);
    }
    throw new LimitError("items", context.limits);
  }

  private scanMember(keyStart: number, depth: number): number {
    const { bytes } = this;
    const keyEnd = bytes[keyStart] === QUOTE ? findStringEnd(bytes, keyStart) : INVALID;
    if (keyEnd < 0) return keyEnd;
    const colon = skipSpace(bytes, keyEnd);
    const start = skipSpace(bytes, colon + 1);
    if (start >= bytes.length) return INCOMPLETE;
    if (bytes[colon] !== COLON) return INVALID;
    if (depth > ENVELOPE_DEPTH) return this.scanValue(start, depth);
    if (this.stopsAtList && depth <= 2 && this.detectRecordList(keyStart, keyEnd, start, depth)) return LIST_FOUND;

    const end = this.cache ? this.scanMemberValue(keyStart, keyEnd, start, depth) : this.scanValue(start, depth);
    if (end - start > LONG_VALUE_BYTES) this.ends.set(start, end);
    return end;
  }

  /** Whether this member is a list of records. If so, records it in `list`. */
  private detectRecordList(keyStart: number, keyEnd: number, start: number, depth: number): boolean {
    const { bytes } = this;
    if (bytes[start] !== OPEN_ARRAY || bytes[skipSpace(bytes, start + 1)] !== OPEN_OBJECT) return false;
    const key = RECORD_LISTS.find((name) => isTextAt(bytes, keyStart + 1, keyEnd - 1, name));
    if (key && depth === (key === "entries" ? 2 : 1)) this.list = { key, start };
    return this.list !== null;
  }

  /** Scans a member's value, going through the cache if the key is `messages`, `system` or `tools`. */
  private scanMemberValue(keyStart: number, keyEnd: number, start: number, depth: number): number {
    const { bytes } = this;
    const isMessages = bytes[start] === OPEN_ARRAY && isTextAt(bytes, keyStart, keyEnd, '"messages"');
    if (!isMessages && !isTextAt(bytes, keyStart, keyEnd, '"system"') && !isTextAt(bytes, keyStart, keyEnd, '"tools"'))
      return this.scanValue(start, depth);
    const cached: CachedValue[] = [];
    this.cached.set(start, cached);
    const end = isMessages ? this.scanContainer(start, depth + 1, cached) : this.scanCachedValue(start, depth, cached);
    // Predict what follows the list, such as `tools`, from its first message. The last message is new on every turn,
    // so it predicts nothing.
    if (isMessages) this.previous = cached[0] ?? null;
    return end;
  }

  private scanCachedValue(start: number, depth: number, cached: CachedValue[]): number {
    const { bytes, cache } = this;
    if (!cache) return this.scanValue(start, depth);
    let entry = cache.predict(this.previous, bytes, start, depth);
    if (!entry) {
      // The value is cached as a whole, so a `messages` key inside it must not start a nested lookup.
      this.cache = null;
      const end = this.scanValue(start, depth);
      this.cache = cache;
      if (end < 0) return end;
      entry = cache.learn(this.previous, bytes.subarray(start, end), depth);
    }
    this.previous = entry;
    cached.push(entry);
    return start + entry.bytes.length;
  }
}
