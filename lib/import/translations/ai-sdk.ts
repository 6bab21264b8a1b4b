import { asArray, asObject, asString, isObject, type Json, type JsonObject } from "@/lib/base/json";
import { NOT_LOGGED } from "@/lib/log/masks";
import { makeTextBlock, mergeConsecutiveMessages, parseToolInput, type RebuiltPrompt, splitSystem } from "./rebuilt";

/**
 * Translates the AI SDK's own form of a call into what its Anthropic provider would send. Unknown parts are kept unchanged, so
 * that an edit to one still shows.
 */

const STOP_REASONS: Record<string, string> = {
  "tool-calls": "tool_use",
  stop: "end_turn",
  length: "max_tokens",
  "content-filter": "refusal",
};

export const translateStopReason = (reason: string | null): string | null =>
  reason !== null && Object.hasOwn(STOP_REASONS, reason) ? (STOP_REASONS[reason] ?? null) : null;

/** Returns the provider's entry of `providerOptions` or `providerMetadata`. Its key differs on Bedrock and for a custom name. */
export function getProviderFields(options: Json | undefined): JsonObject {
  const byProvider = asObject(options);
  return asObject(byProvider.anthropic ?? Object.values(byProvider).find(isObject));
}

const getPartOptions = (part: JsonObject): JsonObject => getProviderFields(part.providerOptions ?? part.providerMetadata);

/** Removes the SDK's own fields from a part that has no translation. */
function stripProviderFields({ providerOptions, providerMetadata, ...part }: JsonObject): JsonObject {
  return part;
}

function translateOutputPart(part: JsonObject): JsonObject {
  const { type, toolName } = getPartOptions(part);
  return type === "tool-reference" ? { type: "tool_reference", tool_name: toolName } : stripProviderFields(part);
}

/** Translates a tool's output into the `content` and `is_error` of a `tool_result`. */
export function translateToolOutput({ type, value, reason }: JsonObject): JsonObject {
  if (type === "content") return { content: asArray(value).map(asObject).map(translateOutputPart) };
  if (type === "execution-denied") return { content: reason ?? "Tool call execution denied." };
  const content = type === "text" || type === "error-text" ? value : JSON.stringify(value ?? null);
  return { content, is_error: asString(type)?.startsWith("error") || undefined };
}

/** Returns `[]` for a part that the provider does not send, so that `flatMap` drops it. */
function translatePart(part: JsonObject, role: Json | undefined): JsonObject | [] {
  const { type, signature, redactedData, from, to, citations } = getPartOptions(part);
  const { text, toolCallId: id, toolName: name } = part;
  switch (part.type) {
    case "text":
      if (text === "") return [];
      return type === "compaction" ? { type, content: text, signature } : { ...makeTextBlock(text), citations };
    // The provider never sends reasoning that has neither a signature nor redacted data.
    case "reasoning":
      if (typeof signature === "string") return { type: "thinking", thinking: text ?? "", signature };
      return typeof redactedData === "string" ? { type: "redacted_thinking", data: redactedData } : [];
    case "tool-call":
      return {
        type: part.providerExecuted ? "server_tool_use" : "tool_use",
        id,
        name,
        input: parseToolInput(part.input ?? part.args),
      };
    case "tool-result": {
      const result = translateToolOutput(isObject(part.output) ? part.output : { value: part.result ?? part.output });
      return { type: role === "assistant" ? "server_tool_result" : "tool_result", tool_use_id: id, ...result };
    }
    case "custom":
      return part.kind === "anthropic.fallback" ? { type: "fallback", from, to } : [];
    case "source":
    case "tool-approval-request":
    case "tool-approval-response":
      return [];
    default:
      return stripProviderFields(part);
  }
}

export function translateParts(parts: Json | undefined, role: Json | undefined): JsonObject[] {
  const partList = typeof parts === "string" ? [makeTextBlock(parts)] : asArray(parts);
  return partList.flatMap<JsonObject>((part) => translatePart(asObject(part), role));
}

/** Translates a tool definition. The devtools can log only a name and a description, so the schema may be `NOT_LOGGED`. */
export function translateTool(tool: JsonObject): JsonObject {
  const { type, id, name, description, args, strict, inputExamples } = tool;
  if (type === "provider" || type === "provider-defined") return { ...asObject(args), type: id, name };
  const schema = tool.inputSchema ?? tool.input_schema ?? (type === "function" ? tool.parameters : undefined);
  const { deferLoading, allowedCallers } = getPartOptions(tool);
  const definition = { name, description, input_schema: schema ?? NOT_LOGGED, strict, input_examples: inputExamples };
  return { ...definition, defer_loading: deferLoading, allowed_callers: allowedCallers };
}

function translateToolChange({ type, toolName, tool }: JsonObject): JsonObject {
  if (isObject(tool)) return { type: "tool_addition", tool: { type: "tool_definition", definition: translateTool(tool) } };
  return { type, tool: { type: "tool_reference", name: toolName } };
}

function translateMessage(message: JsonObject): JsonObject {
  const { role } = message;
  const content = translateParts(message.content, role);
  if (role !== "system") return { role: role === "assistant" ? role : "user", content };
  const { toolChanges, clearAt, effort } = getPartOptions(message);
  const changes = asArray(toolChanges).map(asObject).map(translateToolChange);
  return { role, content: [...content, ...changes], clear_at: clearAt, output_config: effort ? { effort } : undefined };
}

/**
 * Separates the system prompt from the messages. If there is no leading system message but a later one exists, an unlogged
 * setting decides whether that one becomes the system prompt, so the prompt is unknown (null).
 */
export function separateSystemPrompt(allMessages: JsonObject[]): Pick<RebuiltPrompt, "system" | "messages"> {
  const { system, messages } = splitSystem(allMessages);
  const mayBeHoisted = allMessages[0]?.role !== "system" && messages.some(({ role }) => role === "system");
  return { system: mayBeHoisted ? null : system, messages };
}

export function translateAiSdkPrompt(prompt: Json): Pick<RebuiltPrompt, "system" | "messages"> {
  return separateSystemPrompt(mergeConsecutiveMessages(asArray(prompt).map(asObject).map(translateMessage)));
}

/** The usage, input transformations and context edits that the provider passes on from the API's reply, under the API's names. */
export function readApiReports(providerMetadata: Json | undefined): JsonObject {
  const { usage, inputTransformations, contextManagement } = getProviderFields(providerMetadata);
  const edits = asObject(contextManagement).appliedEdits;
  return {
    usage: "output_tokens" in asObject(usage) ? usage : undefined,
    input_transformations: inputTransformations,
    context_management: edits ? { applied_edits: edits } : undefined,
  };
}
