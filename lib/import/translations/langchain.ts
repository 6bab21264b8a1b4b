import { asArray, asObject, asString, isObject, type Json, type JsonObject } from "@/lib/base/json";
import { makeTextBlock, mergeConsecutiveMessages, parseToolInput, type RebuiltPrompt, splitSystem } from "./rebuilt";

/** Translates LangChain's messages, as Langfuse's handler logs them, into what LangChain would send to the API. */

/**
 * A streamed block has an extra `index`, and holds its input as text. LangChain 1's standard blocks have their own type names.
 */
function translateBlock({ index, ...block }: JsonObject, calls: JsonObject[]): JsonObject | [] {
  const { id, name, input, args } = block;
  switch (block.type) {
    case "reasoning": {
      const signature = block.signature ?? asObject(block.extras).signature;
      return signature ? { type: "thinking", thinking: block.reasoning ?? "", signature } : [];
    }
    case "tool_use": {
      const parsedInput = isObject(input) ? input : (calls.find((call) => call.id === id)?.args ?? parseToolInput(input));
      return { type: "tool_use", id, name, input: parsedInput };
    }
    case "server_tool_use":
      return { type: block.type, id, name, input: parseToolInput(input) };
    case "tool_call":
      return { type: "tool_use", id, name, input: parseToolInput(args) };
    case "non_standard":
      return asObject(block.value);
    case "input_json_delta":
      return [];
    case "text":
      return block.text === "" ? [] : { ...makeTextBlock(block.text), citations: block.citations };
    default:
      return block;
  }
}

/** Translates a message's content, and adds the tool calls that appear only in its `tool_calls`. */
export function translateMessageContent({ content, tool_calls }: JsonObject): JsonObject[] {
  const calls = asArray(tool_calls).map(asObject);
  const parts = (Array.isArray(content) ? content : [content ?? ""]).map((part) => (isObject(part) ? part : makeTextBlock(part)));
  const blocks = parts.flatMap<JsonObject>((block) => translateBlock(block, calls));
  const unlisted = calls.filter((call) => !blocks.some(({ id }) => id === call.id));
  return [...blocks, ...unlisted.map(({ id, name, args }) => ({ type: "tool_use", id, name, input: parseToolInput(args) }))];
}

const ROLES = new Map<Json | undefined, string>([
  ["system", "system"],
  ["user", "user"],
  ["human", "user"],
  ["assistant", "assistant"],
]);

/** Some versions of the handler log each tool definition as a message. */
const isDefinition = ({ role, content }: JsonObject): boolean =>
  role === "tool" && isObject(content) && ("input_schema" in content || "function" in content);

/**
 * A tool result is logged with its tool's name as the role, or with no role, and usually without an id. It is taken to answer
 * the earliest tool call that has no result yet.
 */
export function translateLangChainPrompt(loggedMessages: JsonObject[], tools: Json[]): RebuiltPrompt & { system: Json[] } {
  let unansweredIds: (Json | undefined)[] = [];
  const messages = loggedMessages
    .filter((message) => !isDefinition(message))
    .map((message): JsonObject => {
      const role = ROLES.get(message.role);
      if (role === undefined) {
        const id = unansweredIds.shift();
        const content = asString(message.content) ?? translateMessageContent(message);
        return { role: "user", content: [{ type: "tool_result", tool_use_id: message.tool_call_id ?? id ?? null, content }] };
      }
      const content = translateMessageContent(message);
      if (role === "assistant") unansweredIds = content.flatMap(({ type, id }) => (type === "tool_use" ? [id] : []));
      return { role, content };
    });
  const definitions = loggedMessages.filter(isDefinition).map(({ content }) => content ?? null);
  return { ...splitSystem(mergeConsecutiveMessages(messages)), tools: [...tools, ...definitions] };
}
