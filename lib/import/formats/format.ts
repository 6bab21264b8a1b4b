import type { JsonNode } from "@/lib/json/node";
import type { DraftRequest } from "../call";
import type { Collector } from "../collector";
import type { Source, SourceLine } from "../source";
import type { BatchJoin } from "./batch-join";

/** A record, and where it stands. */
export interface LocatedRecord extends SourceLine {
  node: JsonNode;
  /** The key of the list that holds it. */
  within: string | null;
}

/** What a format may use while it reads one import. */
export interface Reading {
  collector: Collector;
  batches: BatchJoin;
}

export interface FormatReader {
  read(found: LocatedRecord): void;
  /** Called after each file. Nothing of a file that is not `sound` may reach another file's requests. */
  endFile?(source: Source, sound: boolean): void;
  /** Joins what came in separate records or files. Called once, after the last file. */
  finish?(): void;
  /** In a followed file, these drafts can no longer be changed. */
  forgetDrafts?(drafts: Set<DraftRequest>): void;
  /** Whether a later record can build on any content so far. A followed file then keeps all of it. */
  readonly needsAllContent?: boolean;
}

export interface FormatFacts {
  /** Stored with each request, so it must not change. */
  id: string;
  name: string;
  /** What no file of this format can show. */
  cannotProve: string[];
}

/** A format yields requests and problems, and judges nothing. */
export interface Format extends FormatFacts {
  recognises(found: LocatedRecord): boolean;
  open(reading: Reading): FormatReader;
}
