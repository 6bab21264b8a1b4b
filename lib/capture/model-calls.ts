import { asString, isObject, type Json } from "@/lib/base/json";
import { cleanUrl } from "@/lib/credentials/request-head";
import { mayBeClaude, parseRoute } from "@/lib/model/api-route";
import { isOtherVendorHost } from "@/lib/model/other-vendors";

/** Tells calls to a model from other traffic, for the wrapper and for `record`. `call-sorter.ts` then decides whose model it is. */

/** The API that a POST's URL points to. Only `messages` and `other_vendor` also say whose model answers. */
export type CallRoute = "messages" | "other_vendor" | "chat" | "responses" | "completions" | "batch" | "unknown";

const LOG_UPSTREAM = "or log the gateway's own calls to Claude";

/** What the user is told when a call to Claude takes a route that cannot be logged. */
export const UNREADABLE_ROUTES: Partial<Record<CallRoute, string>> = {
  responses: `Calls to Claude through OpenAI's Responses API cannot be logged. Use the Messages API or /chat/completions, ${LOG_UPSTREAM}.`,
  completions: `Calls to Claude through a legacy completions API cannot be logged. Use the Messages API or /chat/completions, ${LOG_UPSTREAM}.`,
  batch:
    "Message Batches are not logged. Save each batch's requests and results as JSON Lines, and import the two files together.",
  unknown: `Calls that name Claude go to a path of no known API, and cannot be logged. Use a path that ends in /v1/messages or /chat/completions, ${LOG_UPSTREAM}.`,
};

/** Where the APIs take their prompt. Telemetry can name a model too, but has none of these. */
export const PROMPT_MEMBERS = ["messages", "prompt", "input", "contents", "modelInput"];
/** A body with a prompt and one of these is a logger's record of a call. */
const RESULT_MEMBERS = ["response", "output", "choices", "usage"];
const MODEL_MEMBER = /"model(?:Id)?":\s*"([^"\\]{1,200})"/;
const MODEL_IN_PATH = /\/(?:models?|deployments|serving-endpoints)\/([^/]{1,200})/;
/** A gateway's token counters, such as `/utils/token_counter` and `/responses/input_tokens`, add no turn to a conversation. */
const TOKEN_COUNTER = /token[^/]*\/?$/i;

/** Returns `gateway.example:4000`, or "" for a relative URL. */
export const findHost = (url: string): string => /^[a-z][\w+.-]*:\/\/([^/]*)/i.exec(cleanUrl(url))?.[1] ?? "";

export const isAtOtherVendor = (url: string): boolean => isOtherVendorHost(findHost(url).replace(/:\d+$/, ""));

function classifyOpenAiPath(path: string): CallRoute {
  if (path.endsWith("/chat/completions")) return "chat";
  if (path.endsWith("/responses")) return "responses";
  return /\/(?:completions|v1\/complete)$/.test(path) ? "completions" : "unknown";
}

export function classifyRoute(url: string, hasAnthropicVersion: boolean): CallRoute {
  const { kind, model } = parseRoute(url);
  if (kind === "messages" || kind === "count_tokens") return model === null || mayBeClaude(model) ? "messages" : "other_vendor";
  if (kind === "batch") return "batch";
  const path = cleanUrl(url).replace(/\/$/, "");
  // A gateway may use any path, such as `/llm/messages`. A chat app may too, so the `anthropic-version` header decides.
  if (path.endsWith("/messages") && hasAnthropicVersion) return "messages";
  const route = classifyOpenAiPath(path);
  return route !== "unknown" && isAtOtherVendor(url) ? "other_vendor" : route;
}

/** Returns the first model that a text names. The text may be a stream of events, or JSON that is cut off. */
export const findModelName = (text: string): string | null => MODEL_MEMBER.exec(text)?.[1] ?? null;

/** A quick test. If it returns false, a POST to a route other than `messages` and `chat` is no call to a model. */
export const mayNameModel = (url: string, bodyText: string): boolean =>
  MODEL_MEMBER.test(bodyText) || MODEL_IN_PATH.test(cleanUrl(url));

/** For text that is not JSON: whether it is one request that was cut or spoilt, and not a form or JSON Lines. */
const isDamagedRequest = (text: string): boolean => text.startsWith("{") && text.includes('"messages":') && !text.includes("\n{");

function parseOrNull(text: string): Json {
  try {
    return JSON.parse(text);
  } catch {
    return null;
  }
}

/**
 * Returns the model that a POST asks for, "" if it calls a model and does not show which, or null if it is other traffic. `bodyText`
 * is "" for a body that could not be read.
 */
export function readRequestedModel(url: string, route: CallRoute, bodyText: string): string | null {
  const body = route !== "batch" && (route === "chat" || mayNameModel(url, bodyText)) ? parseOrNull(bodyText) : null;
  const path = cleanUrl(url);
  const modelInPath = MODEL_IN_PATH.exec(path)?.[1];
  if (!isObject(body)) {
    if (route === "unknown" && !isDamagedRequest(bodyText)) return null;
    return findModelName(bodyText) ?? modelInPath ?? (route === "chat" ? "" : null);
  }
  const model = asString(body.model) ?? asString(body.modelId) ?? modelInPath;
  if (route === "chat") return model ?? "";
  if (route !== "unknown") return model ?? null;
  const hasAny = (members: string[]): boolean => members.some((member) => member in body);
  return hasAny(PROMPT_MEMBERS) && !hasAny(RESULT_MEMBERS) && !TOKEN_COUNTER.test(path) ? (model ?? null) : null;
}
