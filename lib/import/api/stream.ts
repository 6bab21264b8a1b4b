import { createParser } from "eventsource-parser";
import { asObject, asString, type JsonObject } from "@/lib/base/json";
import { type JsonNode, parseJson } from "@/lib/json/node";
import type { JsonContext } from "@/lib/json/scanner";
import { arrayText, objectText } from "@/lib/json/text";

export interface ReplyBody {
  /** JSON text in the Messages API's shape; null where nothing usable arrived. */
  text: string | null;
  partial: boolean;
  /** The logged body starts like JSON but does not parse, so it was cut or garbled. */
  unreadable?: boolean;
}

type Fields = Map<string, string | undefined>;

interface Block {
  fields: Fields;
  /** The fields that arrive in pieces. */
  grown: Map<"text" | "thinking" | "signature", string>;
  inputJson: string;
  citations: (string | undefined)[];
  stopped: boolean;
}

export function isEventText(text: string): boolean {
  return /^(?:event|data):/m.test(text.slice(0, 2048));
}

/** The JSON text of each server-sent event. */
export function eventsOfText(text: string): string[] {
  const events: string[] = [];
  createParser({ onEvent: ({ data }) => events.push(data) }).feed(`${text}\n\n`);
  return events;
}

function parseEvent(text: string): JsonObject | null {
  try {
    return asObject(JSON.parse(text));
  } catch {
    return null;
  }
}

/** Puts the events of one stream together again as the message that a call without streaming would have got. */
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
    // Most events are small deltas of text. Only the others are read again for their exact JSON.
    const exact = (): JsonNode => parseJson(text, this.json);
    if (event === null) this.damaged ||= !this.finished;
    else if (event.type === "content_block_delta") this.grow(this.blocks.get(event.index), asObject(event.delta), exact);
    else if (event.type === "message_start") this.start(exact().get("message"));
    else if (event.type === "content_block_start") this.startBlock(event.index, exact().get("content_block"));
    else if (event.type === "content_block_stop") this.stopBlock(event.index, Boolean(event.incomplete));
    else if (event.type === "message_delta") this.finish(exact());
    else if (event.type === "message_stop") this.finished = true;
    else if (event.type === "error") this.error = exact().text() ?? null;
  }

  result(): ReplyBody {
    if (!this.message) return { text: this.error, partial: this.error === null };
    const blocks = [...this.blocks.values()].map((block) => this.blockText(block));
    this.message.set("content", arrayText(blocks));
    if (this.usage.size > 0) this.message.set("usage", objectText(this.usage));
    return { text: objectText(this.message), partial: !this.finished || this.damaged || this.error !== null };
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
      grown: new Map(),
      inputJson: "",
      citations: citations.map((citation) => citation.text()),
      stopped: false,
    });
  }

  /** A block that the API marks incomplete is no part of `content`. */
  private stopBlock(index: unknown, incomplete: boolean): void {
    const block = this.blocks.get(index);
    if (incomplete) this.blocks.delete(index);
    else if (block) block.stopped = true;
  }

  private grow(block: Block | undefined, delta: JsonObject, exact: () => JsonNode): void {
    if (!block) {
      this.damaged = true;
    } else if (delta.type === "text_delta" || delta.type === "thinking_delta") {
      const field = delta.type === "text_delta" ? "text" : "thinking";
      const before = block.grown.get(field) ?? asString(JSON.parse(block.fields.get(field) ?? "null")) ?? "";
      block.grown.set(field, before + (asString(delta[field]) ?? ""));
    } else if (delta.type === "signature_delta") {
      // The SDKs take a signature as whole, and so replay the last one.
      block.grown.set("signature", asString(delta.signature) ?? "");
    } else if (delta.type === "input_json_delta") {
      block.inputJson += asString(delta.partial_json) ?? "";
    } else if (delta.type === "citations_delta") {
      block.citations.push(exact().get("delta", "citation").text());
    } else if (delta.type === "compaction_delta") {
      for (const [key, text] of exact().get("delta").memberTexts()) if (key !== "type") block.fields.set(key, text);
    } else {
      // A kind of delta that is newer than this reader: the block is not known in full.
      this.damaged = true;
    }
  }

  /** Counts are totals so far, and `input_transformations` here replaces that of `message_start`. */
  private finish(event: JsonNode): void {
    for (const [key, value] of [...event.get("delta").members(), ...event.members()])
      if (value.exists && !["type", "delta", "usage"].includes(key)) this.message?.set(key, value.text());
    for (const [key, value] of event.get("usage").members()) if (value.exists) this.usage.set(key, value.text());
    this.finished ||= event.get("delta", "stop_reason").exists;
  }

  private blockText({ fields, grown, inputJson, citations, stopped }: Block): string | undefined {
    for (const [field, text] of grown) fields.set(field, JSON.stringify(text));
    if (citations.length > 0) fields.set("citations", arrayText(citations));
    const input = inputJson.trim() === "" ? fields.get("input") : parseJson(inputJson, this.json).text();
    if (input !== undefined) fields.set("input", input);
    // Half a tool input cannot be compared with what the client made of it.
    else if (inputJson !== "") this.damaged = true;
    // A block that was cut short is kept only where its start says something: text, or thinking that got its signature.
    return stopped || this.finished || grown.has("text") || grown.has("signature") ? objectText(fields) : undefined;
  }
}

export function assembleMessage(events: string[], json: JsonContext): ReplyBody {
  const assembler = new MessageAssembler(json);
  for (const event of events) assembler.add(event);
  return assembler.result();
}
