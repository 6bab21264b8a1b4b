import type { AnalysedRequest } from "@/lib/analysis/analysis";
import { listReplayedBlocks } from "@/lib/analysis/judge/fate";
import { listJudgedTurns } from "@/lib/analysis/judge/judgement";
import type { Block } from "@/lib/analysis/link/reply";
import { toClientPath } from "@/lib/analysis/read/chat-paths";
import type { Exchange } from "@/lib/analysis/read/exchange";
import { listMessages } from "@/lib/analysis/read/history/walks";
import type { Message } from "@/lib/analysis/read/message";
import { asArray, asObject, asString, type Json } from "@/lib/base/json";
import { describeMedia, toReadableText } from "@/lib/log/content-text";
import { isMedia, isThinking, toBlocks } from "@/lib/model/blocks";
import type { TranscriptBlock, TranscriptMessage, TranscriptPage } from "@/lib/protocol/session-detail";
import type { FullExamination } from "../examination";

const MAX_BLOCK_LENGTH = 6000;
const MAX_BLOCKS_PER_MESSAGE = 300;
const MAX_MEDIA_PER_BLOCK = 20;

/** Entries are lazy, so that only the messages on the requested page are parsed and masked. */
type LazyEntry = () => TranscriptMessage;

function extractText(block: Json): string {
  const fields = asObject(block);
  if (isThinking(block)) return asString(fields.thinking) ?? "";
  if (isMedia(block)) return asString(fields.title) ?? "";
  if (fields.input !== undefined) return JSON.stringify(fields.input, null, 2);
  if (fields.type === "tool_result") return toBlocks(fields.content).map(extractText).join("\n");
  return asString(fields.text) ?? asString(fields.description) ?? asString(fields.content) ?? toReadableText(block);
}

function buildBlock(block: Json, path: string, thinking: TranscriptBlock["thinking"] = null): TranscriptBlock {
  const { type, name } = asObject(block);
  const text = extractText(block);
  return {
    path,
    type: asString(type) ?? "tool",
    name: asString(name),
    text: text.slice(0, MAX_BLOCK_LENGTH),
    omitted: Math.max(0, text.length - MAX_BLOCK_LENGTH),
    media: describeMedia(block).slice(0, MAX_MEDIA_PER_BLOCK),
    thinking,
  };
}

/** Lists the system prompt and the tools. A thread continuation takes both from the request that opened the thread. */
function listSetupEntries(exchange: Exchange, { content, mask }: FullExamination): LazyEntry[] {
  let opener = exchange;
  while (opener.continues) opener = opener.continues;
  return (["system", "tools"] as const).flatMap((part) => {
    const hash = opener.logged[part];
    if (!hash) return [];
    return (): TranscriptMessage => {
      const value = mask().content(content.value(hash));
      const members = part === "system" ? toBlocks(value) : asArray(value);
      const blocks = members.slice(0, MAX_BLOCKS_PER_MESSAGE).map((block, index) => buildBlock(block, `${part}.${index}`));
      return { path: part, role: part, blocks, strippedBlockIndexes: [] };
    };
  });
}

/** Lists the request's messages and its reply. Each thinking block carries its verdict and its row on the timeline. */
function listMessageEntries(request: AnalysedRequest, { timeline, mask }: FullExamination): LazyEntry[] {
  const { exchange, conversation, reply } = request;
  const findBlockIndex = (block: Block): number => timeline.findTrack(conversation, block)?.index ?? -1;

  const thinkingByPath = new Map<string, TranscriptBlock["thinking"]>();
  for (const { placed, block, fate, verdict, reported } of listReplayedBlocks(request))
    thinkingByPath.set(placed.path, { blockIndex: findBlockIndex(block), fate, verdict, reported });
  for (const block of reply?.blocks ?? []) {
    const path = `reply.content.${block.asProduced.thinking.contentIndex}`;
    thinkingByPath.set(path, { blockIndex: findBlockIndex(block), fate: "produced", verdict: null, reported: null });
  }
  const strippedByPath = new Map(
    listJudgedTurns(request.judgement).map(({ turn, stripped }) => [`messages.${turn.from.length}`, stripped]),
  );

  function buildMessage(message: Message, path: string): TranscriptMessage {
    const { role, content, ...settings } = mask().content(message.read());
    const blocks = toBlocks(content)
      .slice(0, MAX_BLOCKS_PER_MESSAGE)
      .map((block, index) => buildBlock(block, `${path}.content.${index}`, thinkingByPath.get(`${path}.content.${index}`)));
    if (Object.keys(settings).length > 0) blocks.push({ ...buildBlock(settings, path), type: "settings" });
    return { path, role: message.role, blocks, strippedBlockIndexes: strippedByPath.get(path)?.map(findBlockIndex) ?? [] };
  }

  const entries = listMessages(exchange.history).map((message, index) => () => buildMessage(message, `messages.${index}`));
  const replyMessage = exchange.reply;
  if (replyMessage) entries.push(() => buildMessage(replyMessage, "reply"));
  return entries;
}

function addClientPath(message: TranscriptMessage, exchange: Exchange): TranscriptMessage {
  const clientPath = toClientPath(exchange, message.path);
  return clientPath === message.path ? message : { ...message, clientPath };
}

export function buildTranscriptPage(
  request: AnalysedRequest,
  offset: number,
  limit: number,
  examination: FullExamination,
): TranscriptPage {
  const entries = [...listSetupEntries(request.exchange, examination), ...listMessageEntries(request, examination)];
  return {
    total: entries.length,
    offset,
    messages: entries.slice(offset, offset + limit).map((readEntry) => addClientPath(readEntry(), request.exchange)),
  };
}
