import { asArray, asObject, asString, type Json } from "@/lib/base/json";
import {
  type AnalysedRequest,
  type Block,
  type Examination,
  type Message,
  messagesUpTo,
  replayedBlocks,
  turnsOf,
} from "@/lib/engine";
import { mediaIn, readableText } from "@/lib/log/content-text";
import { blocksOf, isMedia, isThinking } from "@/lib/model/blocks";
import type { TranscriptBlock, TranscriptMessage, TranscriptPage } from "@/lib/protocol/session-detail";

const MAX_BLOCK_TEXT = 6000;
const MAX_BLOCKS = 300;

function textOf(block: Json): string {
  const fields = asObject(block);
  if (isThinking(block)) return asString(fields.thinking) ?? "";
  if (isMedia(block)) return asString(fields.title) ?? "";
  if (fields.input !== undefined) return JSON.stringify(fields.input, null, 2);
  if (fields.type === "tool_result") return blocksOf(fields.content).map(textOf).join("\n");
  return asString(fields.text) ?? asString(fields.description) ?? asString(fields.content) ?? readableText(block);
}

function blockOf(block: Json, path: string, thinking: TranscriptBlock["thinking"] = null): TranscriptBlock {
  const { type, name } = asObject(block);
  const text = textOf(block);
  return {
    path,
    type: asString(type) ?? "tool",
    name: asString(name),
    text: text.slice(0, MAX_BLOCK_TEXT),
    omitted: Math.max(0, text.length - MAX_BLOCK_TEXT),
    media: mediaIn(block).slice(0, 20),
    thinking,
  };
}

export function transcriptOf(
  request: AnalysedRequest,
  offset: number,
  limit: number,
  { content, timeline, mask }: Examination,
): TranscriptPage {
  const { exchange, conversation, reply } = request;
  const indexOf = (block: Block): number => timeline.trackOf(conversation, block)?.index ?? -1;
  const turns = turnsOf(request.judgement);
  const thinking = new Map<string, TranscriptBlock["thinking"]>();
  for (const { placed, block, fate, verdict, reported } of replayedBlocks(request))
    thinking.set(placed.path, { blockIndex: indexOf(block), fate, verdict, reported });
  for (const block of reply?.blocks ?? []) {
    const produced = { blockIndex: indexOf(block), fate: "produced" as const, verdict: null, reported: null };
    thinking.set(`reply.content.${block.origin.thinking.contentIndex}`, produced);
  }
  const stripped = new Map(turns.map((turn) => [`messages.${turn.turn.from.length}`, turn.stripped]));

  const message = (facts: Message, path: string) => (): TranscriptMessage => {
    const { role, content: sent, ...settings } = mask().content(facts.read());
    const blocks = blocksOf(sent)
      .slice(0, MAX_BLOCKS)
      .map((block, index) => blockOf(block, `${path}.content.${index}`, thinking.get(`${path}.content.${index}`)));
    if (Object.keys(settings).length > 0) blocks.push({ ...blockOf(settings, path), type: "settings" });
    return { path, role: facts.role, blocks, strippedBlockIndexes: stripped.get(path)?.map(indexOf) ?? [] };
  };
  let opener = exchange;
  while (opener.continues) opener = opener.continues;
  const setup = (["system", "tools"] as const).flatMap((part) => {
    const hash = opener.logged[part];
    if (!hash) return [];
    return (): TranscriptMessage => {
      const value = mask().content(content.value(hash));
      const members = part === "system" ? blocksOf(value) : asArray(value);
      const blocks = members.slice(0, MAX_BLOCKS).map((block, index) => blockOf(block, `${part}.${index}`));
      return { path: part, role: part, blocks, strippedBlockIndexes: [] };
    };
  });
  // Only the entries of the page are read.
  const entries = [
    ...setup,
    ...messagesUpTo(exchange.history).map((facts, index) => message(facts, `messages.${index}`)),
    ...(exchange.reply ? [message(exchange.reply, "reply")] : []),
  ];
  return {
    total: entries.length,
    offset,
    messages: entries.slice(offset, offset + limit).map((read) => read()),
  };
}
