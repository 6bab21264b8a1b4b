import { type JsonNode, parseJson } from "@/lib/json/node";
import { buildArrayText, buildObjectText } from "@/lib/json/text";
import { NO_LIMITS } from "@/lib/log/limits";

/**
 * Converts a repaired Messages API body back to Bedrock's Converse API, reversing `lib/import/api/converse.ts`. It works on JSON
 * text and not on parsed values, so that key order and large numbers stay exact. Each `convert…` function returns JSON text.
 */

function omitMembers(node: JsonNode, ...keys: string[]): [string, string | undefined][] {
  return [...node.memberTexts()].filter(([key]) => !keys.includes(key));
}

function convertMedia(media: JsonNode): string {
  const source = media.get("source");
  if (source.get("type").string() !== "base64") return buildObjectText(omitMembers(media, "type", "cache_control"));
  return buildObjectText({
    format: JSON.stringify(source.get("media_type").string()?.split("/")[1]),
    name: media.get("title").text(),
    source: buildObjectText({ bytes: source.get("data").text() }),
    context: media.get("context").text(),
    citations: media.get("citations").text(),
  });
}

function convertBlock(block: JsonNode): string | undefined {
  const type = block.get("type").string();
  const getText = (key: string): string | undefined => block.get(key).text();
  switch (type) {
    case null:
      return block.text();
    case "thinking": {
      const reasoningText = buildObjectText({ text: getText("thinking"), signature: getText("signature") });
      return buildObjectText({ reasoningContent: buildObjectText({ reasoningText }) });
    }
    case "redacted_thinking":
      return buildObjectText({ reasoningContent: buildObjectText({ redactedContent: getText("data") }) });
    case "tool_use":
      return buildObjectText({
        toolUse: buildObjectText({ toolUseId: getText("id"), name: getText("name"), input: getText("input") }),
      });
    case "tool_result": {
      const status = getText("is_error") === "true" ? '"error"' : undefined;
      const content = convertList(block.get("content"), convertBlock);
      return buildObjectText({ toolResult: buildObjectText({ toolUseId: getText("tool_use_id"), content, status }) });
    }
    case "image":
    case "document":
      return buildObjectText({ [type]: convertMedia(block) });
    default:
      // The import keeps a Converse block of any other type, such as `guardContent`, under a key of that name.
      return block.has(type) ? buildObjectText({ [type]: getText(type) }) : block.text();
  }
}

function convertTool(tool: JsonNode): string | undefined {
  // An entry without a name is not a tool definition, but a block that the import kept as it was.
  if (!tool.has("name")) return convertBlock(tool);
  const members = omitMembers(tool, "cache_control").map(([key, text]): [string, string | undefined] =>
    key === "input_schema" ? ["inputSchema", buildObjectText({ json: text })] : [key, text],
  );
  return buildObjectText({ toolSpec: buildObjectText(members) });
}

type Converter = (item: JsonNode) => string | undefined;

/** A `cache_control` field on an item becomes a separate `cachePoint` item after it. */
function convertItems(list: JsonNode, convert: Converter): (string | undefined)[] {
  return list.items().flatMap((item) => {
    const marker = item.get("cache_control");
    const cachePoint = buildObjectText({ type: '"default"', ttl: marker.get("ttl").text() });
    return marker.exists ? [convert(item), buildObjectText({ cachePoint })] : [convert(item)];
  });
}

function convertList(list: JsonNode, convert: Converter): string | undefined {
  return list.isArray ? buildArrayText(convertItems(list, convert)) : list.text();
}

/**
 * Converse requires alternating roles, so neighbouring messages of one role are joined. The API does not count that as an edit.
 */
function convertMessages(messages: JsonNode[]): string {
  const turns: { role: string | undefined; blocks: (string | undefined)[] }[] = [];
  for (const message of messages) {
    const role = message.get("role").text();
    const blocks = convertItems(message.get("content"), convertBlock);
    const last = turns.at(-1);
    if (last && last.role === role) last.blocks = last.blocks.concat(blocks);
    else turns.push({ role, blocks });
  }
  return buildArrayText(turns.map(({ role, blocks }) => buildObjectText({ role, content: buildArrayText(blocks) })));
}

const omitIfEmpty = (text: string): string | undefined => (text === "{}" ? undefined : text);

export function convertToConverse(messagesBodyText: string): string {
  const body = parseJson(messagesBodyText, { limits: NO_LIMITS, cache: null });
  // `take` removes the fields that have their own place in a Converse body. The rest goes into `additionalModelRequestFields`.
  const rest = new Map(body.members());
  const take = (key: string): JsonNode => {
    rest.delete(key);
    return body.get(key);
  };
  const choice = body.get("tool_choice");
  const tools = body.get("tools").items();
  const choiceType = choice.get("type").string() ?? "";
  // `toolConfig` can express only plain choices and custom tools. Anything else stays among the additional fields.
  const isConverseChoice = ["auto", "any", "tool"].includes(choiceType) && omitMembers(choice, "type", "name").length === 0;
  const areConverseTools = !tools.some((tool) => tool.has("type", "name"));
  const members = {
    modelId: take("model").text(),
    system: convertList(take("system"), convertBlock),
    messages: convertMessages(take("messages").items()),
    inferenceConfig: omitIfEmpty(
      buildObjectText({
        maxTokens: take("max_tokens").text(),
        temperature: take("temperature").text(),
        topP: take("top_p").text(),
        stopSequences: take("stop_sequences").text(),
      }),
    ),
    toolConfig: omitIfEmpty(
      buildObjectText({
        tools: areConverseTools ? convertList(take("tools"), convertTool) : undefined,
        toolChoice: isConverseChoice
          ? buildObjectText({ [choiceType]: buildObjectText(omitMembers(take("tool_choice"), "type")) })
          : undefined,
      }),
    ),
    outputConfig: take("outputConfig").text(),
  };
  const additional = new Map([...rest].map(([key, value]) => [key, value.text()]));
  if (members.outputConfig)
    additional.set("output_config", omitIfEmpty(buildObjectText(omitMembers(body.get("output_config"), "effort"))));
  return buildObjectText({ ...members, additionalModelRequestFields: omitIfEmpty(buildObjectText(additional)) });
}
