import { asObject, type Json, type JsonObject } from "@/lib/base/json";
import { LANGUAGES, type RecipeLanguage } from "@/lib/recipes/manifest";
import { COMPACTION, type FixStep } from "./fix-steps";

/**
 * Prints a fix's steps for people to paste. Steps always have the Messages API's shapes, but a snippet has the client's: for a
 * boto3 agent on Converse, the block `{"type": "text", "text": "Hi"}` is printed as `{"text": "Hi"}`, under a `#` comment.
 *
 * Invariant: text from the log goes only into a value, where it is escaped, and never into a comment.
 */

export interface Dialect {
  language: RecipeLanguage;
  /** The client writes its requests in the shapes of Bedrock's Converse API. */
  isConverse: boolean;
  /** The client writes its requests in OpenAI's chat shape. Its steps are already in that shape (`fixes/chat-shape.ts`). */
  isChat?: boolean;
}

interface Instruction {
  comment: string;
  value?: Json;
}

/** Where Converse keeps the Messages API's parameters. All others go in `additionalModelRequestFields`. */
const CONVERSE_PATHS = new Map([
  ["messages", "messages"],
  ["tools", "toolConfig.tools"],
  ["tool_choice", "toolConfig.toolChoice"],
  ["temperature", "inferenceConfig.temperature"],
  ["top_p", "inferenceConfig.topP"],
]);

function toConversePath(path: string): string {
  const [field = "", ...rest] = path.split(".");
  return [CONVERSE_PATHS.get(field) ?? `additionalModelRequestFields.${field}`, ...rest].join(".");
}

function toConverseBlock(block: Json): Json {
  const { type, text } = asObject(block);
  return type === "text" ? { text } : block;
}

function setConverseFields({ tool_choice, ...others }: JsonObject): Instruction[] {
  const instructions: Instruction[] = [];
  if (tool_choice)
    instructions.push({ comment: "In toolConfig", value: { toolChoice: { [String(asObject(tool_choice).type)]: {} } } });
  if (Object.keys(others).length > 0) instructions.push({ comment: "In additionalModelRequestFields", value: others });
  return instructions;
}

/** Converse has no field on a block: its marker is an item of its own. */
function describeMarker(place: string, ttl: string | undefined, { isConverse }: Dialect): Instruction {
  if (isConverse) return { comment: `Add right after ${place}`, value: { cachePoint: { type: "default", ...(ttl && { ttl }) } } };
  return { comment: `Add to ${place}`, value: { cache_control: { type: "ephemeral", ...(ttl && { ttl }) } } };
}

function nameBlock(path: string, { isConverse }: Dialect): string {
  if (/^(?:system|messages\.\d+)$/.test(path))
    return `the last block of ${path}${isConverse ? "" : " (send a string as one text block)"}`;
  // A `cachePoint` shifts the indexes of the items after it, and the paths here do not count it.
  return isConverse ? `${path.replace(/^tools/, "toolConfig.tools")} (not counting cachePoint items)` : path;
}

function describeStep(step: FixStep, dialect: Dialect): Instruction[] {
  const { isConverse, isChat } = dialect;
  const shapeBlock = (block: Json): Json => (isConverse ? toConverseBlock(block) : block);
  switch (step.do) {
    case "resend":
      // There is nothing new to copy, and the advice says what to resend.
      return [];
    case "append":
      if (isChat) return [{ comment: "Append to the end of messages, and keep it there", value: step.message }];
      return [{ comment: "Append to messages, after the newest user message, and keep it there", value: step.message }];
    case "add_to_user":
      return step.blocks.map((block) => ({
        comment: "Add to the end of the newest user message, and keep it there",
        value: shapeBlock(block),
      }));
    case "add_tools":
      return [{ comment: "Add to the end of tools", value: step.tools }];
    case "set":
      return isConverse ? setConverseFields(step.fields) : [{ comment: "In the request", value: step.fields }];
    case "compact":
      return [
        {
          comment: "Send with the messages to summarise, then put the returned compaction block in their place",
          value: COMPACTION,
        },
      ];
    case "remove":
      return [{ comment: `Leave out ${isConverse ? toConversePath(step.path) : step.path}` }];
    case "insert":
      return [{ comment: `Insert at ${step.path}`, value: shapeBlock(step.block) }];
    case "move_message":
      return [{ comment: `Move messages.${step.from} to messages.${step.to}` }];
    case "mark":
      return [describeMarker(nameBlock(step.path, dialect), step.ttl, dialect)];
    case "mark_newest":
      return [describeMarker("the last block of the newest message, on every request", undefined, dialect)];
    case "unmark":
      return [{ comment: `Take the cache marker off ${step.path ? nameBlock(step.path, dialect) : "the request's top level"}` }];
    case "move_lines": {
      const comment = `Take this out of ${step.path}, and send it as a new last block, after the marker. Its values vary`;
      return [{ comment, value: shapeBlock({ type: "text", text: step.lines.join("\n") }) }];
    }
    case "sort_tools":
      return [{ comment: "Sort the tools by name, and the keys of each schema" }];
    case "warm_up": {
      const comment = "Before the calls, send one of them once with this and without streaming, and wait for its reply";
      return [{ comment, value: isConverse ? { inferenceConfig: { maxTokens: 0 } } : { max_tokens: 0 } }];
    }
    case "drop_thinking": {
      const types = isConverse ? "reasoningContent" : "thinking and redacted_thinking";
      const thinking = isChat ? "thinking (thinking_blocks, reasoning_details)" : `${types} blocks`;
      return [{ comment: `Remove all ${thinking} from messages.${step.fromMessage} on, in the stored history too` }];
    }
  }
}

const PYTHON_CONSTANTS: Record<string, string> = { true: "True", false: "False", null: "None" };

function printValue(value: Json, language: RecipeLanguage): string {
  const json = JSON.stringify(value, null, 2);
  if (language !== "python") return json;
  // Each value ends a line, and a string ends with a quote, so a word at the end of a line is never inside a string.
  return json.replace(/(?:true|false|null)(?=,?\n)/g, (word) => PYTHON_CONSTANTS[word] ?? word);
}

export const printComment = (text: string, { language }: Dialect): string => `${LANGUAGES[language].lineComment} ${text}`;

/** A fix's steps as commented values to copy, never shortened. Null if no step has anything to show. */
export function printSnippet(steps: FixStep[], dialect: Dialect): string | null {
  const paragraphs = steps
    .flatMap((step) => describeStep(step, dialect))
    .map(({ comment, value }) => {
      const heading = printComment(comment, dialect);
      return value === undefined ? heading : `${heading}\n${printValue(value, dialect.language)}`;
    });
  return paragraphs.join("\n\n") || null;
}
