import protobuf from "protobufjs";
import type { TestSpan } from "./traces";

/** A protobuf field that holds bytes, text or other fields. */
export function field(number: number, ...parts: (Uint8Array | string)[]) {
  const bytes = Buffer.concat(parts.map((part) => Buffer.from(part)));
  return Buffer.from(
    protobuf.Writer.create()
      .uint32((number << 3) | 2)
      .bytes(bytes)
      .finish(),
  );
}
export const encoded = ({ attributes }: TestSpan) =>
  Buffer.concat(
    Object.entries(attributes).flatMap(([key, value]) =>
      value === undefined ? [] : field(9, field(1, key), field(2, field(1, String(value)))),
    ),
  );
export const batchOf = (...spans: Uint8Array[]) => field(1, field(2, ...spans.map((span) => field(2, span))));

const { root } = protobuf.parse(`
  syntax = "proto3";
  message Traces { repeated ResourceSpans resource_spans = 1; }
  message ResourceSpans { Resource resource = 1; repeated ScopeSpans scope_spans = 2; }
  message ScopeSpans { Scope scope = 1; repeated Span spans = 2; }
  message Span {
    bytes trace_id = 1; bytes span_id = 2; bytes parent_span_id = 4; string name = 5; fixed64 start_time_unix_nano = 7;
    fixed64 end_time_unix_nano = 8;
    repeated Pair attributes = 9; uint32 dropped_attributes_count = 10; repeated Event events = 11; Status status = 15;
  }
  message Event { string name = 2; repeated Pair attributes = 3; }
  message Status { string message = 2; int32 code = 3; }
  message Logs { repeated ResourceLogs resource_logs = 1; }
  message ResourceLogs { Resource resource = 1; repeated ScopeLogs scope_logs = 2; }
  message ScopeLogs { repeated LogRecord log_records = 2; }
  message LogRecord { fixed64 time_unix_nano = 1; Value body = 5; repeated Pair attributes = 6; string event_name = 12; }
  message Resource { repeated Pair attributes = 1; }
  message Scope { string name = 1; }
  message Pair { string key = 1; Value value = 2; }
  message Value { oneof value { string string_value = 1; bool bool_value = 2; int64 int_value = 3; List array_value = 5; } }
  message List { repeated Value values = 1; }
`);

/** The protobuf body of an export of spans or log records that is given in OTLP's JSON encoding. */
export function toProtobuf(request: object) {
  const type = root.lookupType("resourceLogs" in request ? "Logs" : "Traces");
  return Buffer.from(type.encode(type.fromObject(request)).finish());
}

/** As the collector's file exporter writes a body. */
export function withLength(body: Buffer) {
  const length = Buffer.alloc(4);
  length.writeUInt32BE(body.length);
  return Buffer.concat([length, body]);
}

const toPairs = (attributes: object) => Object.entries(attributes).map(([key, stringValue]) => ({ key, value: { stringValue } }));

export function otlpLogs(eventName: string, attributes: object, service = "checkout") {
  const record = { timeUnixNano: "1", eventName, body: { stringValue: "a private message" }, attributes: toPairs(attributes) };
  return {
    resourceLogs: [{ resource: { attributes: toPairs({ "service.name": service }) }, scopeLogs: [{ logRecords: [record] }] }],
  };
}

/** A sum named `http.requests`. */
export const METRICS_BODY = batchOf(Buffer.concat([field(1, "http.requests"), field(7, field(1))]));
