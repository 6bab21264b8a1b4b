import { asArray, asNumber, asObject, asString, isObject, type Json, type JsonObject } from "@/lib/base/json";
import type { JsonNode } from "@/lib/json/node";
import type { JsonContext } from "@/lib/json/scanner";
import { mayBeClaude } from "@/lib/model/api-route";
import { rebuildErrorResponse } from "../api/failure";
import { readTime } from "../api/times";
import type { HttpCall, RawResponse } from "../call";
import { getProviderFields, readApiReports, translateAiSdkPrompt, translateParts, translateTool } from "../translations/ai-sdk";
import { toPlainValue } from "../translations/logged-json";
import { buildCall, buildReply, buildUsage, type RebuiltPrompt } from "../translations/rebuilt";
import type { Format } from "./format";
import { readHttpCall } from "./http-call";

const readStepField = (step: JsonNode, key: string): JsonObject => asObject(toPlainValue(step.get(key).unquoted()));

function readPrompt(step: JsonNode): RebuiltPrompt {
  const { prompt, tools } = readStepField(step, "input");
  return { ...translateAiSdkPrompt(prompt ?? null), tools: asArray(tools).map(asObject).map(translateTool) };
}

function toSnakeCaseKeys(value: Json | undefined): Json | undefined {
  if (!isObject(value)) return value;
  const renamed = (key: string): string => key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [renamed(key), toSnakeCaseKeys(member)]));
}

/**
 * Builds the reply of a step that has no raw response. The SDK lists the client's own tool results with the reply, so they are
 * removed.
 */
function rebuildReply(step: JsonNode, json: JsonContext): RawResponse {
  const { content, response, finishReason, providerMetadata } = readStepField(step, "output");
  const counts = readStepField(step, "usage");
  const parts = asArray(content).filter((part) => !/^tool-(?:result|error)$/.test(asString(asObject(part).type) ?? ""));
  const { cacheReadTokens, cacheWriteTokens } = asObject(counts.inputTokenDetails);
  const usage = buildUsage({
    prompt: asNumber(counts.inputTokens),
    output: asNumber(counts.outputTokens),
    read: asNumber(cacheReadTokens),
    written: asNumber(cacheWriteTokens),
  });
  const { id, modelId } = asObject(response);
  const fields = { id, model: modelId, stop_reason: asObject(finishReason).raw, ...readApiReports(providerMetadata) };
  return buildReply(
    { ...fields, content: content ? translateParts(parts, "assistant") : null, usage: counts.raw ?? usage },
    json,
  );
}

function readRawReply(step: JsonNode): RawResponse | null {
  const events = step.get("raw_chunks").unquoted();
  if (events.first().exists) return { status: 200, body: events };
  const message = step.get("raw_response").unquoted();
  return message.isObject ? { status: 200, body: message } : null;
}

const PLAIN_TYPES: unknown[] = ["text", "thinking", "redacted_thinking", "tool_use", "tool_result"];
/** Whether a message has only blocks that our translation is sure to write as the provider does. */
const hasOnlyPlainBlocks = ({ content }: JsonObject): boolean =>
  asArray(content).every((block) => PLAIN_TYPES.includes(asObject(block).type) && !Array.isArray(asObject(block).content));

/**
 * Remembers how the provider translated each message, system block and tool in earlier steps.
 *
 * A step that failed has no raw request, so its request must be rebuilt. Our translation can differ slightly from the
 * provider's, which would look like an edit. So each piece that an earlier step sent is copied from that step's raw request.
 */
class SentForms {
  /** From the JSON of our translation of a piece to the piece as it was sent. */
  private readonly sent = new Map<string, Json>();

  get isEmpty(): boolean {
    return this.sent.size === 0;
  }

  learn({ system, tools, messages }: RebuiltPrompt, raw: JsonObject): void {
    const pairUp = (translated: Json[] | null, sentPieces: Json[]): void => {
      if (translated?.length === sentPieces.length)
        for (const [index, piece] of sentPieces.entries()) this.sent.set(JSON.stringify(translated[index]), piece);
    };
    pairUp(system, asArray(raw.system));
    pairUp(messages, asArray(raw.messages));
    this.sent.set(JSON.stringify(tools), asArray(raw.tools));
    pairUp(tools, asArray(raw.tools));
  }

  /**
   * Replaces each known piece with its sent form. Returns null if a new message has a block that only the provider can
   * translate.
   */
  recall({ system, tools, messages }: RebuiltPrompt): RebuiltPrompt | null {
    const toSentForm = (piece: Json): Json => this.sent.get(JSON.stringify(piece)) ?? piece;
    const asSent = messages.map((message) => asObject(toSentForm(message)));
    if (asSent.some((message, index) => message === messages[index] && !hasOnlyPlainBlocks(message))) return null;
    const sentTools = toSentForm(tools);
    return {
      system: system?.map(toSentForm) ?? null,
      tools: sentTools === tools ? asArray(tools).map(toSentForm) : asArray(sentTools),
      messages: asSent,
    };
  }
}

function rebuildStep(step: JsonNode, earlier: JsonNode[], json: JsonContext): Omit<HttpCall, "format"> {
  const forms = new SentForms();
  for (const other of earlier) forms.learn(readPrompt(other), readStepField(other, "raw_request"));
  const translated = readPrompt(step);
  const error = step.get("error").string();
  const asSent = forms.isEmpty ? null : forms.recall(translated);
  const { thinking, effort } = getProviderFields(readStepField(step, "provider_options"));
  return buildCall(
    {
      ...(asSent ?? translated),
      // The SDK's telemetry can log the messages without the system prompt, so an empty prompt here means that it is unknown.
      ...(error === null && !translated.system?.length && { system: null }),
      model: step.get("model_id").string(),
      settings: { thinking: toSnakeCaseKeys(thinking), output_config: effort ? { effort } : undefined },
      caveats: [!asSent && "translated"],
      response: error === null ? (readRawReply(step) ?? rebuildReply(step, json)) : rebuildErrorResponse(error, null, json),
    },
    json,
  );
}

/** How many earlier steps are searched for sent forms. One is not enough, because several agents can take turns in one file. */
const MAX_EARLIER_STEPS = 20;

/** The AI SDK's `.devtools/generations.json`. A step that is still running is skipped, and a later import picks it up. */
export const aiSdkDevtools: Format = {
  id: "ai-sdk-devtools",
  name: "AI SDK devtools",
  cannotProve: [],
  recognises: ({ node }) => node.get("runs").isArray && node.get("steps").isArray,
  open: (reading) => ({
    read(found) {
      const { collector } = reading;
      const stepsWithRawRequest: JsonNode[] = [];
      for (const step of found.node.get("steps").items()) {
        const model = step.get("model_id").string();
        const body = step.get("raw_request").unquoted();
        const isClaude = mayBeClaude(`${model} ${step.get("provider").string()}`);
        if (!isClaude || !step.any("output", "error").exists || !step.get("input").unquoted().get("prompt").isArray) {
          collector.passOver(found, null);
          continue;
        }
        const error = step.get("error").string();
        const response =
          readRawReply(step) ??
          (error === null ? rebuildReply(step, collector.json) : rebuildErrorResponse(error, null, collector.json));
        const call = body.isObject
          ? { body, model, response }
          : rebuildStep(step, stepsWithRawRequest.slice(-MAX_EARLIER_STEPS), collector.json);
        readHttpCall(found, { ...call, format: aiSdkDevtools.id, startedAt: readTime(step.get("started_at")) }, reading);
        if (body.has("max_tokens")) stepsWithRawRequest.push(step);
      }
    },
  }),
};
