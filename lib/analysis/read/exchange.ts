import { asArray, asNumber, asObject, asString, isObject, type Json, type JsonObject } from "@/lib/base/json";
import { getOrCreate, sortParentsFirst, sumBy } from "@/lib/base/maps";
import type { RequestKind } from "@/lib/base/vocabulary";
import { toExcerpt } from "@/lib/base/words";
import { parseExactly } from "@/lib/json/parse-exactly";
import { wasChatShaped } from "@/lib/log/format-traits";
import { hasCaveat, type LoggedRequest, type RequestsWithContent } from "@/lib/log/log";
import { type ErrorExplanation, explainApiError } from "@/lib/model/api-error";
import type { Platform } from "@/lib/model/api-terms";
import type { ModelRules } from "@/lib/model/model-table";
import { detectPlatform, getModelRules, type ModelTable, toPlainModelId } from "@/lib/model/models";
import { readUsage, type Usage } from "@/lib/model/usage";
import { type Answerer, findAnswerer } from "./answerer";
import { type ApiReport, readRejection, readTransformations } from "./api-report";
import { ContentReader } from "./content-reader";
import { appendMessage, type History } from "./history/nodes";
import { type Message, readReply } from "./message";
import { keepNearestRecords } from "./same-calls";
import type { SystemPrompt, ToolList } from "./setup";
import { findThreadParents } from "./threads";

/** The result of the read stage: one API call, parsed. It has the prefix that the API saw, and what the API answered. */
export interface Exchange {
  logged: LoggedRequest;
  /** The log's other records of the same call, from loggers that are further from the API or record less. */
  others: Exchange[];
  /** The one of `others` that was logged on the client's side of a gateway. */
  sentByClient: Exchange | null;
  /**
   * Empty for a request that is logged as the API got it. Otherwise it names the tracer or logger whose version this is. A
   * difference between two requests counts as an edit only if they have the same form.
   */
  form: string;
  kind: RequestKind;
  params: JsonObject;
  /** The id of the model that the request asked for, without a platform's prefix or suffix. */
  requestedModel: string | null;
  /** Likewise for the model that served the request. */
  model: string | null;
  /** The rules of the model that served the request. */
  rules: ModelRules;
  /** Whether a fallback model served the request, because the first model declined. */
  fellBack: boolean;
  platform: Platform;
  /** The request's `prefix_mismatch_behavior`. Null if it is unset. */
  mismatchBehavior: "error" | "drop_block" | null;
  /** The log does not show whether `prefix_mismatch_behavior` was set. */
  behaviorUnknown: boolean;
  /**
   * A thread continuation sends only new messages, so its `system`, `tools` and `history` are rebuilt from the request that it
   * continues.
   */
  system: SystemPrompt;
  tools: ToolList;
  history: History;
  /** The `previous_message_id` of a thread continuation. */
  continuesId: string | null;
  /** The request that was answered with that message. */
  continues: Exchange | null;
  /** The request continues a thread whose start is not in the log, so its history is incomplete. */
  detached: boolean;
  /** `history` with the logged reply appended. */
  replied: History | null;
  reply: Message | null;
  messageId: string | null;
  answeredBy: Answerer;
  stopReason: string | null;
  refusalCategory: string | null;
  /** Whether the API's context editing cleared part of the prompt before the model read it. */
  contextEdited: boolean;
  /** How many tokens it cleared. Null if the response does not say. */
  clearedTokens: number | null;
  usage: Usage | null;
  /** The API's `diagnostics.cache_miss_reason`, as it came. */
  cacheMissReason: Json;
  error: ErrorExplanation | null;
  /** Whether the error is about the request itself, and not an overload, a rate limit or a wrong key. */
  refused: boolean;
  report: ApiReport;
}

/** The model that served a request after a fallback. The body's `model` can name the model that declined. */
function findFallbackModel(body: JsonObject): string | null {
  const findLastOfType = (list: Json | undefined, type: string): JsonObject =>
    asObject(asArray(list).findLast((entry) => asObject(entry).type === type));
  const iteration = findLastOfType(asObject(body.usage).iterations, "fallback_message");
  return asString(iteration.model) ?? asString(asObject(findLastOfType(body.content, "fallback").to).model);
}

function classifyRequest(logged: LoggedRequest, params: JsonObject, failed: boolean): RequestKind {
  if (failed) return "error";
  if (logged.endpoint === "count_tokens") return "count_tokens";
  if (isObject(params.compaction)) return "compaction";
  return params.max_tokens === 0 ? "warm_up" : "turn";
}

/**
 * If the logger omits the settings, the API's report of a mismatch may still show the behaviour. Undefined if nothing shows it.
 */
function findMismatchBehavior(
  logged: LoggedRequest,
  params: JsonObject,
  { blocks }: ApiReport,
): Exchange["mismatchBehavior"] | undefined {
  const behavior = asObject(asObject(params.thinking).block_binding).prefix_mismatch_behavior;
  if (behavior === "error" || behavior === "drop_block") return behavior;
  if (!hasCaveat(logged, "settings")) return null;
  const mismatch = [...blocks.values()].find(({ reason }) => reason === "prefix");
  if (!mismatch) return undefined;
  return mismatch.reported === "dropped" ? "drop_block" : null;
}

/** The closure is created outside `readExchange`, where it would keep the parsed body from being garbage collected. */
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
  const isRefusedInStream = logged.response?.status === 200 && asObject(body.error).type === "invalid_request_error";
  // An unknown model's name can be any text, and ends up in lists and indexes, so its length is capped.
  const toModelId = (spelling: string | null): string | null =>
    spelling === null ? null : toExcerpt(toPlainModelId(models, spelling), 200);
  const model = toModelId(fallback ?? (asString(body.model) || logged.model));
  const appliedEdits = asArray(asObject(body.context_management).applied_edits);
  const cleared = appliedEdits.flatMap((edit) => asNumber(asObject(edit).cleared_input_tokens) ?? []);
  return {
    logged,
    others: [],
    sentByClient: null,
    form: hasCaveat(logged, "translated") || wasChatShaped({ logged }) ? logged.format : "",
    kind: classifyRequest(logged, params, failed),
    params,
    requestedModel: toModelId(logged.model),
    model,
    rules: getModelRules(models, model),
    fellBack: fallback !== null,
    platform: detectPlatform(logged.url, logged.model),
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
    clearedTokens: cleared.length > 0 ? sumBy(cleared, (tokens) => tokens) : null,
    usage: failed ? null : readUsage(body, params, logged.endpoint === "batch", models),
    cacheMissReason: asObject(body.diagnostics).cache_miss_reason ?? null,
    error,
    refused: error !== null && (error.kind !== "other" || logged.response?.status === 400 || isRefusedInStream),
    report,
  };
}

type ExchangeCache = WeakMap<object, { models: ModelTable; key: string; exchange: Exchange }>;

/**
 * Exchanges as they were read, before any stage changed them. The key is the response object, which copies of a request share.
 */
const exchangeCaches = new WeakMap<ContentReader, ExchangeCache>();

/** Memoized, so that a log that grows has each response parsed once. Returns a copy, because later stages write to it. */
function getExchange(logged: LoggedRequest, log: RequestsWithContent, reader: ContentReader, models: ModelTable): Exchange {
  const cache = getOrCreate(exchangeCaches, reader, (): ExchangeCache => new WeakMap());
  const cacheKey = logged.response ?? logged;
  let entry = cache.get(cacheKey);
  if (entry?.models !== models || entry.key !== logged.key) {
    entry = { models, key: logged.key, exchange: readExchange(logged, log, reader, models) };
    cache.set(cacheKey, entry);
  }
  return { ...entry.exchange, logged };
}

/** Rebuilds a continuation as its parent's request, the parent's reply and the new messages. */
function continueThread(exchange: Exchange, parent: Exchange, from: History, reader: ContentReader): void {
  exchange.continues = parent;
  exchange.detached = parent.detached;
  exchange.system = parent.system;
  exchange.tools = parent.tools;
  exchange.history = reader.extend(from, exchange.logged.messages);
}

/** The read stage. Returns one exchange for each API call, however many records of it the log has. */
export function readExchanges(log: RequestsWithContent, models: ModelTable, plain = false): Exchange[] {
  const reader = ContentReader.getFor(log.content, plain);
  const exchanges = keepNearestRecords(log.requests.map((logged) => getExchange(logged, log, reader, models)));
  const parents = findThreadParents(exchanges);
  const getParent = (exchange: Exchange): Exchange | undefined => parents.get(exchange);

  for (const exchange of sortParentsFirst(exchanges, getParent)) {
    const parent = getParent(exchange);
    if (parent?.replied) continueThread(exchange, parent, parent.replied, reader);
    if (exchange.reply) exchange.replied = appendMessage(exchange.history, exchange.reply);
    if (exchange.error) exchange.report = readRejection(exchange.error, exchange.history);
  }
  return exchanges;
}
