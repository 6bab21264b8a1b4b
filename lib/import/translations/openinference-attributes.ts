import { asObject, asString, isObject, type Json, type JsonObject } from "@/lib/base/json";
import { getOrCreate } from "@/lib/base/maps";
import { CUT_BEFORE, NOT_LOGGED } from "@/lib/log/masks";
import type { TraceSpan } from "../spans/span";
import { type LoggedTokenCounts, makeTextBlock, parseToolInput, type RebuiltPrompt } from "./rebuilt";

/**
 * Reads the numbered attributes in which OpenInference repeats a call, such as `llm.input_messages.3.message.role`. They are all
 * that is left of a long call in Python, where OpenTelemetry drops the oldest attributes. They are written in this order:
 *
 *     input.value, the messages from the first on, the system prompt as message 0, the tools, the settings, the reply
 *
 * Their messages lack documents, citations, server tools' blocks, error flags and all but the last result of a message. So they
 * can be compared only with each other. The system prompt and the tools are exact.
 *
 * Invariant: whatever is written after a surviving attribute has survived too, and nothing else is taken to be complete.
 */

/** What OpenInference writes in place of a value that it was told to hide. */
export const HIDDEN = "__REDACTED__";

const MESSAGE_KEY = /^llm\.(input|output)_messages\.(\d{1,6})\.message\.(?:contents\.(\d{1,6})\.)?(.+)/;
const RESULT_BLOCK_TYPES = new Set(["text", "image", "document", "search_result", "tool_reference"]);
/** Placeholders keep paths as the API counts them. Their number is limited, so that a small span cannot ask for a huge request. */
const MAX_PLACEHOLDERS = 2000;

type Fields = Map<string, string>;

interface FlatMessage {
  fields: Fields;
  blocks: Map<number, Fields>;
}

const sortByIndex = <Item>(items: Map<number, Item>): [number, Item][] => [...items].sort(([a], [b]) => a - b);

function translateImage(url: string | undefined): JsonObject {
  const [prefix, mediaType] = /^data:([\w/.+-]+);base64,/.exec(url ?? "") ?? [];
  return {
    type: "image",
    source: prefix ? { type: "base64", media_type: mediaType, data: url?.slice(prefix.length) } : NOT_LOGGED,
  };
}

function translateBlock(fields: Fields): JsonObject | null {
  const text = fields.get("message_content.text") ?? "";
  const data = fields.get("message_content.data");
  switch (fields.get("message_content.type")) {
    case "text":
      return makeTextBlock(text);
    case "reasoning":
      if (data) return { type: "redacted_thinking", data };
      return { type: "thinking", thinking: text, signature: fields.get("message_content.signature") ?? "" };
    case "tool_use":
      return {
        type: "tool_use",
        id: fields.get("tool_call.id"),
        name: fields.get("tool_call.function.name"),
        input: parseToolInput(fields.get("tool_call.function.arguments") ?? ""),
      };
    case "image":
      return translateImage(fields.get("message_content.image.image.url"));
    default:
      return null;
  }
}

/** A result's content is its text, or the JSON of its blocks. */
function translateResultContent(text: string | undefined): Json | undefined {
  const parsed = text?.startsWith("[") ? parseToolInput(text) : null;
  const isBlocks = Array.isArray(parsed) && parsed.every((block) => RESULT_BLOCK_TYPES.has(asString(asObject(block).type) ?? ""));
  return isBlocks ? parsed : text;
}

export const readTokenCounts = (span: TraceSpan): LoggedTokenCounts => ({
  prompt: span.number("llm.token_count.prompt"),
  output: span.number("llm.token_count.completion"),
  read: span.number("llm.token_count.prompt_details.cache_read"),
  written: span.number("llm.token_count.prompt_details.cache_write"),
});

export class NumberedAttributes {
  private readonly input = new Map<number, FlatMessage>();
  private readonly output = new Map<number, FlatMessage>();
  /** The length at which a limit cuts texts, if one is seen to have cut this span. */
  private readonly cutLength: number;
  private placeholders = 0;

  constructor(private readonly span: TraceSpan) {
    const wholeKeys = ["input.value", "output.value", "llm.invocation_parameters"];
    // Python counts code points, which are never more than the units that JavaScript counts.
    this.cutLength = Math.min(...wholeKeys.map((key) => (span.json(key).cut ? [...(span.string(key) ?? "")].length : Infinity)));
    for (const key of span.attributes.keys()) {
      const [, side, messageIndex, blockIndex, name] = MESSAGE_KEY.exec(key) ?? [];
      if (!name) continue;
      const messages = side === "input" ? this.input : this.output;
      const message = getOrCreate(messages, Number(messageIndex), (): FlatMessage => ({ fields: new Map(), blocks: new Map() }));
      const fields = blockIndex ? getOrCreate(message.blocks, Number(blockIndex), (): Fields => new Map()) : message.fields;
      fields.set(name, this.readText(key));
    }
  }

  get isCut(): boolean {
    return this.cutLength < Infinity;
  }

  get hasInput(): boolean {
    return this.input.size > 0;
  }

  /** Masked texts all look alike, so two histories that have lost their beginnings cannot be lined up by them. */
  get hasMaskedText(): boolean {
    const allFields = [...this.input.values(), ...this.output.values()].flatMap(({ fields, blocks }) => [
      fields,
      ...blocks.values(),
    ]);
    return allFields.some((fields) => fields.get("content") === NOT_LOGGED || fields.get("message_content.text") === NOT_LOGGED);
  }

  /** The messages that survive whole, behind placeholders for those before them. */
  readPrompt(): RebuiltPrompt {
    const firstIndex = this.findSystemMessage() ? 1 : 0;
    const whole = sortByIndex(this.input).filter(([index, { fields }]) => index >= firstIndex && fields.has("role"));
    const lostCount = whole[0] ? whole[0][0] - firstIndex : 1;
    const lost = this.takePlaceholders(lostCount).map((index) => ({ role: "user", content: index === 0 ? CUT_BEFORE : [] }));
    const messages = whole.map(([, message]) => ({ role: message.fields.get("role"), content: this.readContent(message) }));
    return { system: this.readSystem(), tools: this.readTools(), messages: [...lost, ...messages] };
  }

  /** Returns null if the span does not show the system prompt. */
  readSystem(): Json[] | null {
    const system = this.findSystemMessage();
    if (system) return this.readContent(system);
    return [...this.input.values()].some(({ fields }) => fields.has("role")) ? [] : null;
  }

  /** Returns null if a tool may be missing. A setting hides them all, so a span without tools does not show that there were none. */
  readTools(): Json[] | null {
    const tools: Json[] = [];
    const getKey = (): string => `llm.tools.${tools.length}.tool.json_schema`;
    while (this.span.attributes.has(getKey())) tools.push(parseToolInput(this.readText(getKey())));
    return tools.length > 0 && tools.every(isObject) ? tools : null;
  }

  /** The reply's blocks, with masks for what is hidden or cut. Returns null if its beginning is missing. */
  readReply(): JsonObject[] | null {
    const reply = this.output.get(0);
    return reply?.fields.has("role") ? this.readContent(reply) : null;
  }

  /** The reply's blocks by position, with null for a block of a kind that is not logged. Returns null if any is hidden or cut. */
  readExactReply(): (JsonObject | null)[] | null {
    const blocks = this.output.get(0)?.blocks;
    if (!blocks || [...blocks.values()].some((fields) => [...fields.values()].includes(NOT_LOGGED))) return null;
    return this.placeBlocks(blocks);
  }

  private readText(key: string): string {
    const text = this.span.string(key) ?? "";
    return text === HIDDEN || text.length >= this.cutLength ? NOT_LOGGED : text;
  }

  /** A system-role message without content only sets the effort, and is the first message of a call without a system prompt. */
  private findSystemMessage(): FlatMessage | null {
    const first = this.input.get(0);
    return first?.fields.get("role") === "system" && (first.fields.has("content") || first.blocks.size > 0) ? first : null;
  }

  private readContent({ fields, blocks }: FlatMessage): JsonObject[] {
    const text = fields.get("content");
    const callId = fields.get("tool_call_id");
    // The API ignores blank text, so a blank block holds the place of one that is not logged.
    const placed = this.placeBlocks(blocks).map((block) => block ?? makeTextBlock(""));
    if (callId === undefined) return text === undefined ? placed : [makeTextBlock(text)];
    const result = { type: "tool_result", tool_use_id: callId, content: translateResultContent(text) };
    // Results come first in a message, so the last result stands just before the first block that has a number.
    const firstNumbered = placed.findIndex((block) => block.text !== "");
    return placed.toSpliced(Math.max(firstNumbered - 1, 0), firstNumbered > 0 ? 1 : 0, result);
  }

  private placeBlocks(blocks: Map<number, Fields>): (JsonObject | null)[] {
    let next = 0;
    return sortByIndex(blocks).flatMap(([index, fields]) => {
      const gap = this.takePlaceholders(index - next).map(() => null);
      next = index + 1;
      return [...gap, translateBlock(fields)];
    });
  }

  /** Returns the numbers from 0 to `count - 1`, or fewer once the span has used up its placeholders. */
  private takePlaceholders(count: number): number[] {
    const length = Math.min(count, Math.max(MAX_PLACEHOLDERS - this.placeholders, 1));
    this.placeholders += length;
    return Array.from({ length }, (_, index) => index);
  }
}
