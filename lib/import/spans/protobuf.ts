import protobuf, { type Type } from "protobufjs";
import type { Json, JsonObject } from "@/lib/base/json";
import { LimitError, type Limits } from "@/lib/log/limits";

/**
 * The subset of OTLP that is read or written here, with the field numbers of opentelemetry-proto. Spans are declared as `bytes`
 * and decoded one at a time, so that a malformed span does not lose its whole batch.
 */
const { root } = protobuf.parse(`
  syntax = "proto3";
  message ExportRequest { repeated ResourceSpans resource_spans = 1; }
  message ResourceSpans { Resource resource = 1; repeated ScopeSpans scope_spans = 2; }
  message Resource { repeated KeyValue attributes = 1; }
  message ScopeSpans { Scope scope = 1; repeated bytes spans = 2; }
  message Scope { string name = 1; }
  message Span {
    string name = 5;
    fixed64 start_time_unix_nano = 7;
    repeated KeyValue attributes = 9;
    uint32 dropped_attributes_count = 10;
    repeated Event events = 11;
    uint32 dropped_events_count = 12;
    SpanStatus status = 15;
  }
  message Event { string name = 2; repeated KeyValue attributes = 3; }
  message SpanStatus { string message = 2; int32 code = 3; }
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

const LENGTH_DELIMITED = 2;
/**
 * How many protobuf fields are allowed for each item of the `items` limit. A span has dozens of fields, and each becomes an
 * object.
 */
const FIELDS_PER_ITEM = 8;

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

  /** Returns null if the bytes are not a span. */
  decodeSpan(bytes: Uint8Array): Json {
    return this.decode(root.lookupType("Span"), bytes);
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

export function encodeReply(name: "ExportResponse" | "Status", fields: object): Uint8Array {
  const type = root.lookupType(name);
  return type.encode(type.fromObject(fields)).finish();
}
