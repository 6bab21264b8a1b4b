import type { JsonNode } from "@/lib/json/node";

/** The types that file readers share. Bytes flow from a `LogInput` through `unpack` to a `PlainFile`, and then into a `RecordSink`. */

/** A file, an upload or standard input, which may be compressed or an archive. */
export interface LogInput {
  name: string;
  bytes: AsyncIterable<Uint8Array>;
}

/** A file after all gzip and zip layers are removed. `head` is a copy of the start of `bytes`, for detecting the file's type. */
export interface PlainFile extends LogInput {
  head: Buffer;
}

export interface LogRecord {
  node: JsonNode;
  /** Null in a binary file. */
  line: number | null;
  /** The key of the list that holds the record, such as "interactions". Null for a record that stands alone. */
  within: string | null;
}

/** Receives the pieces that a file is split into. */
export interface RecordSink {
  record(record: LogRecord): void;
  /** Receives the start of a line that is not a record. */
  text(start: string): void;
  /** `remains` is the text of the broken record, which is searched for clues. Null means that the line was not a call. */
  problem(line: number | null, message: string, remains: string | null): void;
}

/** Takes a file in chunks, and passes its records to a `RecordSink`. */
export interface RecordSplitter {
  /** The chunk is copied, so the caller may reuse it. */
  write(chunk: Uint8Array): void;
  /** Passes on every record that is complete. */
  flush(): void;
  /** Frees the buffered bytes and returns true, unless a record is unfinished. Call it after `flush`. */
  releaseWindowIfIdle(): boolean;
  end(): void;
}

/** One file cannot be read to its end. The records before the fault are kept, and the import goes on with the next file. */
export class DamagedFile extends Error {}

/**
 * A file failed its checksum, so even the bytes before the fault may be wrong. A flipped bit would look like an edit, so all of
 * the file's records are discarded.
 */
export class CorruptFile extends DamagedFile {}
