import { asArray, asNumber, asObject, asString, isObject, type Json, type JsonObject } from "@/lib/base/json";
import { parentsFirst, remembered, sumOf } from "@/lib/base/maps";
import { excerpt } from "@/lib/base/words";
import { parseExactly } from "@/lib/json/parse-exactly";
import { hasCaveat, type LoggedRequest, type RequestsWithContent } from "@/lib/log/log";
import { type ErrorExplanation, explainApiError } from "@/lib/model/api-error";
import type { ModelRules } from "@/lib/model/model-table";
import { type ModelTable, plainModelId, platformOf, rulesOf } from "@/lib/model/models";
import { readUsage, type Usage } from "@/lib/model/usage";
import type { Platform, RequestKind } from "@/lib/model/vocabulary";
import { type Answerer, findAnswerer } from "./answerer";
import { type ApiReport, readRejection, readTransformations } from "./api-report";
import { ContentReader } from "./content-reader";
import { appendMessage, type History } from "./history";
import { type Message, readReply } from "./message";
import { keepNearestRecords } from "./same-calls";
import type { SystemPrompt, ToolList } from "./setup";
import { findThreadParents } from "./threads";

/** A request and its response, read: the prefix that the API saw, and what it answered. */
export interface Exchange {
  logged: LoggedRequest;
  /** The log's other records of the same call, which are further from the API or show less. */
  others: Exchange[];
  /** Of those, the one on the client's side of a gateway. */
  sentByClient: Exchange | null;
  /** Records of one form spell the same request alike. It is empty for a request as the API got it. */
  form: string;
  kind: RequestKind;
  params: JsonObject;
  /** The plain ids of the model asked for and of the one that served. */
  requestedModel: string | null;
  model: string | null;
  /** Of the model that served. */
  rules: ModelRules;
  fellBack: boolean;
  platform: Platform;
  mismatchBehavior: "error" | "drop_block" | null;
  /** The log does not show whether that was set. */
  behaviorUnknown: boolean;
  /** For a thread continuation these three are rebuilt from the request that it continues. */
  system: SystemPrompt;
  tools: ToolList;
  history: History;
  /** The message id that a thread continuation names, and the request that got that message. */
  continuesId: string | null;
  continues: Exchange | null;
  /** A continuation whose history is not in the log. */
  detached: boolean;
  /** The history with the logged reply. */
  replied: History | null;
  reply: Message | null;
  messageId: string | null;
  answeredBy: Answerer;
  stopReason: string | null;
  refusalCategory: string | null;
  /** The server cleared part of the context before the model read it. */
  contextEdited: boolean;
  /** How much it cleared; null where the reply does not say. */
  clearedTokens: number | null;
  usage: Usage | null;
  /** The API's `diagnostics.cache_miss_reason`, as it came. */
  cacheMissReason: Json;
  error: ErrorExplanation | null;
  /** The error is about the request itself, as against an overload, a rate limit or a wrong key. */
  refused: boolean;
  report: ApiReport;
}

/** `message_start` can name a model that then declined, so the record of a fallback comes first. */
function findFallbackModel(body: JsonObject): string | null {
  const ofType = (list: Json | undefined, type: string): JsonObject =>
    asObject(asArray(list).findLast((entry) => asObject(entry).type === type));
  const iteration = ofType(asObject(body.usage).iterations, "fallback_message");
  return asString(iteration.model) ?? asString(asObject(ofType(body.content, "fallback").to).model);
}

function classifyRequest(logged: LoggedRequest, params: JsonObject, failed: boolean): RequestKind {
  if (failed) return "error";
  if (logged.endpoint === "count_tokens") return "count_tokens";
  if (isObject(params.compaction)) return "compaction";
  return params.max_tokens === 0 ? "warm_up" : "turn";
}

/** Undefined where neither the request nor the API's report shows it. */
function findMismatchBehavior(
  logged: LoggedRequest,
  params: JsonObject,
  { blocks }: ApiReport,
): Exchange["mismatchBehavior"] | undefined {
  const behavior = asObject(asObject(params.thinking).block_binding).prefix_mismatch_behavior;
  if (behavior === "error" || behavior === "drop_block") return behavior;
  if (!hasCaveat(logged, "settings")) return null;
  const mismatch = [...blocks.values()].find(({ reason }) => reason === "prefix");
  return mismatch && (mismatch.reported === "dropped" ? "drop_block" : null);
}

/** Made outside `readExchange`, so that the function does not keep the parsed body alive. */
function createBodyReader({ response }: LoggedRequest, { content }: RequestsWithContent): () => string {
  return () => (response?.body ? content.text(response.body) : "null");
}

function readExchange(logged: LoggedRequest, log: RequestsWithContent, reader: ContentReader, models: ModelTable): Exchange {
  const params = reader.getParams(logged.params);
  const bodyText = createBodyReader(logged, log);
  const body = asObject(parseExactly(bodyText()));
  const failed = (logged.response?.status ?? 0) >= 400 || body.type === "error";
  const report = readTransformations(body);
  const behavior = findMismatchBehavior(logged, params, report);
  const thread = asObject(params.thread);
  const fallback = findFallbackModel(body);
  const reply = !failed && Array.isArray(body.content) ? readReply(bodyText, body) : null;
  const error = failed ? explainApiError(logged.response?.body ? bodyText() : "") : null;
  const invalid = logged.response?.status === 200 && asObject(body.error).type === "invalid_request_error";
  // A name that is no model's can be any text, and goes on to lists and indexes.
  const plain = (spelling: string | null): string | null =>
    spelling === null ? null : excerpt(plainModelId(models, spelling), 200);
  const model = plain(fallback ?? (asString(body.model) || logged.model));
  const appliedEdits = asArray(asObject(body.context_management).applied_edits);
  const cleared = appliedEdits.flatMap((edit) => asNumber(asObject(edit).cleared_input_tokens) ?? []);
  return {
    logged,
    others: [],
    sentByClient: null,
    form: hasCaveat(logged, "translated") ? logged.format : "",
    kind: classifyRequest(logged, params, failed),
    params,
    requestedModel: plain(logged.model),
    model,
    rules: rulesOf(models, model),
    fellBack: fallback !== null,
    platform: platformOf(logged.url, logged.model),
    mismatchBehavior: behavior ?? null,
    behaviorUnknown: behavior === undefined,
    system: reader.getSystem(logged.system),
    tools: reader.getTools(logged.tools),
    history: reader.getHistory(logged.messages, logged.sessionHint),
    continuesId: thread.type === "continue" ? (asString(thread.previous_message_id) ?? "") : null,
    continues: null,
    detached: thread.type === "continue",
    replied: null,
    reply,
    messageId: reply && asString(body.id),
    answeredBy: findAnswerer(logged, body),
    stopReason: asString(body.stop_reason),
    refusalCategory: asString(asObject(body.stop_details).category),
    contextEdited: appliedEdits.length > 0,
    clearedTokens: cleared.length > 0 ? sumOf(cleared, (tokens) => tokens) : null,
    usage: failed ? null : readUsage(body, params, logged.endpoint === "batch", models),
    cacheMissReason: asObject(body.diagnostics).cache_miss_reason ?? null,
    error,
    refused: error !== null && (error.kind !== "other" || logged.response?.status === 400 || invalid),
    report,
  };
}

type ExchangeCache = WeakMap<object, { models: ModelTable; key: string; exchange: Exchange }>;

/** As read, before any stage has written to it. A request keeps its response when it is copied. */
const exchangeCaches = new WeakMap<ContentReader, ExchangeCache>();

/** A log that grows has each response read once. */
function getExchange(logged: LoggedRequest, log: RequestsWithContent, reader: ContentReader, models: ModelTable): Exchange {
  const known = remembered(exchangeCaches, reader, (): ExchangeCache => new WeakMap());
  let read = known.get(logged.response ?? logged);
  if (read?.models !== models || read.key !== logged.key) {
    read = { models, key: logged.key, exchange: readExchange(logged, log, reader, models) };
    known.set(logged.response ?? logged, read);
  }
  return { ...read.exchange, logged };
}

/** Rebuilds a continuation as its parent's request, the parent's reply and the new messages. */
function continueThread(exchange: Exchange, parent: Exchange, from: History, reader: ContentReader): void {
  exchange.continues = parent;
  exchange.detached = parent.detached;
  exchange.system = parent.system;
  exchange.tools = parent.tools;
  exchange.history = reader.extend(from, exchange.logged.messages);
}

/** One for each call, however many records the log has of it. */
export function readExchanges(log: RequestsWithContent, models: ModelTable, plain = false): Exchange[] {
  const reader = ContentReader.getFor(log.content, plain);
  const exchanges = keepNearestRecords(log.requests.map((logged) => getExchange(logged, log, reader, models)));
  const parents = findThreadParents(exchanges);
  const parentOf = (exchange: Exchange): Exchange | undefined => parents.get(exchange);

  for (const exchange of parentsFirst(exchanges, parentOf)) {
    const parent = parentOf(exchange);
    if (parent?.replied) continueThread(exchange, parent, parent.replied, reader);
    if (exchange.reply) exchange.replied = appendMessage(exchange.history, exchange.reply);
    if (exchange.error) exchange.report = readRejection(exchange.error, exchange.history);
  }
  return exchanges;
}
