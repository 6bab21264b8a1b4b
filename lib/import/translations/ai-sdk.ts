import { asArray, asObject, asString, isObject, type Json, type JsonObject } from "@/lib/base/json";
import { NOT_LOGGED } from "@/lib/log/masks";
import { joinRuns, type RebuiltPrompt, splitSystem, textBlock, toolInput } from "./rebuilt";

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

export const stopReasonOf = (reason: string | null): string | null =>
  reason !== null && Object.hasOwn(STOP_REASONS, reason) ? (STOP_REASONS[reason] ?? null) : null;

/** Returns the provider's entry of `providerOptions` or `providerMetadata`. Its key differs on Bedrock and for a custom name. */
export function providerFields(options: Json | undefined): JsonObject {
  const byProvider = asObject(options);
  return asObject(byProvider.anthropic ?? Object.values(byProvider).find(isObject));
}

const optionsOf = (part: JsonObject): JsonObject => providerFields(part.providerOptions ?? part.providerMetadata);

/** Removes the SDK's own fields from a part that has no translation. */
function untranslated({ providerOptions, providerMetadata, ...part }: JsonObject): JsonObject {
  return part;
}

function outputPart(part: JsonObject): JsonObject {
  const { type, toolName } = optionsOf(part);
  return type === "tool-reference" ? { type: "tool_reference", tool_name: toolName } : untranslated(part);
}

/** Translates a tool's output into the `content` and `is_error` of a `tool_result`. */
export function resultOf({ type, value, reason }: JsonObject): JsonObject {
  if (type === "content") return { content: asArray(value).map(asObject).map(outputPart) };
  if (type === "execution-denied") return { content: reason ?? "Tool call execution denied." };
  const content = type === "text" || type === "error-text" ? value : JSON.stringify(value ?? null);
  return { content, is_error: asString(type)?.startsWith("error") || undefined };
}

/** Returns `[]` for a part that the provider does not send, so that `flatMap` drops it. */
function blockOf(part: JsonObject, role: Json | undefined): JsonObject | [] {
  const { type, signature, redactedData, from, to, citations } = optionsOf(part);
  const { text, toolCallId: id, toolName: name } = part;
  switch (part.type) {
    case "text":
      if (text === "") return [];
      return type === "compaction" ? { type, content: text, signature } : { ...textBlock(text), citations };
    // The provider never sends reasoning that has neither a signature nor redacted data.
    case "reasoning":
      if (typeof signature === "string") return { type: "thinking", thinking: text ?? "", signature };
      return typeof redactedData === "string" ? { type: "redacted_thinking", data: redactedData } : [];
    case "tool-call":
      return {
        type: part.providerExecuted ? "server_tool_use" : "tool_use",
        id,
        name,
        input: toolInput(part.input ?? part.args),
      };
    case "tool-result": {
      const result = resultOf(isObject(part.output) ? part.output : { value: part.result ?? part.output });
      return { type: role === "assistant" ? "server_tool_result" : "tool_result", tool_use_id: id, ...result };
    }
    case "custom":
      return part.kind === "anthropic.fallback" ? { type: "fallback", from, to } : [];
    case "source":
    case "tool-approval-request":
    case "tool-approval-response":
      return [];
    default:
      return untranslated(part);
  }
}

export function blocksOfParts(parts: Json | undefined, role: Json | undefined): JsonObject[] {
  const partList = typeof parts === "string" ? [textBlock(parts)] : asArray(parts);
  return partList.flatMap<JsonObject>((part) => blockOf(asObject(part), role));
}

/** Translates a tool definition. The devtools can log only a name and a description, so the schema may be `NOT_LOGGED`. */
export function toolOf(tool: JsonObject): JsonObject {
  const { type, id, name, description, args, strict, inputExamples } = tool;
  if (type === "provider" || type === "provider-defined") return { ...asObject(args), type: id, name };
  const schema = tool.inputSchema ?? tool.input_schema ?? (type === "function" ? tool.parameters : undefined);
  const { deferLoading, allowedCallers } = optionsOf(tool);
  const definition = { name, description, input_schema: schema ?? NOT_LOGGED, strict, input_examples: inputExamples };
  return { ...definition, defer_loading: deferLoading, allowed_callers: allowedCallers };
}

function toolChangeOf({ type, toolName, tool }: JsonObject): JsonObject {
  if (isObject(tool)) return { type: "tool_addition", tool: { type: "tool_definition", definition: toolOf(tool) } };
  return { type, tool: { type: "tool_reference", name: toolName } };
}

function messageOf(message: JsonObject): JsonObject {
  const { role } = message;
  const content = blocksOfParts(message.content, role);
  if (role !== "system") return { role: role === "assistant" ? role : "user", content };
  const { toolChanges, clearAt, effort } = optionsOf(message);
  const changes = asArray(toolChanges).map(asObject).map(toolChangeOf);
  return { role, content: [...content, ...changes], clear_at: clearAt, output_config: effort ? { effort } : undefined };
}

/**
 * Separates the system prompt from the messages. If there is no leading system message but a later one exists, an unlogged
 * setting decides whether that one becomes the system prompt, so the prompt is unknown (null).
 */
export function withSystem(allMessages: JsonObject[]): Pick<RebuiltPrompt, "system" | "messages"> {
  const { system, messages } = splitSystem(allMessages);
  const mayBeHoisted = allMessages[0]?.role !== "system" && messages.some(({ role }) => role === "system");
  return { system: mayBeHoisted ? null : system, messages };
}

export function promptOf(prompt: Json): Pick<RebuiltPrompt, "system" | "messages"> {
  return withSystem(joinRuns(asArray(prompt).map(asObject).map(messageOf)));
}

/** The usage, input transformations and context edits that the provider passes on from the API's reply, under the API's names. */
export function reportsOf(providerMetadata: Json | undefined): JsonObject {
  const { usage, inputTransformations, contextManagement } = providerFields(providerMetadata);
  const edits = asObject(contextManagement).appliedEdits;
  return {
    usage: "output_tokens" in asObject(usage) ? usage : undefined,
    input_transformations: inputTransformations,
    context_management: edits ? { applied_edits: edits } : undefined,
  };
}
