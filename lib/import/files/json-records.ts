import { JsonNode } from "@/lib/json/node";
import { type JsonContext, LIST_FOUND, Scanner } from "@/lib/json/scanner";
import {
  CLOSE_ARRAY,
  CLOSE_OBJECT,
  COMMA,
  INCOMPLETE,
  isSpace,
  NEWLINE,
  OPEN_ARRAY,
  OPEN_OBJECT,
  QUOTE,
  skipSpace,
  spells,
} from "@/lib/json/tokens";
import { LimitError } from "@/lib/log/limits";
import type { Budget } from "../budget";
import { isPartOfRecord, isWholeLogLine } from "../lost-records";
import type { RecordSink } from "./record-sink";

const WINDOW_BYTES = 4 * 1024 * 1024;
const BYTE_ORDER_MARK = "\xef\xbb\xbf";
/** So much of each end of a skipped line is searched for what it was. */
const SEARCHED_BYTES = 65_536;

/**
 * Cuts a file into JSON records: one a line or pretty-printed, alone, in an array or in a HAR, with any text between them.
 * It holds one window of the file, which grows only for a record that is larger.
 */
export class JsonRecords {
  private window = Buffer.alloc(0);
  private filled = 0;
  private wanted = WINDOW_BYTES;
  private line = 1;
  /** The column, while the line has held only space. */
  private indent: number | null = 0;
  private within: string | null = null;
  /** After a broken record, its indentation: its remaining lines must not be taken for records. */
  private brokenIndent: number | null = null;
  /** A list of records has begun and not ended. */
  private inList = false;
  private endedInRecord = false;
  private hasPrefixedRecords = false;

  constructor(
    private readonly sink: RecordSink,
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
    if (this.filled >= Math.min(this.wanted, this.json.limits.recordBytes + 1)) this.flush();
  }

  /** Hands on every record that is whole by now. */
  flush(): void {
    const used = this.cut(this.window.subarray(0, this.filled), false);
    this.window.copyWithin(0, used, this.filled);
    this.filled -= used;
    this.checkLength(this.filled);
    // An unfinished record is scanned again from its start. Doubling keeps that linear.
    this.wanted = Math.max(WINDOW_BYTES, 2 * this.filled);
  }

  /** Frees the window and returns true, unless a record or a list of records is unfinished. Call it after `flush`. */
  rest(): boolean {
    if (this.filled > 0 || this.inList) return false;
    this.window = Buffer.alloc(0);
    return true;
  }

  end(): void {
    this.cut(this.window.subarray(0, this.filled), true);
    if (this.inList && !this.endedInRecord) this.sink.problem(this.line, LIST_CUT_OFF, "");
  }

  /** Returns how many bytes it is done with. */
  private cut(bytes: Buffer, last: boolean): number {
    let at = 0;
    while (at < bytes.length) {
      const byte = bytes[at];
      if (isSpace(byte)) {
        if (byte === NEWLINE) this.line++;
        this.indent = byte === NEWLINE ? 0 : this.indent === null ? null : this.indent + 1;
        at++;
        continue;
      }
      const end = this.next(bytes, at, last);
      if (end === INCOMPLETE) break;
      this.checkLength(end - at);
      this.budget.step();
      const read = bytes.subarray(at, end);
      for (let found = read.indexOf(NEWLINE); found >= 0; found = read.indexOf(NEWLINE, found + 1)) this.line++;
      this.indent = null;
      at = end;
    }
    return at;
  }

  private next(bytes: Buffer, at: number, last: boolean): number {
    const byte = bytes[at];
    const second = skipSpace(bytes, at + 1);
    if (!last && second + 3 >= bytes.length) return INCOMPLETE;
    if (this.brokenIndent !== null) {
      const inside = this.indent === null || this.indent > this.brokenIndent || byte === QUOTE;
      if (inside) return lineEnd(bytes, at, last);
      this.brokenIndent = null;
    }
    if (byte === OPEN_OBJECT) return this.record(bytes, at, last);
    if (byte === CLOSE_ARRAY) {
      this.within = null;
      this.inList = false;
    }
    if (byte === COMMA || byte === CLOSE_ARRAY || byte === CLOSE_OBJECT) return at + 1;
    if (byte === OPEN_ARRAY && bytes[second] === OPEN_OBJECT) {
      this.inList = true;
      return at + 1;
    }
    // Files that were joined with `cat` have a mark each.
    if (spells(bytes, at, at + 3, BYTE_ORDER_MARK)) return at + 3;
    if (spells(bytes, at, at + 4, "null")) return at + 4;
    return this.textLine(bytes, at, last);
  }

  private record(bytes: Buffer, start: number, last: boolean): number {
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
    const rest = end === INCOMPLETE && !last ? INCOMPLETE : lineEnd(bytes, start, last);
    if (rest === INCOMPLETE) return rest;
    this.sink.text(bytes.toString("utf8", start, Math.min(rest, start + 400)));
    const line = endsOf(bytes.subarray(start, rest));
    this.sink.problem(this.line, whyBroken(end, bytes.toString("latin1", start, rest)), isWholeLogLine(line) ? null : line);
    this.endedInRecord = end === INCOMPLETE;
    this.brokenIndent = this.indent ?? 0;
    return rest;
  }

  /** A title or a log line. A logger's prefix may stand before a record that ends the line. */
  private textLine(bytes: Buffer, at: number, last: boolean): number {
    const rest = lineEnd(bytes, at, last);
    if (rest === INCOMPLETE) return rest;
    const line = bytes.subarray(at, rest);
    const offset = line[0] === OPEN_ARRAY && line[1] === OPEN_ARRAY ? 0 : line.indexOf(OPEN_OBJECT);
    if (offset >= 0 && line[0] !== QUOTE) {
      const scanner = new Scanner(bytes, this.json);
      const end = scanner.scan(at + offset, false);
      if (end === INCOMPLETE && !last) return end;
      if (end > 0 && skipSpace(bytes, end) >= rest) {
        this.hasPrefixedRecords = true;
        this.sink.record({ node: new JsonNode(scanner, at + offset, end), line: this.line, within: null });
        return end;
      }
    }
    this.sink.text(line.toString("utf8", 0, 400));
    const text = endsOf(line);
    if (isPartOfRecord(text, this.hasPrefixedRecords))
      this.sink.problem(this.line, "This line holds part of a record, but is not valid JSON. It was skipped.", text);
    return rest;
  }

  private checkLength(bytes: number): void {
    if (bytes > this.json.limits.recordBytes) throw new LimitError("recordBytes", this.json.limits);
  }
}

function endsOf(line: Buffer): string {
  if (line.length <= 2 * SEARCHED_BYTES) return line.toString();
  return `${line.subarray(0, SEARCHED_BYTES)}…${line.subarray(-SEARCHED_BYTES)}`;
}

function lineEnd(bytes: Buffer, at: number, last: boolean): number {
  const end = bytes.indexOf(NEWLINE, at);
  if (end >= 0) return end;
  return last ? bytes.length : INCOMPLETE;
}

export const CUT_OFF = "The file ends in the middle of this record. It was skipped.";

const LIST_CUT_OFF = "The file ends before its list of records does. Later records are missing.";

function whyBroken(outcome: number, firstLine: string): string {
  if (outcome === INCOMPLETE) return CUT_OFF;
  if (/^\{\s*'/.test(firstLine)) return "This record is a Python dict, not JSON. Write it with json.dumps. It was skipped.";
  if (/": ?(?:NaN|-?Infinity)[,}]/.test(firstLine))
    return "This record holds NaN or Infinity, which JSON does not have. Write null in its place. It was skipped.";
  return "This record is cut off or is not valid JSON. It was skipped.";
}
