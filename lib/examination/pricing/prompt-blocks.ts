import type { AnalysedRequest } from "@/lib/analysis/analysis";
import { findOutcome } from "@/lib/analysis/judge/fate";
import { listJudgedTurns } from "@/lib/analysis/judge/judgement";
import type { Exchange } from "@/lib/analysis/read/exchange";
import { listMessages, MessageFold } from "@/lib/analysis/read/history/walks";
import type { Content, Message, Thinking } from "@/lib/analysis/read/message";
import type { PromptContents } from "@/lib/model/cache-rules";
import { mixHigh, mixLow, type PrefixHash } from "./prefix-hash";

/**
 * The blocks of a request's messages that reach the model, and so the cache, as a list that points backwards. Requests that begin
 * alike share its nodes, so a turn hashes only its new blocks. The hashes start at the first message, whatever stands before it.
 */
export interface PlacedBlock extends PrefixHash, PromptContents {
  previous: PlacedBlock | null;
  block: Content | Thinking;
  message: number;
  /** The number of blocks up to here, and that number if a run of tool calls or of results counts once. */
  count: number;
  joinedCount: number;
  /** The nearest earlier block that has a marker. */
  previousMarked: PlacedBlock | null;
  /** The block at `MAX_OPENING_BLOCKS`, for the blocks after it. It spares a walk through the whole list. */
  openingEnd: PlacedBlock | null;
}

export const MAX_OPENING_BLOCKS = 64;

function continuesRun(previous: PlacedBlock | null, block: Content | Thinking): boolean {
  if (block.kind !== "content" || previous?.block.kind !== "content") return false;
  return block.type === previous.block.type && (block.type === "tool_use" || block.type === "tool_result");
}

/** A compaction block starts a new list, because the API ignores what precedes it. */
function placeBlock(last: PlacedBlock | null, block: Content | Thinking, message: number): PlacedBlock {
  const previous = block.kind === "content" && block.compaction ? null : last;
  const { cache } = block;
  const low = mixLow(previous?.low ?? 0, cache.low);
  return {
    previous,
    block,
    message,
    high: mixHigh(previous?.high ?? 0, cache.high, low),
    low,
    characters: (previous?.characters ?? 0) + cache.characters,
    count: (previous?.count ?? 0) + 1,
    joinedCount: (previous?.joinedCount ?? 0) + (continuesRun(previous, block) ? 0 : 1),
    previousMarked: previous?.block.cache.marker ? previous : (previous?.previousMarked ?? null),
    openingEnd: previous?.count === MAX_OPENING_BLOCKS ? previous : (previous?.openingEnd ?? null),
    hasImages: cache.hasImage || (previous?.hasImages ?? false),
    hasCitations: cache.hasCitations || (previous?.hasCitations ?? false),
  };
}

/** A turn-scoped message is part of no cache entry. `isLeftOut` names the thinking that the model does not see. */
function placeMessage(
  last: PlacedBlock | null,
  message: Message,
  index: number,
  isLeftOut?: (block: Thinking) => boolean,
): PlacedBlock | null {
  if (message.turnScoped) return last;
  let end = last;
  for (const block of message.blocks)
    if (block.kind === "content" || !(block.declined || isLeftOut?.(block))) end = placeBlock(end, block, index);
  return end;
}

const wholeHistories = new MessageFold<PlacedBlock | null>(null, placeMessage);

/** Half of the identity of each thinking block that the API dropped. With a target only its reports count, as the verdicts are another model's. */
function findDroppedThinking(request: AnalysedRequest): Set<number> {
  const { exchange, judgement, hypothetical } = request;
  const dropped = new Set<number>();
  for (const turn of listJudgedTurns(judgement, exchange.report.blocks.size > 0 ? undefined : "troubled")) {
    for (const judged of turn.blocks) {
      const { path, thinking } = judged.placed;
      const fate = hypothetical ? exchange.report.blocks.get(path)?.reported : findOutcome(judged, request).fate;
      if (fate === "dropped") dropped.add(thinking.cache.high);
    }
  }
  return dropped;
}

/** Returns the last block. It leaves out dropped thinking, and the thinking that an older model forgets at new user input. */
export function placeMessageBlocks(request: AnalysedRequest): PlacedBlock | null {
  const { history, rules } = request.exchange;
  const dropped = findDroppedThinking(request);
  const mayForget = !rules.keepsThinking && Boolean(request.judgement.last?.replayed);
  if (dropped.size === 0 && !mayForget) return wholeHistories.foldUpTo(history);

  const messages = listMessages(history);
  const keptFrom = mayForget ? messages.findLastIndex(({ newInput }) => newInput) : 0;
  const isDropped = ({ cache }: Thinking): boolean => dropped.has(cache.high);
  const isForgotten = (): boolean => true;
  return messages.reduce<PlacedBlock | null>(
    (last, message, index) => placeMessage(last, message, index, index < keptFrom ? isForgotten : isDropped),
    null,
  );
}

/** Walks back from `last` for as long as `isWanted` holds, and returns those blocks oldest first. */
export function listBlocksBack(last: PlacedBlock | null, isWanted: (placed: PlacedBlock) => boolean): PlacedBlock[] {
  const found: PlacedBlock[] = [];
  for (let node = last; node && isWanted(node); node = node.previous) found.push(node);
  return found.reverse();
}

export function findBlockBack(last: PlacedBlock | null, isWanted: (placed: PlacedBlock) => boolean): PlacedBlock | null {
  let node = last;
  while (node && !isWanted(node)) node = node.previous;
  return node;
}

/**
 * The blocks whose marker is in force, oldest first. A thread keeps the markers of the request that created it, except on that
 * request's last block, and those of earlier continuations lapse.
 */
export function listMarkedBlocks(last: PlacedBlock | null, exchange: Exchange): PlacedBlock[] {
  const marked: PlacedBlock[] = [];
  for (let node = last; node; node = node.previousMarked) if (node.block.cache.marker) marked.push(node);
  marked.reverse();
  if (!exchange.continues) return marked;

  let creator = exchange.continues;
  while (creator.continues) creator = creator.continues;
  const { length, end } = creator.history;
  const firstNew = exchange.history.length - (exchange.logged.messages?.length ?? 0);
  const isStored = ({ message, block }: PlacedBlock): boolean =>
    message < length && !(message === length - 1 && block === end?.content);
  return marked.filter((placed) => placed.message >= firstNew || isStored(placed));
}
