import protobuf, { type Type } from "protobufjs";
import type { Json, JsonObject } from "@/lib/base/json";
import { LimitError, type Limits } from "@/lib/log/limits";

/**
 * The subset of OTLP that is read or written here, with the field numbers of opentelemetry-proto. Spans are declared as `bytes`
 * and decoded one at a time, so that a malformed span does not lose its whole batch. A request of log records or of metrics has
 * the same envelope, with those in place of the spans.
 */
const { root } = protobuf.parse(`
  syntax = "proto3";
  message ExportRequest { repeated ResourceSpans resource_spans = 1; }
  message ResourceSpans { Resource resource = 1; repeated ScopeSpans scope_spans = 2; }
  message Resource { repeated KeyValue attributes = 1; }
  message ScopeSpans { Scope scope = 1; repeated bytes spans = 2; }
  message Scope { string name = 1; }
  message Span {
    bytes trace_id = 1;
    bytes span_id = 2;
    bytes parent_span_id = 4;
    string name = 5;
    fixed64 start_time_unix_nano = 7;
    fixed64 end_time_unix_nano = 8;
    repeated KeyValue attributes = 9;
    uint32 dropped_attributes_count = 10;
    repeated Event events = 11;
    uint32 dropped_events_count = 12;
    SpanStatus status = 15;
  }
  message Event { string name = 2; repeated KeyValue attributes = 3; }
  message SpanStatus { string message = 2; int32 code = 3; }
  message LogRecord { AnyValue body = 5; repeated KeyValue attributes = 6; string event_name = 12; }
  message KeyValue { string key = 1; AnyValue value = 2; }
  message AnyValue {
    oneof value {
      string string_value = 1;
      bool bool_value = 2;
      int64 int_value = 3;
      double double_value = 4;
      ArrayValue array_value = 5;
      KeyValueList kvlist_value = 6;
    }
  }
  message ArrayValue { repeated AnyValue values = 1; }
  message KeyValueList { repeated KeyValue values = 1; }

  message ExportResponse { PartialSuccess partial_success = 1; }
  message PartialSuccess { int64 rejected_spans = 1; string error_message = 2; }
  message Status { int32 code = 1; string message = 2; }
`);
root.resolveAll();

const FIXED_64 = 1;
const LENGTH_DELIMITED = 2;
const toTag = (field: number, wireType: number): number => (field << 3) | wireType;
/** A span's start and end times. No other signal has these tags. */
const SPAN_TAGS = [toTag(7, FIXED_64), toTag(8, FIXED_64)];
/** A log record's time, observed time and attributes. */
const LOG_TAGS = [toTag(1, FIXED_64), toTag(11, FIXED_64), toTag(6, LENGTH_DELIMITED)];
/** A metric begins with its name, where a span has its trace id. */
const METRIC_START = /^\n.{1,2}[a-z][\w./-]{2}/is;
const ID_FIELDS = ["traceId", "spanId", "parentSpanId"];
/**
 * How many protobuf fields are allowed for each item of the `items` limit. A span has dozens of fields, and each becomes an
 * object.
 */
const FIELDS_PER_ITEM = 8;

export type ExportEncoding = "protobuf" | "json";
export type OtlpSignal = "traces" | "logs" | "metrics";

export interface DecodedExport {
  resourceSpans?: { resource?: Json; scopeSpans?: { scope?: { name?: string }; spans?: Uint8Array[] }[] }[];
}

/** Decodes one OTLP export request. Two bytes of protobuf can become an object, so fields are counted before any is built. */
export class ExportDecoder {
  private fieldsLeft: number;

  constructor(private readonly limits: Limits) {
    this.fieldsLeft = limits.items * FIELDS_PER_ITEM;
  }

  /** Returns null if the bytes are not an export request. */
  decodeRequest(bytes: Uint8Array): DecodedExport | null {
    return this.decode(root.lookupType("ExportRequest"), bytes) as DecodedExport | null;
  }

  /** Returns the span as OTLP's JSON encoding has it, or null if the bytes are not a span. */
  decodeSpan(bytes: Uint8Array): JsonObject | null {
    const span = this.decode(root.lookupType("Span"), bytes);
    for (const field of ID_FIELDS) {
      const id: unknown = span?.[field];
      if (span && id instanceof Uint8Array) span[field] = Buffer.from(id).toString("hex");
    }
    return span;
  }

  /** Returns null if the bytes are not a log record. */
  decodeLogRecord(bytes: Uint8Array): JsonObject | null {
    return this.decode(root.lookupType("LogRecord"), bytes);
  }

  private decode(type: Type, bytes: Uint8Array): JsonObject | null {
    try {
      this.countFields(type, bytes, 1);
      return type.toObject(type.decode(bytes), { longs: String });
    } catch (error) {
      if (error instanceof LimitError) throw error;
      return null;
    }
  }

  private countFields(type: Type, bytes: Uint8Array, depth: number): void {
    if (depth > this.limits.depth) throw new LimitError("depth", this.limits);
    const reader = protobuf.Reader.create(bytes);
    while (reader.pos < reader.len) {
      if (--this.fieldsLeft < 0) throw new LimitError("items", this.limits);
      const tag = reader.uint32();
      const inner = type.fieldsById[tag >>> 3]?.resolvedType;
      if (inner instanceof protobuf.Type && (tag & 7) === LENGTH_DELIMITED) this.countFields(inner, reader.bytes(), depth + 1);
      else reader.skipType(tag & 7);
    }
  }
}

/** The spans of a request, still encoded, or its log records or metrics. */
export function listItems({ resourceSpans = [] }: DecodedExport): Uint8Array[] {
  return resourceSpans.flatMap(({ scopeSpans = [] }) => scopeSpans.flatMap(({ spans = [] }) => spans));
}

function detectItemSignal(item: Uint8Array): OtlpSignal {
  const reader = protobuf.Reader.create(item);
  let isLogRecord = false;
  try {
    while (reader.pos < reader.len) {
      const tag = reader.uint32();
      if (SPAN_TAGS.includes(tag)) return "traces";
      isLogRecord ||= LOG_TAGS.includes(tag);
      reader.skipType(tag & 7);
    }
  } catch {
    return "traces";
  }
  if (isLogRecord) return "logs";
  return METRIC_START.test(Buffer.from(item.subarray(0, 6)).toString("latin1")) ? "metrics" : "traces";
}

/**
 * Protobuf does not name its message, so the signal is told from the fields of the items. In any doubt the answer is "traces",
 * because a damaged span must be reported.
 */
export function detectSignal(request: DecodedExport): OtlpSignal {
  const [only = "traces", ...others] = new Set(listItems(request).map(detectItemSignal));
  return others.length === 0 ? only : "traces";
}

export function encodeReply(name: "ExportResponse" | "Status", fields: object): Uint8Array {
  const type = root.lookupType(name);
  return type.encode(type.fromObject(fields)).finish();
}
