import type { Json, JsonObject } from "@/lib/base/json";
import { type JsonNode, parseJson } from "@/lib/json/node";
import type { JsonContext } from "@/lib/json/scanner";
import type { RawResponse } from "../call";
import type { LoggedTokenCounts } from "./rebuilt";

/**
 * Tracers of OpenAI's client log a chat completion in pieces. These functions put it together again, in OpenAI's own shape, so that
 * `readHttpCall` can translate it like any other.
 */

export const hasChatMessages = (messages: JsonNode): boolean => messages.first().has("role");

export function buildChatUsage({ prompt, output, read, written }: LoggedTokenCounts): JsonObject {
  const details = { cached_tokens: read, cache_creation_tokens: written };
  return { prompt_tokens: prompt, completion_tokens: output, prompt_tokens_details: details };
}

/** Without a `message`, the reply has only its usage. */
export function buildChatReply(message: Json | undefined, usage: JsonObject, json: JsonContext): RawResponse {
  return { status: 200, body: parseJson(JSON.stringify({ choices: [{ message }], usage }), json) };
}
