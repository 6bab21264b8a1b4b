import { asArray, asNumber, asObject, asString, isObject, type Json, type JsonObject } from "@/lib/base/json";
import type { JsonContext } from "@/lib/json/scanner";
import { findTagFault } from "@/lib/log/tags";
import { rebuildErrorResponse } from "../api/failure";
import { parseTime } from "../api/times";
import type { RawResponse } from "../call";
import { type LoggedJson, parseLoggedJson } from "../translations/logged-json";

const SESSION_KEYS = [
  "session.id",
  "gen_ai.conversation.id",
  "langfuse.session.id",
  "ai.telemetry.metadata.sessionId",
  "ai.settings.context.sessionId",
  "langfuse.observation.metadata.thread_id",
];
const PYTHON_SCOPE = /^(?:(?:openinference|opentelemetry)\.instrumentation\.|(?:logfire|strands)\.|pydantic-ai$|litellm$)/;
const ENVIRONMENT_KEYS = ["deployment.environment.name", "deployment.environment", "langfuse.environment"];

/** OTLP's JSON can write a number as a string. */
const readNumber = (value: Json | undefined): number | null => asNumber(asString(value) ? Number(value) : value);

/** Converts OTLP's `AnyValue`, such as `{stringValue: "x"}`, to a plain value. */
function readAnyValue(any: Json | undefined): Json {
  const { stringValue, boolValue, intValue, doubleValue, arrayValue, kvlistValue } = asObject(any);
  if (arrayValue) return asArray(asObject(arrayValue).values).map(readAnyValue);
  if (kvlistValue) return Object.fromEntries(readAttributes(asObject(kvlistValue).values));
  return stringValue ?? boolValue ?? readNumber(intValue ?? doubleValue);
}

function readAttributes(list: Json | undefined): Map<string, Json> {
  return new Map(asArray(list).map((pair) => [asString(asObject(pair).key) ?? "", readAnyValue(asObject(pair).value)]));
}

/** An OTLP resource, which describes the process that sent the spans. */
export class Resource {
  private readonly attributes: Map<string, Json>;

  constructor(resource: JsonObject) {
    this.attributes = readAttributes(resource.attributes);
  }

  get(key: string): string | null {
    return asString(this.attributes.get(key))?.trim() || null;
  }
}

/** What a span and its events have in common: a name, and attributes as plain values. */
export class SpanRecord {
  readonly attributes: ReadonlyMap<string, Json>;

  constructor(
    protected readonly fields: JsonObject,
    readonly context: JsonContext,
  ) {
    this.attributes = readAttributes(fields.attributes);
  }

  get name(): string {
    return asString(this.fields.name) ?? "";
  }

  /** The value of the first of these attributes that is a string. */
  string(...keys: string[]): string | null {
    return keys.map((key) => asString(this.attributes.get(key))).find((text) => text !== null) ?? null;
  }

  number(...keys: string[]): number | null {
    return keys.map((key) => readNumber(this.attributes.get(key))).find((amount) => amount !== null) ?? null;
  }

  /** Reads an attribute that holds JSON, either as text or as a structured value. */
  json(key: string): LoggedJson {
    const value = this.attributes.get(key);
    return parseLoggedJson(Array.isArray(value) || isObject(value) ? JSON.stringify(value) : asString(value), this.context);
  }
}

/** One OTLP span. */
export class TraceSpan extends SpanRecord {
  constructor(
    fields: JsonObject,
    /** The name of the instrumentation library that wrote the span. */
    readonly scope: string,
    readonly resource: Resource,
    context: JsonContext,
  ) {
    super(fields, context);
  }

  /** The span's events, oldest first. */
  listEvents(): SpanRecord[] {
    return asArray(this.fields.events).map((event) => new SpanRecord(asObject(event), this.context));
  }

  /** A program that makes its own `Resource` does not state its language, but a scope that is named after a module shows it too. */
  get isFromPython(): boolean {
    const language = this.resource.get("telemetry.sdk.language");
    return language === null ? PYTHON_SCOPE.test(this.scope) : language === "python";
  }

  get startedAt(): number | null {
    return parseTime(this.fields.startTimeUnixNano) || null;
  }

  /** The limit on the number of attributes removed some. JavaScript's SDK drops the last ones to be set, and Python's the first. */
  get hasLostAttributes(): boolean {
    return (readNumber(this.fields.droppedAttributesCount) ?? 0) > 0;
  }

  /** The limit on the number of events removed the oldest ones. */
  get hasLostEvents(): boolean {
    return (readNumber(this.fields.droppedEventsCount) ?? 0) > 0;
  }

  get session(): string | null {
    return this.string(...SESSION_KEYS);
  }

  /** The tags for the span's session: its service name, unless that is OpenTelemetry's default, and its environment. */
  get tags(): string[] {
    const service = this.resource.get("service.name");
    const environment = ENVIRONMENT_KEYS.map((key) => this.resource.get(key) ?? this.string(key)).find(Boolean);
    const named = [service?.startsWith("unknown_service") ? null : service, environment?.trim()];
    return [...new Set(named.flatMap((tag) => (tag && findTagFault(tag) === null ? tag : [])))];
  }

  get failed(): boolean {
    const { code } = asObject(this.fields.status);
    return code === 2 || code === "STATUS_CODE_ERROR";
  }

  /** The message of the span's status, or else of its last exception. */
  get errorText(): string {
    const exceptionMessages = this.listEvents().map((event) => event.string("exception.message"));
    return asString(asObject(this.fields.status).message) || exceptionMessages.findLast(Boolean) || "";
  }

  /** Rebuilds the API's error response from a failed span. Returns null if nothing shows that the API answered. */
  readFailure(): RawResponse | null {
    return rebuildErrorResponse(this.errorText, this.number("http.response.status_code"), this.context);
  }
}
