import type { JsonNode } from "@/lib/json/node";
import type { FormatId } from "@/lib/log/format-traits";
import type { Caveat, LoggedRequest } from "@/lib/log/log";
import type { DraftRequest, HttpCall } from "../call";
import type { Collector } from "../collector";
import type { Source, SourceLine } from "../source";
import type { TraceSpan } from "../spans/span";
import type { BatchJoin } from "./batch-join";

/**
 * The interfaces that a log format implements: `Format` for JSON or YAML records, and `SpanFormat` for OpenTelemetry spans.
 * A format turns records into requests and reports what it cannot read. It never judges a request.
 *
 * To add a format, give it a row in `lib/log/format-traits.ts`, a file in this folder, a line in `registry.ts` and an example in
 * `test/support/formats.ts`.
 */

/** A record with the file and line that it came from. */
export interface LocatedRecord extends SourceLine {
  node: JsonNode;
  /** The key of the list that holds the record, such as "interactions". Null for a record that stands alone. */
  within: string | null;
}

/** The state that all formats share during one import. */
export interface Reading {
  collector: Collector;
  batches: BatchJoin;
}

/** One format's reader for one import. A reader can keep state between records and between files. */
export interface FormatReader {
  read(found: LocatedRecord): void;
  /** Called after each file. If the file failed its checksum (`isIntact` is false), discard everything kept from it. */
  endFile?(source: Source, isIntact: boolean): void;
  /** Called once, after the last file, to join requests and responses that came in separate records or files. */
  finish?(): void;
  /** Called under `upload --follow` for drafts that were uploaded and released. The reader must stop referring to them. */
  forgetDrafts?(drafts: Set<DraftRequest>): void;
  /** True if a later record can refer to any earlier content, so that `upload --follow` must keep all content in memory. */
  readonly needsAllContent?: boolean;
}

/**
 * Something that a writer is known to leave out, and how to get it back. The format's reader keeps the missing part from reading
 * as an edit, with a caveat, an `unlogged` part or a mask. This declares the advice that the resulting doubt gives.
 */
export interface Omission {
  /** The caveat or the `unlogged` part that marks the requests concerned. Without one, every request is concerned. */
  mark?: Caveat | LoggedRequest["unlogged"][number];
  /** Set where the writer's packages for Python and for other languages differ. */
  language?: "python" | "other";
  /** The doubt that the omission leads to, if that is not `content_not_logged`. */
  doubt?: "origin_not_logged";
  /** Says what the writer leaves out, and then what to do, with the writer's own setting if it has one. Never quotes the log. */
  advice: string;
}

export interface FormatFacts {
  id: FormatId;
  /** The name that people see. */
  name: string;
  /** Sentences for the user on what no log of this format can show. */
  cannotProve: string[];
  omissions?: Omission[];
}

export interface Format extends FormatFacts {
  recognises(found: LocatedRecord): boolean;
  open(reading: Reading): FormatReader;
}

/** A call to Claude whose span lacks the request. */
export interface UnreadableCall {
  /** Says why, and which of the writer's own settings brings the request back. Never quotes the span. */
  problem: string;
  /** The writer emits such spans by default, beside the complete spans that another instrumentation writes of the same calls. */
  mayBeDuplicate?: boolean;
}

/** Reads the spans of one instrumentation library. */
export interface SpanFormat extends FormatFacts {
  /** Whether the span is a single model call by this library, rather than an agent step, a tool call or a whole run. */
  recognises(span: TraceSpan): boolean;
  /** The attributes that name the model or its provider. A span is skipped if it has some, and none of them can be Claude. */
  modelKeys: string[];
  /**
   * Returns the call, or why the span lacks it. The caller adds the time, session and tags. Returns null for a span that turns out
   * to be no call to Claude.
   */
  read(span: TraceSpan): Omit<HttpCall, "format"> | UnreadableCall | null;
}
