import { asArray, asNumber, asObject, asString, isObject, type Json, type JsonObject } from "@/lib/base/json";
import type { JsonNode } from "@/lib/json/node";
import type { JsonContext } from "@/lib/json/scanner";
import { mayBeClaude } from "@/lib/model/api-route";
import { failureOf } from "../api/failure";
import { readTime } from "../api/times";
import type { HttpCall, RawResponse } from "../call";
import { blocksOfParts, promptOf, providerFields, reportsOf, toolOf } from "../translations/ai-sdk";
import { plainValue } from "../translations/logged-json";
import { type RebuiltPrompt, rebuiltCall, replyOf, usageOf } from "../translations/rebuilt";
import type { Format } from "./format";
import { readHttpCall } from "./http-call";

const fieldOf = (step: JsonNode, key: string): JsonObject => asObject(plainValue(step.get(key).unquoted()));

function promptIn(step: JsonNode): RebuiltPrompt {
  const { prompt, tools } = fieldOf(step, "input");
  return { ...promptOf(prompt ?? null), tools: asArray(tools).map(asObject).map(toolOf) };
}

function snakeCase(value: Json | undefined): Json | undefined {
  if (!isObject(value)) return value;
  const renamed = (key: string): string => key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [renamed(key), snakeCase(member)]));
}

/** Telemetry lists the results of the client's own tools with the reply. */
function rebuiltReply(step: JsonNode, json: JsonContext): RawResponse {
  const [{ content, response, finishReason, providerMetadata }, counts] = [fieldOf(step, "output"), fieldOf(step, "usage")];
  const parts = asArray(content).filter((part) => !/^tool-(?:result|error)$/.test(asString(asObject(part).type) ?? ""));
  const { cacheReadTokens, cacheWriteTokens } = asObject(counts.inputTokenDetails);
  const usage = usageOf({
    prompt: asNumber(counts.inputTokens),
    output: asNumber(counts.outputTokens),
    read: asNumber(cacheReadTokens),
    written: asNumber(cacheWriteTokens),
  });
  const { id, modelId } = asObject(response);
  const fields = { id, model: modelId, stop_reason: asObject(finishReason).raw, ...reportsOf(providerMetadata) };
  return replyOf({ ...fields, content: content ? blocksOfParts(parts, "assistant") : null, usage: counts.raw ?? usage }, json);
}

function rawReply(step: JsonNode): RawResponse | null {
  const [events, whole] = [step.get("raw_chunks").unquoted(), step.get("raw_response").unquoted()];
  const body = events.first().exists ? events : whole.isObject ? whole : null;
  return body && { status: 200, body };
}

const PLAIN_TYPES: unknown[] = ["text", "thinking", "redacted_thinking", "tool_use", "tool_result"];
const isPlain = ({ content }: JsonObject): boolean =>
  asArray(content).every((block) => PLAIN_TYPES.includes(asObject(block).type) && !Array.isArray(asObject(block).content));

/**
 * A step that failed has no raw request. So each piece of it that an earlier step sent is taken as that one sent it, and our
 * own translation stands only for what is new.
 */
class SentForms {
  private readonly sent = new Map<string, Json>();

  get isEmpty(): boolean {
    return this.sent.size === 0;
  }

  learn({ system, tools, messages }: RebuiltPrompt, raw: JsonObject): void {
    const pairUp = (ours: Json[] | null, theirs: Json[]): void => {
      if (ours?.length === theirs.length)
        for (const [at, piece] of theirs.entries()) this.sent.set(JSON.stringify(ours[at]), piece);
    };
    pairUp(system, asArray(raw.system));
    pairUp(messages, asArray(raw.messages));
    this.sent.set(JSON.stringify(tools), asArray(raw.tools));
    pairUp(tools, asArray(raw.tools));
  }

  /** Null where a new message has a part that only the provider can translate. */
  recall({ system, tools, messages }: RebuiltPrompt): RebuiltPrompt | null {
    const recalled = (piece: Json): Json => this.sent.get(JSON.stringify(piece)) ?? piece;
    const asSent = messages.map((message) => asObject(recalled(message)));
    if (asSent.some((message, index) => message === messages[index] && !isPlain(message))) return null;
    const list = recalled(tools);
    return {
      system: system?.map(recalled) ?? null,
      tools: list === tools ? asArray(tools).map(recalled) : asArray(list),
      messages: asSent,
    };
  }
}

function rebuiltStep(step: JsonNode, earlier: JsonNode[], json: JsonContext): Omit<HttpCall, "format"> {
  const forms = new SentForms();
  for (const other of earlier) forms.learn(promptIn(other), fieldOf(other, "raw_request"));
  const [own, error] = [promptIn(step), step.get("error").string()];
  const asSent = forms.isEmpty ? null : forms.recall(own);
  const { thinking, effort } = providerFields(fieldOf(step, "provider_options"));
  return rebuiltCall(
    {
      ...(asSent ?? own),
      // Telemetry may log the messages without the instructions.
      ...(error === null && !own.system?.length && { system: null }),
      model: step.get("model_id").string(),
      settings: { thinking: snakeCase(thinking), output_config: effort ? { effort } : undefined },
      caveats: [!asSent && "translated"],
      response: error === null ? (rawReply(step) ?? rebuiltReply(step, json)) : failureOf(error, null, json),
    },
    json,
  );
}

/** So many of the steps before a failed one are looked at, as agents take turns in one file. */
const RECALLED = 20;

/** `.devtools/generations.json`. A step that is still running is left for a later import. */
export const aiSdkDevtools: Format = {
  id: "ai-sdk-devtools",
  name: "AI SDK devtools",
  cannotProve: [],
  recognises: ({ node }) => node.get("runs").isArray && node.get("steps").isArray,
  open: (reading) => ({
    read(found) {
      const { collector } = reading;
      const raw: JsonNode[] = [];
      for (const step of found.node.get("steps").items()) {
        const [model, body] = [step.get("model_id").string(), step.get("raw_request").unquoted()];
        const isClaude = mayBeClaude(`${model} ${step.get("provider").string()}`);
        if (!isClaude || !step.any("output", "error").exists || !step.get("input").unquoted().get("prompt").isArray) {
          collector.passOver(found, null);
          continue;
        }
        const error = step.get("error").string();
        const response =
          rawReply(step) ?? (error === null ? rebuiltReply(step, collector.json) : failureOf(error, null, collector.json));
        const call = body.isObject ? { body, model, response } : rebuiltStep(step, raw.slice(-RECALLED), collector.json);
        readHttpCall(found, { ...call, format: aiSdkDevtools.id, startedAt: readTime(step.get("started_at")) }, reading);
        if (body.has("max_tokens")) raw.push(step);
      }
    },
  }),
};
