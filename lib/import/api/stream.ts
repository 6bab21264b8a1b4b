import { createParser } from "eventsource-parser";
import { asObject, asString, type JsonObject } from "@/lib/base/json";
import { type JsonNode, parseJson } from "@/lib/json/node";
import type { JsonContext } from "@/lib/json/scanner";
import { buildArrayText, buildObjectText } from "@/lib/json/text";

/** A response body after decoding, decompressing and stream assembly. */
export interface ReplyBody {
  /** JSON text in the Messages API's shape, or null if nothing usable arrived. */
  text: string | null;
  /** The stream ended early or was damaged, so `text` may lack blocks. */
  partial: boolean;
  /** The logged body starts like JSON but does not parse, so it was cut or garbled. */
  unreadable?: boolean;
  /** The real status of an error that a gateway sent with the status 200. */
  status?: number;
  /** Set for a chat completion: whether it shows thinking, and whether any of that has a signature. */
  chatThinking?: "signed" | "unsigned" | "none";
}

/** An object's members, each as JSON text. */
type Fields = Map<string, string | undefined>;

interface Block {
  fields: Fields;
  /** The text accumulated so far for each field that arrives in deltas. */
  accumulated: Map<"text" | "thinking" | "signature", string>;
  inputJson: string;
  citations: (string | undefined)[];
  stopped: boolean;
}

export function isSseText(text: string): boolean {
  return /^(?:event|data):/m.test(text.slice(0, 2048));
}

/** Returns the `data` of each server-sent event. */
export function parseSseEvents(text: string): string[] {
  const events: string[] = [];
  createParser({ onEvent: ({ data }) => events.push(data) }).feed(`${text}\n\n`);
  return events;
}

export function parseEvent(text: string): JsonObject | null {
  try {
    return asObject(JSON.parse(text));
  } catch {
    return null;
  }
}

/** Assembles the events of one stream into the message that the same call would have returned without streaming. */
class MessageAssembler {
  private message: Fields | null = null;
  private usage: Fields = new Map();
  private readonly blocks = new Map<unknown, Block>();
  private error: string | null = null;
  private finished = false;
  private damaged = false;

  constructor(private readonly json: JsonContext) {}

  add(text: string): void {
    const event = parseEvent(text);
    // Most events are small text deltas, for which `JSON.parse` is enough. The rest are parsed again to keep their exact JSON.
    const parseExact = (): JsonNode => parseJson(text, this.json);
    if (event === null) this.damaged ||= !this.finished;
    else if (event.type === "content_block_delta")
      this.applyDelta(this.blocks.get(event.index), asObject(event.delta), parseExact);
    else if (event.type === "message_start") this.start(parseExact().get("message"));
    else if (event.type === "content_block_start") this.startBlock(event.index, parseExact().get("content_block"));
    else if (event.type === "content_block_stop") this.stopBlock(event.index, Boolean(event.incomplete));
    else if (event.type === "message_delta") this.finish(parseExact());
    else if (event.type === "message_stop") this.finished = true;
    else if (event.type === "error") this.error = parseExact().text() ?? null;
  }

  buildReply(): ReplyBody {
    if (!this.message) return { text: this.error, partial: this.error === null };
    const blocks = [...this.blocks.values()].map((block) => this.buildBlockText(block));
    this.message.set("content", buildArrayText(blocks));
    if (this.usage.size > 0) this.message.set("usage", buildObjectText(this.usage));
    return { text: buildObjectText(this.message), partial: !this.finished || this.damaged || this.error !== null };
  }

  private start(message: JsonNode): void {
    this.message = message.memberTexts();
    this.usage = message.get("usage").memberTexts();
    for (const [index, block] of message.get("content").items().entries()) {
      this.startBlock(index, block);
      this.stopBlock(index, false);
    }
  }

  private startBlock(index: unknown, block: JsonNode): void {
    const citations = block.get("citations").items();
    this.blocks.set(index, {
      fields: block.memberTexts(),
      accumulated: new Map(),
      inputJson: "",
      citations: citations.map((citation) => citation.text()),
      stopped: false,
    });
  }

  /** A block that the API marks as incomplete is left out of `content`. */
  private stopBlock(index: unknown, incomplete: boolean): void {
    const block = this.blocks.get(index);
    if (incomplete) this.blocks.delete(index);
    else if (block) block.stopped = true;
  }

  private applyDelta(block: Block | undefined, delta: JsonObject, parseExact: () => JsonNode): void {
    if (!block) {
      this.damaged = true;
    } else if (delta.type === "text_delta" || delta.type === "thinking_delta") {
      const field = delta.type === "text_delta" ? "text" : "thinking";
      const before = block.accumulated.get(field) ?? asString(JSON.parse(block.fields.get(field) ?? "null")) ?? "";
      block.accumulated.set(field, before + (asString(delta[field]) ?? ""));
    } else if (delta.type === "signature_delta") {
      // The SDKs replace the signature on each delta rather than append to it, so the last one is what gets replayed.
      block.accumulated.set("signature", asString(delta.signature) ?? "");
    } else if (delta.type === "input_json_delta") {
      block.inputJson += asString(delta.partial_json) ?? "";
    } else if (delta.type === "citations_delta") {
      block.citations.push(parseExact().get("delta", "citation").text());
    } else if (delta.type === "compaction_delta") {
      for (const [key, text] of parseExact().get("delta").memberTexts()) if (key !== "type") block.fields.set(key, text);
    } else {
      // An unknown type of delta leaves the block incomplete.
      this.damaged = true;
    }
  }

  /**
   * Applies `message_delta`. Its token counts are running totals, and its `input_transformations` replaces that of
   * `message_start`.
   */
  private finish(event: JsonNode): void {
    for (const [key, value] of [...event.get("delta").members(), ...event.members()])
      if (value.exists && !["type", "delta", "usage"].includes(key)) this.message?.set(key, value.text());
    for (const [key, value] of event.get("usage").members()) if (value.exists) this.usage.set(key, value.text());
    this.finished ||= event.get("delta", "stop_reason").exists;
  }

  private buildBlockText({ fields, accumulated, inputJson, citations, stopped }: Block): string | undefined {
    for (const [field, text] of accumulated) fields.set(field, JSON.stringify(text));
    if (citations.length > 0) fields.set("citations", buildArrayText(citations));
    const input = inputJson.trim() === "" ? fields.get("input") : parseJson(inputJson, this.json).text();
    if (input !== undefined) fields.set("input", input);
    // An incomplete tool input cannot be compared with the input that the client sends back.
    else if (inputJson !== "") this.damaged = true;
    // An unfinished block is kept only if its start is useful: text, or thinking whose signature arrived.
    return stopped || this.finished || accumulated.has("text") || accumulated.has("signature")
      ? buildObjectText(fields)
      : undefined;
  }
}

export function assembleMessage(events: string[], json: JsonContext): ReplyBody {
  const assembler = new MessageAssembler(json);
  for (const event of events) assembler.add(event);
  return assembler.buildReply();
}
