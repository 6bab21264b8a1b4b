import { asArray, asNumber, asObject, asString, isObject, type Json, type JsonObject } from "@/lib/base/json";
import type { JsonContext } from "@/lib/json/scanner";
import { tagFault } from "@/lib/log/tags";
import { failureOf } from "../api/failure";
import { timeOf } from "../api/times";
import type { RawResponse } from "../call";
import { type LoggedJson, loggedJson } from "../translations/logged-json";

const SESSION_KEYS = [
  "session.id",
  "gen_ai.conversation.id",
  "langfuse.session.id",
  "ai.telemetry.metadata.sessionId",
  "ai.settings.context.sessionId",
  "langfuse.observation.metadata.thread_id",
];
const ENVIRONMENT_KEYS = ["deployment.environment.name", "deployment.environment", "langfuse.environment"];

/** OTLP's JSON may have a number as text. */
const amountOf = (value: Json | undefined): number | null => asNumber(asString(value) ? Number(value) : value);

/** OTLP's `AnyValue`. */
function plain(any: Json | undefined): Json {
  const { stringValue, boolValue, intValue, doubleValue, arrayValue, kvlistValue } = asObject(any);
  if (arrayValue) return asArray(asObject(arrayValue).values).map(plain);
  if (kvlistValue) return Object.fromEntries(attributesOf(asObject(kvlistValue).values));
  return stringValue ?? boolValue ?? amountOf(intValue ?? doubleValue);
}

function attributesOf(list: Json | undefined): Map<string, Json> {
  return new Map(asArray(list).map((pair) => [asString(asObject(pair).key) ?? "", plain(asObject(pair).value)]));
}

/** The process that sent spans. */
export class Resource {
  private readonly attributes: Map<string, Json>;

  constructor(resource: JsonObject) {
    this.attributes = attributesOf(resource.attributes);
  }

  get(key: string): string | null {
    return asString(this.attributes.get(key))?.trim() || null;
  }
}

/** One span of OTLP, with its attributes as plain values. */
export class TraceSpan {
  readonly attributes: ReadonlyMap<string, Json>;

  constructor(
    private readonly fields: JsonObject,
    /** The name of the instrumentation that wrote it. */
    readonly scope: string,
    readonly resource: Resource,
    readonly context: JsonContext,
  ) {
    this.attributes = attributesOf(fields.attributes);
  }

  get name(): string {
    return asString(this.fields.name) ?? "";
  }

  get startedAt(): number | null {
    return timeOf(this.fields.startTimeUnixNano) || null;
  }

  /** The limit on their number took some of its attributes: the last that were set. */
  get lostAttributes(): boolean {
    return (amountOf(this.fields.droppedAttributesCount) ?? 0) > 0;
  }

  get session(): string | null {
    return this.string(...SESSION_KEYS);
  }

  /** Its service, unless that has the SDK's default name, and its environment. */
  get tags(): string[] {
    const service = this.resource.get("service.name");
    const environment = ENVIRONMENT_KEYS.map((key) => this.resource.get(key) ?? this.string(key)).find(Boolean);
    const named = [service?.startsWith("unknown_service") ? null : service, environment?.trim()];
    return [...new Set(named.flatMap((tag) => (tag && tagFault(tag) === null ? tag : [])))];
  }

  get failed(): boolean {
    const { code } = asObject(this.fields.status);
    return code === 2 || code === "STATUS_CODE_ERROR";
  }

  /** The API's answer to a span that failed. Null where it shows none. */
  failure(): RawResponse | null {
    const thrown = asArray(this.fields.events).map((event) => attributesOf(asObject(event).attributes).get("exception.message"));
    const words = asString(asObject(this.fields.status).message) || asString(thrown.findLast(Boolean)) || "";
    return failureOf(words, this.number("http.response.status_code"), this.context);
  }

  /** The first of these attributes that is text. */
  string(...keys: string[]): string | null {
    return keys.map((key) => asString(this.attributes.get(key))).find((text) => text !== null) ?? null;
  }

  number(...keys: string[]): number | null {
    return keys.map((key) => amountOf(this.attributes.get(key))).find((amount) => amount !== null) ?? null;
  }

  /** An attribute that holds JSON, as text or as a structure. */
  json(key: string): LoggedJson {
    const value = this.attributes.get(key);
    return loggedJson(Array.isArray(value) || isObject(value) ? JSON.stringify(value) : asString(value), this.context);
  }
}
