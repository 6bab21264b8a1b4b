import { asArray, asString, type Json, type JsonObject } from "@/lib/base/json";
import { ABSENT, parseJson } from "@/lib/json/node";
import type { JsonContext } from "@/lib/json/scanner";
import type { Caveat, LoggedRequest } from "@/lib/log/log";
import { CUT_AFTER, NOT_LOGGED } from "@/lib/log/masks";
import type { HttpCall, RawResponse } from "../call";

/** What all translations share: a call in the Messages API's shape, put together from a tracer's own form of it. */

/** A part that is null is not logged. One that is empty was not sent. */
export interface RebuiltPrompt {
  system: Json[] | null;
  tools: Json[] | null;
  messages: JsonObject[];
}

export interface Rebuilt extends RebuiltPrompt {
  model: string | null;
  settings?: JsonObject;
  caveats: (Caveat | false)[];
  response: RawResponse | null;
}

export const textBlock = (text: Json | undefined): JsonObject => ({ type: "text", text });
export const unsignedThinking = (text: Json | undefined): JsonObject => ({
  type: "thinking",
  thinking: asString(text) ?? "",
  signature: NOT_LOGGED,
});

/** Stands for the messages after the last that a cut text holds whole. */
export const CUT_MESSAGES: JsonObject = { role: "user", content: CUT_AFTER };

/** A tool's input, which some writers hold as JSON text. */
export function toolInput(input: Json | undefined): Json {
  if (typeof input !== "string") return input ?? {};
  try {
    return JSON.parse(input || "{}");
  } catch {
    return input;
  }
}

/** Frameworks send a run of messages from the same side as one. */
export function joinRuns(messages: JsonObject[]): JsonObject[] {
  const joined: JsonObject[] = [];
  for (const message of messages) {
    const last = joined.at(-1);
    if (last && last.role === message.role && message.role !== "system")
      for (const block of asArray(message.content)) asArray(last.content).push(block);
    else joined.push({ ...message, content: [...asArray(message.content)] });
  }
  return joined;
}

/** Frameworks keep the system prompt among the messages. */
export function splitSystem(messages: JsonObject[]): Pick<RebuiltPrompt, "messages"> & { system: Json[] } {
  const first = messages.findIndex(({ role }) => role !== "system");
  const opening = first < 0 ? messages : messages.slice(0, first);
  const setsEffort = opening.filter(({ content, output_config }) => output_config && asArray(content).length === 0);
  return {
    system: opening.flatMap(({ content }) => asArray(content)),
    messages: [...setsEffort, ...messages.slice(opening.length)],
  };
}

export function rebuiltCall(rebuilt: Rebuilt, json: JsonContext): Omit<HttpCall, "format"> {
  const { model, settings, system, tools, messages, caveats, response } = rebuilt;
  const sent = (part: Json[] | null): Json[] | undefined => (part?.length ? part : undefined);
  const unlogged: LoggedRequest["unlogged"] = (["system", "tools"] as const).filter((part) => rebuilt[part] === null);
  return {
    endpoint: "messages",
    body: parseJson(JSON.stringify({ model, ...settings, system: sent(system), tools: sent(tools), messages }), json),
    betas: null,
    unlogged,
    caveats: caveats.filter((caveat) => caveat !== false),
    response,
  };
}

export interface Counts {
  /** With the tokens that were read from the cache or written to it. */
  prompt: number | null;
  output: number | null;
  read?: number | null;
  written?: number | null;
  writtenForHour?: number | null;
  thinking?: number | null;
}

export function usageOf({ prompt, output, read, written, writtenForHour, thinking }: Counts): JsonObject | undefined {
  if (prompt === null || output === null) return undefined;
  const cached = (read ?? 0) + (written ?? 0);
  return {
    // A total that is less than its parts does not include them.
    input_tokens: prompt < cached ? prompt : prompt - cached,
    cache_read_input_tokens: read ?? 0,
    cache_creation_input_tokens: written ?? 0,
    cache_creation: writtenForHour ? { ephemeral_1h_input_tokens: writtenForHour } : undefined,
    output_tokens: output,
    output_tokens_details: typeof thinking === "number" ? { thinking_tokens: thinking } : undefined,
  };
}

/** A reply of these fields. With neither content nor usage, all that is known is that the call succeeded. */
export function replyOf(fields: JsonObject, json: JsonContext): RawResponse {
  const known = Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== null));
  const text = JSON.stringify({ type: "message", role: "assistant", ...known });
  return { status: 200, body: known.content || known.usage ? parseJson(text, json) : ABSENT };
}
