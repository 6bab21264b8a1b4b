import type { AnalysedRequest } from "@/lib/analysis/analysis";
import { type CacheBlock, toCacheBlock } from "@/lib/analysis/read/cache-block";
import type { Exchange } from "@/lib/analysis/read/exchange";
import { getTraits } from "@/lib/analysis/read/message-traits";
import { listUnloggedParts } from "@/lib/analysis/read/threads";
import { computeHash } from "@/lib/base/hash";
import { getOrCreate } from "@/lib/base/maps";
import { type CachePrompt, canReach, IN_SYSTEM, IN_TOOLS, type Marker, type PromptPoint } from "@/lib/cost/cache/prompt";
import type { ContentStore } from "@/lib/log/content-store";
import { getHost, hasCaveat } from "@/lib/log/log";
import {
  type CacheLifetime,
  canWarmCache,
  describeCacheSettings,
  getCacheMinimum,
  joinsToolRuns,
  LOOK_BACK_POSITIONS,
  readMarker,
} from "@/lib/model/cache-rules";
import { isOtherVendorModel } from "@/lib/model/models";
import { createMarkerTest, listMessageBlocks, type MessageBlocks } from "./prompt-blocks";
import { createOpeningReader } from "./prompt-opening";

/**
 * Reduces a request to a `CachePrompt`. It hashes the prompt block by block in the API's order, with the settings at the places
 * where the API writes them:
 *
 *     model │ tool 0, tool 1 │ speed │ system.0 │ tool_choice, thinking, effort │ messages.0.content.0 …
 *
 * Invariant: two points have the same key exactly when an entry written at one can be read at the other. Of a prompt's
 * thousands of points only a few dozen are kept: those that a marker reaches, and the opening.
 */

/** How many blocks of the messages count as the opening. A conversation's first request may hold many shared examples. */
const OPENING_BLOCKS = { first: 64, later: 4 };

/** A running hash of 53 bits, in two lanes. The blocks' identities come from SHA-256, so mixing them is enough. */
class PromptHasher {
  private high = 0;
  private low = 0;
  private characters = 0;

  add({ high, low, characters }: CacheBlock): void {
    const mixedHigh = Math.imul(this.high ^ high, 0x9e3779b1);
    const mixedLow = Math.imul(this.low ^ low, 0x85ebca6b);
    this.high = (mixedHigh ^ (mixedHigh >>> 15)) + mixedLow;
    this.low = mixedLow ^ (mixedLow >>> 13);
    this.characters += characters;
  }

  addSetting(text: string): void {
    this.add(toCacheBlock([computeHash(text)], 0, []));
  }

  toPoint(position: number, message: number, block: number | null): PromptPoint {
    const key = (this.high >>> 0) * 2 ** 21 + (this.low >>> 11);
    return { key, characters: this.characters, position, message, block };
  }
}

function assessFidelity(exchange: Exchange): CachePrompt["fidelity"] {
  const { logged, system, tools, history, model, rules } = exchange;
  const isRebuilt = (["translated", "lossy", "unproven", "unnamed_thread"] as const).some((caveat) => hasCaveat(logged, caveat));
  const isIncomplete = exchange.detached || listUnloggedParts(exchange).length > 0 || Boolean(history.end?.omitted);
  // After a fallback, the first counts in `usage` are those of the model that declined.
  if (isRebuilt || isIncomplete || exchange.fellBack || isOtherVendorModel(model, rules)) return "hidden";
  return system.masked || tools.masked || history.end?.masked ? "masked" : "exact";
}

/** Each model has its own cache on each platform. A log does not show the workspace, but another gateway may well use another. */
function describeScope({ exchange, conversation }: AnalysedRequest, fidelity: CachePrompt["fidelity"]): string {
  const { model, platform, logged, tools, history } = exchange;
  const place = platform === "other" ? getHost(logged) : platform === "unknown" ? "anthropic" : platform;
  const hasOnlyInlineTools = tools.tools.every(({ deferred }) => deferred) && Boolean(getTraits(history).inlineTool);
  return JSON.stringify([model, place, hasOnlyInlineTools, fidelity === "masked" && conversation.id]);
}

/** The points of a prompt, or of its start, with the markers among them. */
interface Points {
  points: PromptPoint[];
  markers: Marker[];
}

function hashSetup({ tools, system }: Exchange, beforeSystem: string, hasher: PromptHasher): Points {
  const setup: Points = { points: [], markers: [] };
  const add = (block: CacheBlock, message: number, index: number | null): void => {
    hasher.add(block);
    const point = hasher.toPoint(setup.points.length + 1, message, index);
    setup.points.push(point);
    if (block.marker) setup.markers.push({ point, lifetime: block.marker, automatic: false });
  };
  const loaded = tools.tools.filter(({ deferred }) => !deferred);
  for (const tool of loaded) if (!tool.renderedInSystem) add(tool.cache, IN_TOOLS, tool.index);
  hasher.addSetting(beforeSystem);
  for (const tool of loaded) if (tool.renderedInSystem) add(tool.cache, IN_TOOLS, tool.index);
  for (const block of system.blocks) add(block.cache, IN_SYSTEM, block.index);
  return setup;
}

/** For each block, its position. `start` is the number of positions before the messages. */
function countPositions({ blocks }: MessageBlocks, start: number, joinsRuns: boolean): number[] {
  let position = start;
  let previousType = "";
  return blocks.map((block) => {
    const type = block.kind === "content" ? block.type : "thinking";
    const continuesRun = joinsRuns && type === previousType && (type === "tool_use" || type === "tool_result");
    previousType = type;
    return continuesRun ? position : ++position;
  });
}

/** The markers on the messages, by the index of their block. The top-level marker goes on the last block that can take one. */
function findMessageMarkers(exchange: Exchange, { blocks, messageIndexes }: MessageBlocks): Map<number, Omit<Marker, "point">> {
  const markers = new Map<number, Omit<Marker, "point">>();
  const isInForce = createMarkerTest(exchange);
  blocks.forEach((block, index) => {
    const lifetime: CacheLifetime | null = block.cache.marker;
    if (lifetime && isInForce(messageIndexes[index] ?? 0, block)) markers.set(index, { lifetime, automatic: false });
  });
  const automatic = readMarker(exchange.params);
  const last = blocks.findLastIndex(({ kind }) => kind === "content");
  if (automatic && last >= 0 && !markers.has(last)) markers.set(last, { lifetime: automatic, automatic: true });
  return markers;
}

/** Hashes every block, and makes points for the first `openingCount`, for the last, and for those near a marker. */
function hashMessages(
  exchange: Exchange,
  messages: MessageBlocks,
  { positions, openingCount }: { positions: number[]; openingCount: number },
  hasher: PromptHasher,
): Points {
  const { blocks, messageIndexes } = messages;
  const markersByBlock = findMessageMarkers(exchange, messages);
  const markedBlocks = [...markersByBlock.keys()].sort((a, b) => a - b);
  const result: Points = { points: [], markers: [] };
  blocks.forEach((block, index) => {
    hasher.add(block.cache);
    const position = positions[index] ?? 0;
    const nextMarked = markedBlocks[result.markers.length];
    const isNearMarker = nextMarked !== undefined && (positions[nextMarked] ?? 0) - position < LOOK_BACK_POSITIONS;
    if (!isNearMarker && index >= openingCount && index < blocks.length - 1) return;
    const point = hasher.toPoint(position, messageIndexes[index] ?? 0, block.contentIndex);
    result.points.push(point);
    const marker = markersByBlock.get(index);
    if (marker) result.markers.push({ point, ...marker });
  });
  return result;
}

function buildCachePrompt(request: AnalysedRequest, content: ContentStore): CachePrompt {
  const { exchange, link } = request;
  const { params, rules, platform, logged, history } = exchange;
  const fidelity = assessFidelity(exchange);
  const messages = listMessageBlocks(request);
  const settings = describeCacheSettings(params, rules, messages);

  const hasher = new PromptHasher();
  hasher.addSetting(describeScope(request, fidelity));
  const setup = hashSetup(exchange, settings.beforeSystem, hasher);
  hasher.addSetting(settings.beforeMessages);
  const positions = countPositions(messages, setup.points.length, joinsToolRuns(platform));
  const openingCount = link ? OPENING_BLOCKS.later : OPENING_BLOCKS.first;
  const hashed = hashMessages(exchange, messages, { positions, openingCount }, hasher);

  const points = fidelity === "hidden" ? [] : [...setup.points, ...hashed.points];
  const markers = fidelity === "hidden" ? [] : [...setup.markers, ...hashed.markers];
  const lastTool = points.findLastIndex(({ message }) => message === IN_TOOLS);
  const parentLength = link?.shared.after.from.length ?? 0;
  return {
    fidelity,
    markers,
    reachable: points.filter(({ position }) => markers.some((marker) => canReach(marker, position))),
    opening: points.slice(Math.max(0, lastTool), setup.points.length + openingCount),
    end: hashed.points.at(-1) ?? hasher.toPoint(setup.points.length, history.length - 1, null),
    parentEnd: positions[messages.messageIndexes.findLastIndex((index) => index < parentLength)] ?? setup.points.length,
    hasImages: messages.hasImages,
    hasCitations: messages.hasCitations,
    minimum: getCacheMinimum(rules, platform),
    canPing: canWarmCache(params) && logged.endpoint === "messages" && params.thread === undefined,
    readOpening: !link && fidelity === "exact" ? createOpeningReader(content, logged) : null,
  };
}

/** Memoized, because a live session is priced again at every turn. */
const prompts = new WeakMap<AnalysedRequest, CachePrompt>();

/** Null for a request that does not touch the cache: a token count, or a call that failed. */
export function getCachePrompt(request: AnalysedRequest, content: ContentStore): CachePrompt | null {
  const { kind } = request.exchange;
  if (kind === "error" || kind === "count_tokens") return null;
  return getOrCreate(prompts, request, () => buildCachePrompt(request, content));
}
