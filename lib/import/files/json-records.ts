import { JsonNode } from "@/lib/json/node";
import { type JsonContext, LIST_FOUND, Scanner } from "@/lib/json/scanner";
import {
  CLOSE_ARRAY,
  CLOSE_OBJECT,
  COMMA,
  INCOMPLETE,
  isSpace,
  isTextAt,
  NEWLINE,
  OPEN_ARRAY,
  OPEN_OBJECT,
  QUOTE,
  skipSpace,
} from "@/lib/json/tokens";
import { LimitError } from "@/lib/log/limits";
import type { Budget } from "../budget";
import { isPartOfRecord, isWholeLogLine } from "../lost-records";
import type { RecordSink } from "./log-input";

const WINDOW_BYTES = 4 * 1024 * 1024;
const BYTE_ORDER_MARK = "\xef\xbb\xbf";
/** How much of each end of a skipped line is searched for signs that it was a call. */
const SEARCHED_BYTES = 65_536;

const START_BYTES = 4096;

export interface JsonSink extends RecordSink {
  /** Receives the file's first characters, before any record. */
  start?(text: string): void;
}

/**
 * Splits a stream of bytes into JSON records.
 *
 * A log can be gigabytes long, and is often not clean JSON Lines. Records may be pretty-printed, sit in an array or a HAR file,
 * follow a logger's prefix, or be cut off, with other text between them:
 *
 *   Starting agent                         text
 *   INFO {"request":…}                     a record after a prefix
 *   {"request":{"messages":[{"ro           a problem; reading goes on at the next line
 *   [{"request":…}, {"request":…}]         two records
 *
 * Only a window of the file is in memory, and the window grows only for a record that does not fit.
 *
 * Invariant: the result does not depend on where the chunks end, and a line that may have been a call is never skipped without a
 * problem.
 */
export class JsonRecords {
  private window = Buffer.alloc(0);
  private filled = 0;
  /** `write` buffers this many bytes before it looks for records. */
  private flushAtBytes = WINDOW_BYTES;
  private line = 1;
  /** The current column while the line has had only white space, and null after that. */
  private indent: number | null = 0;
  /** The key of the list of records that is being read, such as "entries". */
  private within: string | null = null;
  /**
   * The indentation of the last broken record. More deeply indented lines are the rest of it, and must not be read as records.
   */
  private brokenIndent: number | null = null;
  /** A list of records is open. If the file ends now, it was cut off. */
  private inList = false;
  private endedInRecord = false;
  private hasPrefixedRecords = false;
  private hasStarted = false;

  constructor(
    private readonly sink: JsonSink,
    private readonly json: JsonContext,
    private readonly budget: Budget,
  ) {}

  write(chunk: Uint8Array): void {
    if (this.filled + chunk.length > this.window.length) {
      const larger = Buffer.allocUnsafe(Math.max(this.filled + chunk.length, 2 * this.window.length));
      this.window.copy(larger, 0, 0, this.filled);
      this.window = larger;
    }
    this.window.set(chunk, this.filled);
    this.filled += chunk.length;
    if (this.filled >= Math.min(this.flushAtBytes, this.json.limits.recordBytes + 1)) this.flush();
  }

  /** Passes every complete record in the window to the sink. */
  flush(): void {
    const used = this.consume(this.window.subarray(0, this.filled), false);
    this.window.copyWithin(0, used, this.filled);
    this.filled -= used;
    this.checkLength(this.filled);
    // An unfinished record is scanned again from its start. Waiting until the window has doubled keeps the total time linear.
    this.flushAtBytes = Math.max(WINDOW_BYTES, 2 * this.filled);
  }

  /** Frees the window and returns true, unless a record or a list of records is unfinished. Call it after `flush`. */
  releaseWindowIfIdle(): boolean {
    if (this.filled > 0 || this.inList) return false;
    this.window = Buffer.alloc(0);
    return true;
  }

  end(): void {
    this.consume(this.window.subarray(0, this.filled), true);
    if (this.inList && !this.endedInRecord) this.sink.problem(this.line, LIST_CUT_OFF, "");
  }

  /**
   * Reads as many records and lines as are complete, and returns the number of bytes consumed. `isLast` marks the end of the
   * file.
   */
  private consume(bytes: Buffer, isLast: boolean): number {
    if (!this.hasStarted) this.sink.start?.(bytes.toString("utf8", 0, START_BYTES));
    this.hasStarted = true;
    let at = 0;
    while (at < bytes.length) {
      const byte = bytes[at];
      if (isSpace(byte)) {
        if (byte === NEWLINE) {
          this.line++;
          this.indent = 0;
        } else if (this.indent !== null) this.indent++;
        at++;
        continue;
      }
      const end = this.readNext(bytes, at, isLast);
      if (end === INCOMPLETE) break;
      this.checkLength(end - at);
      this.budget.step();
      const consumed = bytes.subarray(at, end);
      for (let found = consumed.indexOf(NEWLINE); found >= 0; found = consumed.indexOf(NEWLINE, found + 1)) this.line++;
      this.indent = null;
      at = end;
    }
    return at;
  }

  /**
   * Reads the record, text line or punctuation at `at`. Returns the offset after it, or `INCOMPLETE` if more bytes are needed.
   */
  private readNext(bytes: Buffer, at: number, isLast: boolean): number {
    const byte = bytes[at];
    const second = skipSpace(bytes, at + 1);
    // Deciding what starts here takes a few bytes of look-ahead.
    if (!isLast && second + 3 >= bytes.length) return INCOMPLETE;
    if (this.brokenIndent !== null) {
      const isInBrokenRecord = this.indent === null || this.indent > this.brokenIndent || byte === QUOTE;
      if (isInBrokenRecord) return findLineEnd(bytes, at, isLast);
      this.brokenIndent = null;
    }
    if (byte === OPEN_OBJECT) return this.readRecord(bytes, at, isLast);
    if (byte === CLOSE_ARRAY) {
      this.within = null;
      this.inList = false;
    }
    if (byte === COMMA || byte === CLOSE_ARRAY || byte === CLOSE_OBJECT) return at + 1;
    if (byte === OPEN_ARRAY && bytes[second] === OPEN_OBJECT) {
      this.inList = true;
      return at + 1;
    }
    // Files that were joined with `cat` can have a byte order mark each.
    if (isTextAt(bytes, at, at + 3, BYTE_ORDER_MARK)) return at + 3;
    if (isTextAt(bytes, at, at + 4, "null")) return at + 4;
    return this.readTextLine(bytes, at, isLast);
  }

  private readRecord(bytes: Buffer, start: number, isLast: boolean): number {
    const scanner = new Scanner(bytes, this.json);
    const end = scanner.scan(start, this.within === null);
    if (end === LIST_FOUND && scanner.list) {
      this.within = scanner.list.key;
      this.inList = true;
      return scanner.list.start + 1;
    }
    if (end > 0) {
      this.checkLength(end - start);
      this.sink.record({ node: new JsonNode(scanner, start, end), line: this.line, within: this.within });
      return end;
    }
    const endOfLine = end === INCOMPLETE && !isLast ? INCOMPLETE : findLineEnd(bytes, start, isLast);
    if (endOfLine === INCOMPLETE) return endOfLine;
    this.sink.text(bytes.toString("utf8", start, Math.min(endOfLine, start + 400)));
    const line = decodeBothEnds(bytes.subarray(start, endOfLine));
    this.sink.problem(
      this.line,
      explainBrokenRecord(end, bytes.toString("latin1", start, endOfLine)),
      isWholeLogLine(line) ? null : line,
    );
    this.endedInRecord = end === INCOMPLETE;
    this.brokenIndent = this.indent ?? 0;
    return endOfLine;
  }

  /** Reads a line that does not start with a record. It may still end with one, after a logger's prefix. */
  private readTextLine(bytes: Buffer, at: number, isLast: boolean): number {
    const endOfLine = findLineEnd(bytes, at, isLast);
    if (endOfLine === INCOMPLETE) return endOfLine;
    const line = bytes.subarray(at, endOfLine);
    const offset = line[0] === OPEN_ARRAY && line[1] === OPEN_ARRAY ? 0 : line.indexOf(OPEN_OBJECT);
    if (offset >= 0 && line[0] !== QUOTE) {
      const scanner = new Scanner(bytes, this.json);
      const end = scanner.scan(at + offset, false);
      if (end === INCOMPLETE && !isLast) return end;
      if (end > 0 && skipSpace(bytes, end) >= endOfLine) {
        this.hasPrefixedRecords = true;
        this.sink.record({ node: new JsonNode(scanner, at + offset, end), line: this.line, within: null });
        return end;
      }
    }
    this.sink.text(line.toString("utf8", 0, 400));
    const text = decodeBothEnds(line);
    if (isPartOfRecord(text, this.hasPrefixedRecords))
      this.sink.problem(this.line, "This line holds part of a record, but is not valid JSON. It was skipped.", text);
    return endOfLine;
  }

  private checkLength(bytes: number): void {
    if (bytes > this.json.limits.recordBytes) throw new LimitError("recordBytes", this.json.limits);
  }
}

function decodeBothEnds(line: Buffer): string {
  if (line.length <= 2 * SEARCHED_BYTES) return line.toString();
  return `${line.subarray(0, SEARCHED_BYTES)}…${line.subarray(-SEARCHED_BYTES)}`;
}

function findLineEnd(bytes: Buffer, at: number, isLast: boolean): number {
  const end = bytes.indexOf(NEWLINE, at);
  if (end >= 0) return end;
  return isLast ? bytes.length : INCOMPLETE;
}

export const RECORD_CUT_OFF = "The file ends in the middle of this record. It was skipped.";

const LIST_CUT_OFF = "The file ends before its list of records does. Later records are missing.";

function explainBrokenRecord(scanResult: number, firstLine: string): string {
  if (scanResult === INCOMPLETE) return RECORD_CUT_OFF;
  if (/^\{\s*'/.test(firstLine)) return "This record is a Python dict, not JSON. Write it with json.dumps. It was skipped.";
  if (/": ?(?:NaN|-?Infinity)[,}]/.test(firstLine))
    return "This record holds NaN or Infinity, which JSON does not have. Write null in its place. It was skipped.";
  return "This record is cut off or is not valid JSON. It was skipped.";
}
