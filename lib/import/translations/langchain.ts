import { asArray, asObject, asString, isObject, type Json, type JsonObject } from "@/lib/base/json";
import { joinRuns, type RebuiltPrompt, splitSystem, textBlock, toolInput } from "./rebuilt";

/** LangChain's messages as Langfuse's handler writes them, and as LangChain would send them. */

/** A streamed block has gained `index`, and holds its input as text. The standard blocks of LangChain 1 have other names. */
function blockOf({ index, ...block }: JsonObject, calls: JsonObject[]): JsonObject | [] {
  const { id, name, input, args } = block;
  switch (block.type) {
    case "reasoning": {
      const signature = block.signature ?? asObject(block.extras).signature;
      return signature ? { type: "thinking", thinking: block.reasoning ?? "", signature } : [];
    }
    case "tool_use": {
      const own = isObject(input) ? input : (calls.find((call) => call.id === id)?.args ?? toolInput(input));
      return { type: "tool_use", id, name, input: own };
    }
    case "server_tool_use":
      return { type: block.type, id, name, input: toolInput(input) };
    case "tool_call":
      return { type: "tool_use", id, name, input: toolInput(args) };
    case "non_standard":
      return asObject(block.value);
    case "input_json_delta":
      return [];
    case "text":
      return block.text === "" ? [] : { ...textBlock(block.text), citations: block.citations };
    default:
      return block;
  }
}

/** With the calls that only its `tool_calls` list. */
export function blocksOfMessage({ content, tool_calls }: JsonObject): JsonObject[] {
  const calls = asArray(tool_calls).map(asObject);
  const listed = (Array.isArray(content) ? content : [content ?? ""]).map((part) => (isObject(part) ? part : textBlock(part)));
  const blocks = listed.flatMap<JsonObject>((block) => blockOf(block, calls));
  const unlisted = calls.filter((call) => !blocks.some(({ id }) => id === call.id));
  return [...blocks, ...unlisted.map(({ id, name, args }) => ({ type: "tool_use", id, name, input: toolInput(args) }))];
}

const ROLES = new Map<Json | undefined, string>([
  ["system", "system"],
  ["user", "user"],
  ["human", "user"],
  ["assistant", "assistant"],
]);

/** Some versions list the tools as messages. */
const isDefinition = ({ role, content }: JsonObject): boolean =>
  role === "tool" && isObject(content) && ("input_schema" in content || "function" in content);

/** A tool's result has its tool's name for a role, or none, and as a rule no id: it answers the next call that is open. */
export function promptOf(listed: JsonObject[], tools: Json[]): RebuiltPrompt & { system: Json[] } {
  let open: (Json | undefined)[] = [];
  const messages = listed
    .filter((message) => !isDefinition(message))
    .map((message): JsonObject => {
      const role = ROLES.get(message.role);
      if (role === undefined) {
        const id = open.shift();
        const content = asString(message.content) ?? blocksOfMessage(message);
        return { role: "user", content: [{ type: "tool_result", tool_use_id: message.tool_call_id ?? id ?? null, content }] };
      }
      const content = blocksOfMessage(message);
      if (role === "assistant") open = content.flatMap(({ type, id }) => (type === "tool_use" ? [id] : []));
      return { role, content };
    });
  const defined = listed.filter(isDefinition).map(({ content }) => content ?? null);
  return { ...splitSystem(joinRuns(messages)), tools: [...tools, ...defined] };
}
