import { asArray, asObject, isObject, type Json, type JsonObject } from "@/lib/base/json";
import { CONVERSE_BLOCK_KINDS } from "@/lib/import/api/converse";

/**
 * What Converse itself refuses, before the model sees a request: the constraints of AWS's service model, and the errors that
 * Bedrock's users report. The wording follows Bedrock's where that is known, because clients and the analysis match on it.
 */

/** The error message if the rule is broken, and otherwise false. */
type Fault = string | false;

const TOOL_NAME = /^[\w-]{1,64}$/;
const TOOL_USE_ID = /^[\w.:-]{1,64}$/;
const JSON_POINTER = /^\/(?:[^~]|~[01])*$/;
const MAX_POINTERS = 10;
const MAX_POINTER_LENGTH = 256;

const isSet = (value: Json | undefined): boolean => value !== undefined && value !== null;
const listBlocks = (message: Json): JsonObject[] => asArray(asObject(message).content).map(asObject);

function describeConstraint(path: string, constraint: string): string {
  return `1 validation error detected: Value at '${path}' failed to satisfy constraint: Member must ${constraint}`;
}

function requirePattern(value: Json | undefined, pattern: RegExp, path: string): Fault {
  const isMatch = typeof value === "string" && pattern.test(value);
  return !isMatch && describeConstraint(path, `satisfy regular expression pattern: ${pattern.source}`);
}

function refuseEmpty(value: Json | undefined, path: string): Fault {
  const isEmpty = value === "" || (Array.isArray(value) && value.length === 0);
  return isEmpty && describeConstraint(path, "have length greater than or equal to 1");
}

function requireObject(value: Json | undefined, path: string): Fault {
  return !isObject(value) && `The format of the value at ${path} is invalid. Provide a json object for the field and try again.`;
}

function findToolUseFaults({ toolUseId, name, input }: JsonObject, path: string): Fault[] {
  return [
    requirePattern(toolUseId, TOOL_USE_ID, `${path}.toolUseId`),
    requirePattern(name, TOOL_NAME, `${path}.name`),
    requireObject(input, `${path}.input`),
  ];
}

function findToolResultFaults({ toolUseId, content, status }: JsonObject, path: string): Fault[] {
  const items = asArray(content).map(asObject);
  return [
    requirePattern(toolUseId, TOOL_USE_ID, `${path}.toolUseId`),
    !Array.isArray(content) && describeConstraint(`${path}.content`, "be a list"),
    status === "error" && items.length === 0 && `The content field at ${path} cannot be empty when status value is error.`,
    ...items.map(({ json }, index) => isSet(json) && requireObject(json, `${path}.content.${index}.json`)),
  ];
}

function findBlockFaults(block: JsonObject, previous: JsonObject | undefined, path: string): Fault[] {
  const { text, toolUse, toolResult, cachePoint } = block;
  return [
    CONVERSE_BLOCK_KINDS.filter((kind) => isSet(block[kind])).length !== 1 &&
      `ContentBlock object at ${path} must set one of the following keys: ${CONVERSE_BLOCK_KINDS.join(", ")}.`,
    typeof text === "string" &&
      text.trim() === "" &&
      `The text field in the ContentBlock object at ${path} is blank. Add text to the text field, and try again.`,
    isSet(cachePoint) &&
      isSet(previous?.reasoningContent) &&
      "Cache point cannot be inserted after reasoning block. Please remove the invalid cache point and try again.",
    ...(isObject(toolUse) ? findToolUseFaults(toolUse, `${path}.toolUse`) : []),
    ...(isObject(toolResult) ? findToolResultFaults(toolResult, `${path}.toolResult`) : []),
  ];
}

function findMessageFaults(message: Json, index: number): Fault[] {
  const blocks = listBlocks(message);
  return [
    index === 0 &&
      asObject(message).role === "assistant" &&
      "A conversation must start with a user message. Try again with a conversation that starts with a user message.",
    blocks.length === 0 &&
      `The content field in the Message object at messages.${index} is empty. Add a ContentBlock object to the content field and try again.`,
    ...blocks.flatMap((block, at) => findBlockFaults(block, blocks[at - 1], `messages.${index}.content.${at}`)),
    blocks.some(({ document }) => document) &&
      !blocks.some(({ text, toolResult }) => text || toolResult) &&
      "A text block must be included when using documents.",
  ];
}

function findToolConfigFaults({ tools }: JsonObject): Fault[] {
  const findSpecFaults = ({ name, description, inputSchema }: JsonObject, path: string): Fault[] => [
    requirePattern(name, TOOL_NAME, `${path}.name`),
    refuseEmpty(description, `${path}.description`),
    requireObject(asObject(inputSchema).json, `${path}.inputSchema.json`),
  ];
  return [
    refuseEmpty(asArray(tools), "toolConfig.tools"),
    ...asArray(tools)
      .map(asObject)
      .flatMap(({ toolSpec }, index) =>
        isObject(toolSpec) ? findSpecFaults(toolSpec, `toolConfig.tools.${index}.toolSpec`) : [],
      ),
  ];
}

function findSettingFaults(body: JsonObject): Fault[] {
  const { maxTokens } = asObject(body.inferenceConfig);
  const pointers = asArray(body.additionalModelResponseFieldPaths).map(String);
  const edits = asArray(asObject(asObject(body.additionalModelRequestFields).context_management).edits);
  return [
    ...asArray(body.system).map((block, index) => refuseEmpty(asObject(block).text, `system.${index}.text`)),
    typeof maxTokens === "number" &&
      maxTokens < 1 &&
      describeConstraint("inferenceConfig.maxTokens", "have value greater than or equal to 1"),
    pointers.length > MAX_POINTERS &&
      describeConstraint("additionalModelResponseFieldPaths", `have length less than or equal to ${MAX_POINTERS}`),
    pointers.some((pointer) => pointer.length > MAX_POINTER_LENGTH || !JSON_POINTER.test(pointer)) &&
      describeConstraint("additionalModelResponseFieldPaths", "hold JSON Pointers, such as /stop_sequence"),
    // Converse has no block that could carry the summary.
    edits.some((edit) => String(asObject(edit).type).startsWith("compact_")) &&
      "context_management: compaction is not supported by the Converse API.",
  ];
}

/** Returns the message of the `ValidationException` that Converse answers this body with, if there is one. */
export function findConverseRefusal(body: JsonObject): string | undefined {
  const messages = asArray(body.messages);
  const blocks = messages.flatMap(listBlocks);
  const documentNames = blocks.flatMap(({ document }) => asObject(document).name ?? []);
  return [
    ...findSettingFaults(body),
    ...(isObject(body.toolConfig) ? findToolConfigFaults(body.toolConfig) : []),
    ...messages.flatMap(findMessageFaults),
    !isObject(body.toolConfig) &&
      blocks.some(({ toolUse, toolResult }) => toolUse || toolResult) &&
      "The toolConfig field must be defined when using toolUse and toolResult content blocks.",
    new Set(documentNames).size < documentNames.length &&
      "Messages can't contain duplicate document names. Rename the document and retry your request.",
  ].find((fault) => fault !== false);
}
