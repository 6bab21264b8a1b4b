import { asArray, asNumber, asObject, asString, isObject, type Json, type JsonObject } from "@/lib/base/json";
import { parseJson } from "@/lib/json/node";
import type { JsonContext } from "@/lib/json/scanner";
import {
  joinThoughts,
  readReasoningDetail,
  readThinkingBlock,
  type Thought,
  toThinkingBlock,
} from "../translations/chat-thinking";
import { translateChatReply } from "./chat-reply";
import { parseEvent, type ReplyBody } from "./stream";

/** Assembles the chunks of a streamed chat completion into the completion that the same call would have returned whole. */

interface ToolCall {
  index: number | null;
  id: string | null;
  name: string;
  argumentsText: string;
}

/** Whether a stream's event is a chunk, or a gateway's error in place of one. The Messages API's events all have a `type`. */
export function isChatChunk(eventText: string): boolean {
  const event = parseEvent(eventText);
  return event !== null && event.type === undefined && (Array.isArray(event.choices) || event.error !== undefined);
}

function readThoughts(delta: JsonObject): Thought[] {
  const blocks = asArray(delta.thinking_blocks).flatMap(readThinkingBlock);
  return blocks.length > 0 ? blocks : asArray(delta.reasoning_details).flatMap(readReasoningDetail);
}

class ChatAssembler {
  private readonly completion: JsonObject = {};
  private text = "";
  private summary: string | null = null;
  private hasReasoningText = false;
  private readonly thoughts: Thought[] = [];
  private readonly calls: ToolCall[] = [];
  private finishReason: string | null = null;
  private isDone = false;
  private isDamaged = false;

  add(eventText: string): void {
    const chunk = parseEvent(eventText);
    if (eventText.trim() === "[DONE]") this.isDone = true;
    else if (chunk === null) this.isDamaged ||= this.finishReason === null;
    else this.addChunk(chunk);
  }

  buildReply(json: JsonContext): ReplyBody {
    const isFinished = this.isDone || this.finishReason !== null;
    const isWhole = isFinished && !this.isDamaged && !this.completion.error;
    // A call whose arguments may be cut cannot be compared with the call that the client sends back.
    const calls = this.calls.filter(({ argumentsText }) => isWhole || parseEvent(argumentsText) !== null);
    const message = {
      content: this.text,
      provider_specific_fields: {
        compaction_blocks: this.summary === null ? [] : [{ type: "compaction", content: this.summary }],
      },
      reasoning: this.hasReasoningText && isWhole ? "(streamed)" : undefined,
      thinking_blocks: joinThoughts(this.thoughts)
        .filter(({ signature }) => isWhole || signature !== "")
        .map(toThinkingBlock),
      tool_calls: calls.map(({ id, name, argumentsText }) => ({ id, function: { name, arguments: argumentsText } })),
    };
    const completion = { ...this.completion, choices: [{ message, finish_reason: this.finishReason }] };
    const reply = translateChatReply(parseJson(JSON.stringify(completion), json), json);
    const isError = reply.chatThinking === undefined;
    return isError ? reply : { ...reply, partial: !isWhole };
  }

  private addChunk(chunk: JsonObject): void {
    for (const key of ["id", "model"]) this.completion[key] ||= chunk[key];
    if (isObject(chunk.usage)) this.completion.usage = chunk.usage;
    for (const choice of asArray(chunk.choices).map(asObject)) {
      if ((choice.index ?? 0) === 0) this.addDelta(asObject(choice.delta));
      // The client may continue with another choice than the first.
      else this.isDamaged = true;
      this.finishReason = asString(choice.finish_reason) || this.finishReason;
      this.completion.error ??= choice.error;
    }
    this.completion.error ??= chunk.error;
  }

  private addDelta(delta: JsonObject): void {
    const own = readThoughts(delta);
    const parts = asArray(delta.content).map(asObject);
    const gatewayFields = asObject(delta.provider_specific_fields);
    this.summary = asString(asObject(gatewayFields.compaction_delta).content) ?? this.summary;
    this.thoughts.push(...(own.length > 0 ? own : readThoughts(gatewayFields)));
    this.thoughts.push(...parts.flatMap(readThinkingBlock));
    this.text += asString(delta.content) ?? parts.map(({ text }) => asString(text) ?? "").join("");
    this.hasReasoningText ||= Boolean(delta.reasoning_content || delta.reasoning);
    for (const piece of asArray(delta.tool_calls)) this.addToCall(piece);
  }

  /** A piece with a new id starts a call, because some gateways give every call the index 0. */
  private addToCall(piece: Json): void {
    const { id: loggedId, index: loggedIndex, function: definition } = asObject(piece);
    const id = asString(loggedId) || null;
    const index = asNumber(loggedIndex);
    let call = this.calls.findLast((open) => (id === null ? index === null || open.index === index : open.id === id));
    if (!call) {
      call = { index, id, name: "", argumentsText: "" };
      this.calls.push(call);
    }
    call.name ||= asString(asObject(definition).name) ?? "";
    call.argumentsText += asString(asObject(definition).arguments) ?? "";
  }
}

export function assembleChat(events: string[], json: JsonContext): ReplyBody {
  const assembler = new ChatAssembler();
  for (const event of events) assembler.add(event);
  return assembler.buildReply(json);
}
