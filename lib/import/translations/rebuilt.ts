import { asArray, asString, type Json, type JsonObject } from "@/lib/base/json";
import { ABSENT, parseJson } from "@/lib/json/node";
import type { JsonContext } from "@/lib/json/scanner";
import type { Caveat, LoggedRequest } from "@/lib/log/log";
import { CUT_AFTER, NOT_LOGGED } from "@/lib/log/masks";
import type { HttpCall, RawResponse } from "../call";

/** The pieces that all translations share, for rebuilding a Messages API call from a tracer's own form of it. */

/** For `system` and `tools`, null means "not logged", and an empty list means "not sent". */
export interface RebuiltPrompt {
  system: Json[] | null;
  tools: Json[] | null;
  messages: JsonObject[];
}

export interface RebuiltCall extends RebuiltPrompt {
  model: string | null;
  settings?: JsonObject;
  /** `false` entries are ignored, so that a caller can write `cut && "length_limit"`. */
  caveats: (Caveat | false)[];
  response: RawResponse | null;
}

export const makeTextBlock = (text: Json | undefined): JsonObject => ({ type: "text", text });
export const makeUnsignedThinking = (text: Json | undefined): JsonObject => ({
  type: "thinking",
  thinking: asString(text) ?? "",
  signature: NOT_LOGGED,
});

/** The placeholder for the messages that a length limit removed from the end of a history. */
export const CUT_MESSAGES: JsonObject = { role: "user", content: CUT_AFTER };

/** Returns a tool's input as a value. Some tracers log it as JSON text. */
export function parseToolInput(input: Json | undefined): Json {
  if (typeof input !== "string") return input ?? {};
  try {
    return JSON.parse(input || "{}");
  } catch {
    return input;
  }
}

/** Merges consecutive messages of the same role, as frameworks do before sending. System messages stay separate. */
export function mergeConsecutiveMessages(messages: JsonObject[]): JsonObject[] {
  const joined: JsonObject[] = [];
  for (const message of messages) {
    const last = joined.at(-1);
    if (last && last.role === message.role && message.role !== "system")
      for (const block of asArray(message.content)) asArray(last.content).push(block);
    else joined.push({ ...message, content: [...asArray(message.content)] });
  }
  return joined;
}

/** Turns the leading system messages into the system prompt. One that only sets the effort stays a message. */
export function splitSystem(messages: JsonObject[]): Pick<RebuiltPrompt, "messages"> & { system: Json[] } {
  const first = messages.findIndex(({ role }) => role !== "system");
  const opening = first < 0 ? messages : messages.slice(0, first);
  const setsEffort = opening.filter(({ content, output_config }) => output_config && asArray(content).length === 0);
  return {
    system: opening.flatMap(({ content }) => asArray(content)),
    messages: [...setsEffort, ...messages.slice(opening.length)],
  };
}

export function buildCall(rebuilt: RebuiltCall, json: JsonContext): Omit<HttpCall, "format"> {
  const { model, settings, system, tools, messages, caveats, response } = rebuilt;
  const omitIfEmpty = (part: Json[] | null): Json[] | undefined => (part?.length ? part : undefined);
  const unlogged: LoggedRequest["unlogged"] = (["system", "tools"] as const).filter((part) => rebuilt[part] === null);
  return {
    endpoint: "messages",
    body: parseJson(
      JSON.stringify({ model, ...settings, system: omitIfEmpty(system), tools: omitIfEmpty(tools), messages }),
      json,
    ),
    betas: null,
    unlogged,
    caveats: caveats.filter((caveat) => caveat !== false),
    response,
  };
}

export interface LoggedTokenCounts {
  /** All input tokens, including those read from the cache or written to it. */
  prompt: number | null;
  output: number | null;
  read?: number | null;
  written?: number | null;
  writtenForHour?: number | null;
  thinking?: number | null;
}

export function buildUsage({
  prompt,
  output,
  read,
  written,
  writtenForHour,
  thinking,
}: LoggedTokenCounts): JsonObject | undefined {
  if (prompt === null || output === null) return undefined;
  const cached = (read ?? 0) + (written ?? 0);
  return {
    // If the total is less than the cached tokens, this tracer's total does not include them.
    input_tokens: prompt < cached ? prompt : prompt - cached,
    cache_read_input_tokens: read ?? 0,
    cache_creation_input_tokens: written ?? 0,
    cache_creation: writtenForHour ? { ephemeral_1h_input_tokens: writtenForHour } : undefined,
    output_tokens: output,
    output_tokens_details: typeof thinking === "number" ? { thinking_tokens: thinking } : undefined,
  };
}

/** Builds a successful response from a reply's fields. With neither content nor usage, the response has only its status. */
export function buildReply(fields: JsonObject, json: JsonContext): RawResponse {
  const known = Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== null));
  const text = JSON.stringify({ type: "message", role: "assistant", ...known });
  return { status: 200, body: known.content || known.usage ? parseJson(text, json) : ABSENT };
}
