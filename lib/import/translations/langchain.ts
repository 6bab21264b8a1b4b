import { asArray, asObject, asString, isObject, type Json, type JsonObject } from "@/lib/base/json";
import { NOT_LOGGED } from "@/lib/log/masks";
import { makeTextBlock, mergeConsecutiveMessages, parseToolInput, type RebuiltPrompt, splitSystem } from "./rebuilt";

/** Translates LangChain's messages, as Langfuse's handler logs them, into what LangChain would send to the API. */

/**
 * A streamed block has an extra `index`, and holds its input as text. LangChain 1's standard blocks have their own type names.
 */
function translateBlock({ index, partial_json, ...block }: JsonObject, calls: JsonObject[], isPython: boolean): JsonObject | [] {
  const { id, name, args } = block;
  const input = partial_json || block.input;
  switch (block.type) {
    case "reasoning": {
      const signature = block.signature ?? asObject(block.extras).signature;
      return signature ? { type: "thinking", thinking: block.reasoning ?? "", signature } : [];
    }
    case "tool_use": {
      // Python sends the entry of `tool_calls` in the block's place. JavaScript does so only for a streamed block.
      const call = isPython || !isObject(input) ? calls.find((candidate) => candidate.id === id) : undefined;
      return { type: "tool_use", id, name: call?.name ?? name, input: call?.args ?? parseToolInput(input) };
    }
    case "server_tool_use":
      return { type: block.type, id, name, input: parseToolInput(input) };
    case "mcp_tool_use":
      return { ...block, input: parseToolInput(input) };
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
export function translateMessageContent({ content, tool_calls }: JsonObject, isPython: boolean): JsonObject[] {
  const calls = asArray(tool_calls).map(asObject);
  const parts = (Array.isArray(content) ? content : [content ?? ""]).map((part) => (isObject(part) ? part : makeTextBlock(part)));
  const blocks = parts.flatMap<JsonObject>((block) => translateBlock(block, calls, isPython));
  const unlisted = calls.filter((call) => !blocks.some(({ id }) => id === call.id));
  return [...blocks, ...unlisted.map(({ id, name, args }) => ({ type: "tool_use", id, name, input: parseToolInput(args) }))];
}

const ROLES = new Map<Json | undefined, string>([
  ["system", "system"],
  ["user", "user"],
  ["human", "user"],
  ["assistant", "assistant"],
]);

/** Python's handler logs each tool definition as a message. A tool's result is never an object. */
const isDefinition = ({ role, content, tool_call_id }: JsonObject): boolean =>
  role === "tool" && isObject(content) && !tool_call_id;

/**
 * Python's handler converts each tool that has a name to OpenAI's shape, and keeps only its name, description and schema. Of a
 * tool that Anthropic defines, such as web search, only the name is left. Any other tool is logged as it was sent.
 */
function translateTool(tool: Json): JsonObject {
  const logged = asObject(tool);
  if (logged.type !== "function" || !isObject(logged.function)) return logged;
  const { name, description, parameters, strict } = logged.function;
  return parameters === undefined
    ? { type: NOT_LOGGED, name, description }
    : { name, description, input_schema: parameters, strict };
}

/**
 * A tool result has an id in Python. JavaScript logs it with its tool's name as the role, or with no role, and usually without
 * an id. It is then taken to answer the earliest tool call that has no result yet.
 */
export function translateLangChainPrompt(
  loggedMessages: JsonObject[],
  tools: Json[],
  isPython: boolean,
): Pick<RebuiltPrompt, "messages"> & { system: Json[]; tools: JsonObject[] } {
  let unansweredIds: (Json | undefined)[] = [];
  const messages = loggedMessages
    .filter((message) => !isDefinition(message))
    .map((message): JsonObject => {
      const role = ROLES.get(message.role);
      if (role === undefined) {
        const id = unansweredIds.shift();
        const content = asString(message.content) ?? translateMessageContent(message, isPython);
        return { role: "user", content: [{ type: "tool_result", tool_use_id: message.tool_call_id ?? id ?? null, content }] };
      }
      const content = translateMessageContent(message, isPython);
      if (role === "assistant") unansweredIds = content.flatMap(({ type, id }) => (type === "tool_use" ? [id] : []));
      return { role, content };
    });
  const definitions = loggedMessages.filter(isDefinition).map(({ content }) => content ?? null);
  return { ...splitSystem(mergeConsecutiveMessages(messages)), tools: [...tools, ...definitions].map(translateTool) };
}
