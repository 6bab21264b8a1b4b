import type { AnalysedRequest, Conversation } from "@/lib/analysis/analyse";
import { removableBlocks } from "@/lib/analysis/judge/removable-blocks";
import { blocksIn } from "@/lib/analysis/judge/verdicts";
import { parseJson } from "@/lib/json/node";
import { arrayText, objectText } from "@/lib/json/text";
import { type ContentStore, messagesOf } from "@/lib/model/content-store";
import { NO_LIMITS } from "@/lib/model/limits";
import { groupBy } from "@/lib/model/maps";
import { bodyText } from "@/lib/model/request-body";
import type { RepairedRequest } from "./types";

/** Null where nothing is left: the API refuses an empty message. JSON.parse would reorder keys and round numbers. */
function withoutBlocks(messageText: string, contentIndexes: number[]): string | null {
  const message = parseJson(messageText, { limits: NO_LIMITS, cache: null });
  const blocks = message.get("content").items();
  const kept = blocks.flatMap((block, index) => (contentIndexes.includes(index) ? [] : block.text()));
  return kept.length > 0 ? objectText(message.memberTexts().set("content", arrayText(kept))) : null;
}

/** A thread continuation sends no blocks of its own, so there is nothing to take out of it. */
export function repairRequest(request: AnalysedRequest, content: ContentStore): RepairedRequest {
  const { logged, continuesId } = request.exchange;
  const sent = continuesId === null ? blocksIn(request.judgement) : [];
  const removable = removableBlocks(request);
  const [removed, kept] = [sent.filter((block) => removable.has(block)), sent.filter((block) => !removable.has(block))];
  const byMessage = groupBy(removed, ({ placed }) => placed.messageIndex);
  const messages = messagesOf(logged.messages).flatMap((hash, index) => {
    const indexes = byMessage.get(index)?.map(({ placed }) => placed.thinking.contentIndex);
    return indexes ? (withoutBlocks(content.text(hash), indexes) ?? []) : content.text(hash);
  });
  return {
    body: bodyText(content, logged, messages),
    removedPaths: removed.map(({ placed }) => placed.path),
    keptBlocks: kept.length,
    unknownBlocks: kept.filter(({ verdict }) => verdict === "unknown").length,
    cautions: [],
  };
}

export function lastRequest({ requests }: Conversation): AnalysedRequest | undefined {
  return requests.findLast(({ exchange }) => exchange.logged.endpoint !== "count_tokens") ?? requests.at(-1);
}

/** The conversation's last request, if blocks must leave it before it passes. */
export function stuckRequest(conversation: Conversation): AnalysedRequest | undefined {
  const last = lastRequest(conversation);
  return last?.exchange.continuesId === null && removableBlocks(last).size > 0 ? last : undefined;
}
