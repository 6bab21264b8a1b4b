import { type JsonNode, parseJson } from "@/lib/json/node";
import { arrayText, objectText } from "@/lib/json/text";
import { NO_LIMITS } from "@/lib/log/limits";

/** Undoes the import's mapping of Bedrock's Converse API (`lib/import/api/converse.ts`), keeping each value's text exact. */

function without(node: JsonNode, ...keys: string[]): [string, string | undefined][] {
  return [...node.memberTexts()].filter(([key]) => !keys.includes(key));
}

function mediaText(media: JsonNode): string {
  const source = media.get("source");
  if (source.get("type").string() !== "base64") return objectText(without(media, "type", "cache_control"));
  return objectText({
    format: JSON.stringify(source.get("media_type").string()?.split("/")[1]),
    name: media.get("title").text(),
    source: objectText({ bytes: source.get("data").text() }),
    context: media.get("context").text(),
    citations: media.get("citations").text(),
  });
}

function blockText(block: JsonNode): string | undefined {
  const type = block.get("type").string();
  const own = (key: string): string | undefined => block.get(key).text();
  switch (type) {
    case null:
      return block.text();
    case "thinking": {
      const reasoningText = objectText({ text: own("thinking"), signature: own("signature") });
      return objectText({ reasoningContent: objectText({ reasoningText }) });
    }
    case "redacted_thinking":
      return objectText({ reasoningContent: objectText({ redactedContent: own("data") }) });
    case "tool_use":
      return objectText({ toolUse: objectText({ toolUseId: own("id"), name: own("name"), input: own("input") }) });
    case "tool_result": {
      const status = own("is_error") === "true" ? '"error"' : undefined;
      const content = listText(block.get("content"), blockText);
      return objectText({ toolResult: objectText({ toolUseId: own("tool_use_id"), content, status }) });
    }
    case "image":
    case "document":
      return objectText({ [type]: mediaText(block) });
    default:
      return block.has(type) ? objectText({ [type]: own(type) }) : block.text();
  }
}

function toolText(tool: JsonNode): string | undefined {
  if (!tool.has("name")) return blockText(tool);
  const members = without(tool, "cache_control").map(([key, text]): [string, string | undefined] =>
    key === "input_schema" ? ["inputSchema", objectText({ json: text })] : [key, text],
  );
  return objectText({ toolSpec: objectText(members) });
}

type Mapping = (item: JsonNode) => string | undefined;

function itemTexts(list: JsonNode, textOf: Mapping): (string | undefined)[] {
  return list.items().flatMap((item) => {
    const marker = item.get("cache_control");
    const cachePoint = objectText({ type: '"default"', ttl: marker.get("ttl").text() });
    return marker.exists ? [textOf(item), objectText({ cachePoint })] : [textOf(item)];
  });
}

function listText(list: JsonNode, textOf: Mapping): string | undefined {
  return list.isArray ? arrayText(itemTexts(list, textOf)) : list.text();
}

/** Converse wants the roles to alternate. Joining two messages of one role is no edit. */
function messagesText(messages: JsonNode[]): string {
  const turns: { role: string | undefined; blocks: (string | undefined)[] }[] = [];
  for (const message of messages) {
    const [role, blocks, last] = [message.get("role").text(), itemTexts(message.get("content"), blockText), turns.at(-1)];
    if (last && last.role === role) last.blocks = last.blocks.concat(blocks);
    else turns.push({ role, blocks });
  }
  return arrayText(turns.map(({ role, blocks }) => objectText({ role, content: arrayText(blocks) })));
}

const unlessEmpty = (text: string): string | undefined => (text === "{}" ? undefined : text);

export function converseBodyText(messagesBodyText: string): string {
  const body = parseJson(messagesBodyText, { limits: NO_LIMITS, cache: null });
  // What is not taken for a place of its own came in `additionalModelRequestFields`.
  const rest = new Map(body.members());
  const take = (key: string): JsonNode => {
    rest.delete(key);
    return body.get(key);
  };
  const [choice, tools] = [body.get("tool_choice"), body.get("tools").items()];
  const choiceType = choice.get("type").string() ?? "";
  const ownChoice = ["auto", "any", "tool"].includes(choiceType) && without(choice, "type", "name").length === 0;
  const ownTools = !tools.some((tool) => tool.has("type", "name"));
  const members = {
    modelId: take("model").text(),
    system: listText(take("system"), blockText),
    messages: messagesText(take("messages").items()),
    inferenceConfig: unlessEmpty(
      objectText({
        maxTokens: take("max_tokens").text(),
        temperature: take("temperature").text(),
        topP: take("top_p").text(),
        stopSequences: take("stop_sequences").text(),
      }),
    ),
    toolConfig: unlessEmpty(
      objectText({
        tools: ownTools ? listText(take("tools"), toolText) : undefined,
        toolChoice: ownChoice ? objectText({ [choiceType]: objectText(without(take("tool_choice"), "type")) }) : undefined,
      }),
    ),
    outputConfig: take("outputConfig").text(),
  };
  const additional = new Map([...rest].map(([key, value]) => [key, value.text()]));
  if (members.outputConfig)
    additional.set("output_config", unlessEmpty(objectText(without(body.get("output_config"), "effort"))));
  return objectText({ ...members, additionalModelRequestFields: unlessEmpty(objectText(additional)) });
}
