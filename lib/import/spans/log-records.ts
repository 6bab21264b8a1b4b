import { asArray, asObject, asString, type JsonObject } from "@/lib/base/json";
import { parseJson } from "@/lib/json/node";
import type { JsonContext } from "@/lib/json/scanner";
import type { Limits } from "@/lib/log/limits";
import { EXPLANATIONS } from "../explanations";
import { toPlainValue } from "../translations/logged-json";
import { type DecodedExport, ExportDecoder, type ExportEncoding } from "./protobuf";
import { Resource, SpanRecord } from "./span";

/**
 * Finds the OpenTelemetry log records that carry the messages of calls to Claude. Such records are never read as requests: they
 * arrive apart from their call's span, and often one message at a time. So the user is told to move the messages to the spans.
 */

const EVENT_OF_ONE_MESSAGE = /^gen_ai\.(?:(?:system|user|assistant|tool)\.message|choice)$/;
/** A body without any of these has no record of a call, and need not be decoded. */
const WORDS_OF_CALLS = ["gen_ai.", "api_request_body"];
const MODEL_KEYS = ["gen_ai.request.model", "gen_ai.response.model"];
const PROVIDER_KEYS = ["gen_ai.provider.name", "gen_ai.system"];

/** A service whose log records hold calls to Claude, and what to tell the user. */
export interface CallsInLogs {
  service: string | null;
  problem: string;
}

function explainRecord(fields: JsonObject, json: JsonContext): string | null {
  const record = new SpanRecord(fields, json);
  const event = asString(fields.eventName) || record.string("event.name") || "";
  if (event.endsWith("api_request_body")) return EXPLANATIONS.inlineOtlp;
  if (!EVENT_OF_ONE_MESSAGE.test(event) && !record.attributes.has("gen_ai.input.messages")) return null;
  const vendor = record.string(...MODEL_KEYS, ...PROVIDER_KEYS) ?? "";
  return /claude|anthropic/i.test(vendor) ? EXPLANATIONS.messagesInLogs : null;
}

/** Looks through one resource's records, and stops at the first that holds a call. */
function findCalls(resource: JsonObject, records: Iterable<JsonObject>, json: JsonContext): CallsInLogs[] {
  for (const record of records) {
    const problem = explainRecord(record, json);
    if (problem) return [{ service: new Resource(resource).get("service.name"), problem }];
  }
  return [];
}

export function findCallsInProtobufLogs(request: DecodedExport, decoder: ExportDecoder, json: JsonContext): CallsInLogs[] {
  return (request.resourceSpans ?? []).flatMap(({ resource, scopeSpans = [] }) => {
    function* decodeRecords(): Generator<JsonObject> {
      for (const { spans = [] } of scopeSpans) for (const record of spans) yield decoder.decodeLogRecord(record) ?? {};
    }
    return findCalls(asObject(resource), decodeRecords(), json);
  });
}

function findCallsInJsonLogs(request: JsonObject, json: JsonContext): CallsInLogs[] {
  return asArray(request.resourceLogs).flatMap((group) => {
    const { resource, scopeLogs } = asObject(group);
    const records = asArray(scopeLogs).flatMap((scoped) => asArray(asObject(scoped).logRecords).map(asObject));
    return findCalls(asObject(resource), records, json);
  });
}

/** Searches the decompressed body of an export request. A malformed body has no calls. Throws `LimitError` past a limit. */
export function findCallsInLogExport(body: Buffer, encoding: ExportEncoding, limits: Limits): CallsInLogs[] {
  if (!WORDS_OF_CALLS.some((word) => body.includes(word))) return [];
  const json = { limits, cache: null };
  if (encoding === "json") return findCallsInJsonLogs(asObject(toPlainValue(parseJson(body, json))), json);
  const decoder = new ExportDecoder(limits);
  return findCallsInProtobufLogs(decoder.decodeRequest(body) ?? {}, decoder, json);
}
