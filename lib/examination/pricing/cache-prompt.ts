import type { AnalysedRequest } from "@/lib/analysis/analysis";
import type { CacheBlock } from "@/lib/analysis/read/cache-block";
import type { Exchange } from "@/lib/analysis/read/exchange";
import { getTraits } from "@/lib/analysis/read/message-traits";
import type { SystemPrompt, ToolList } from "@/lib/analysis/read/setup";
import { listUnloggedParts } from "@/lib/analysis/read/threads";
import { getOrCreate } from "@/lib/base/maps";
import { type CachePrompt, canReach, IN_SYSTEM, IN_TOOLS, type Marker, type PromptPoint } from "@/lib/cost/cache/prompt";
import type { ContentStore } from "@/lib/log/content-store";
import { getHost, hasCaveat } from "@/lib/log/log";
import {
  type CacheSettings,
  canWarmCache,
  describeCacheSettings,
  getCacheMinimum,
  joinsToolRuns,
  LOOK_BACK_POSITIONS,
  type PromptContents,
  readMarker,
} from "@/lib/model/cache-rules";
import { isOtherVendorModel } from "@/lib/model/models";
import { EMPTY_PREFIX, extendBySetting, extendPrefix, type PrefixHash, toKey } from "./prefix-hash";
import {
  findBlockBack,
  listBlocksBack,
  listMarkedBlocks,
  MAX_OPENING_BLOCKS,
  type PlacedBlock,
  placeMessageBlocks,
} from "./prompt-blocks";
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
const OPENING_BLOCKS = { first: MAX_OPENING_BLOCKS, later: 4 };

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

/** The points of one part of a prompt, with the markers among them. */
interface Points {
  points: PromptPoint[];
  markers: Marker[];
}

/** `end` is the hash of all that stands before the messages. */
type Setup = Points & { end: PrefixHash };

function hashSetup({ tools, system }: Exchange, scope: string, settings: CacheSettings): Setup {
  const setup: Setup = { points: [], markers: [], end: extendBySetting(EMPTY_PREFIX, scope) };
  const add = (cache: CacheBlock, message: number, block: number | null): void => {
    setup.end = extendPrefix(setup.end, cache);
    const point = { key: toKey(setup.end), characters: setup.end.characters, position: setup.points.length + 1, message, block };
    setup.points.push(point);
    if (cache.marker) setup.markers.push({ point, lifetime: cache.marker, automatic: false });
  };
  const loaded = tools.tools.filter(({ deferred }) => !deferred);
  for (const tool of loaded) if (!tool.renderedInSystem) add(tool.cache, IN_TOOLS, tool.index);
  setup.end = extendBySetting(setup.end, settings.beforeSystem);
  for (const tool of loaded) if (tool.renderedInSystem) add(tool.cache, IN_TOOLS, tool.index);
  for (const block of system.blocks) add(block.cache, IN_SYSTEM, block.index);
  setup.end = extendBySetting(setup.end, settings.beforeMessages);
  return setup;
}

/** By the stored texts of `tools` and `system`, which most requests of a log share, and then by the settings. */
const setups = new WeakMap<ToolList, WeakMap<SystemPrompt, Map<string, Setup>>>();

function getSetup(exchange: Exchange, scope: string, settings: CacheSettings): Setup {
  const bySystem = getOrCreate(setups, exchange.tools, () => new WeakMap());
  const bySettings = getOrCreate(bySystem, exchange.system, () => new Map<string, Setup>());
  return getOrCreate(bySettings, scope + settings.beforeSystem + settings.beforeMessages, () =>
    hashSetup(exchange, scope, settings),
  );
}

/** The markers on the messages, in order. The top-level marker goes on the last block that can take one. */
function findMessageMarkers(exchange: Exchange, last: PlacedBlock | null): Map<PlacedBlock, Omit<Marker, "point">> {
  const markers = new Map<PlacedBlock, Omit<Marker, "point">>();
  for (const placed of listMarkedBlocks(last, exchange))
    markers.set(placed, { lifetime: placed.block.cache.marker ?? "5m", automatic: false });
  const automatic = readMarker(exchange.params);
  const eligible = findBlockBack(last, ({ block }) => block.kind === "content");
  if (automatic && eligible && !markers.has(eligible)) markers.set(eligible, { lifetime: automatic, automatic: true });
  return markers;
}

/** Makes points for the first `openingCount` blocks of the messages, and for those that a marker reaches. */
function findMessagePoints(exchange: Exchange, last: PlacedBlock | null, openingCount: number, placer: BlockPlacer): Points {
  const markersByBlock = findMessageMarkers(exchange, last);
  const openingEnd = findBlockBack(last?.openingEnd ?? last, ({ count }) => count <= openingCount);
  const blocks = listBlocksBack(openingEnd, () => true);
  for (const marked of markersByBlock.keys()) {
    const listed = blocks.at(-1)?.count ?? 0;
    const reach = placer.getPosition(marked) - LOOK_BACK_POSITIONS;
    blocks.push(...listBlocksBack(marked, (placed) => placed.count > listed && placer.getPosition(placed) > reach));
  }
  const result: Points = { points: [], markers: [] };
  for (const placed of blocks) {
    const point = placer.toPoint(placed);
    result.points.push(point);
    const marker = markersByBlock.get(placed);
    if (marker) result.markers.push({ point, ...marker });
  }
  return result;
}

/** Puts the blocks of the messages behind one request's setup. */
class BlockPlacer {
  constructor(
    private readonly setup: Setup,
    private readonly joinsRuns: boolean,
  ) {}

  getPosition(placed: PlacedBlock | null): number {
    return this.setup.points.length + ((this.joinsRuns ? placed?.joinedCount : placed?.count) ?? 0);
  }

  /** With null, it is the point just before the messages. */
  toPoint(placed: PlacedBlock | null): PromptPoint {
    const hash = extendPrefix(this.setup.end, placed ?? EMPTY_PREFIX);
    return {
      key: toKey(hash),
      characters: hash.characters,
      position: this.getPosition(placed),
      message: placed?.message ?? IN_SYSTEM,
      block: placed?.block.contentIndex ?? null,
    };
  }
}

const NO_POINTS: Points = { points: [], markers: [] };
const NO_CONTENTS: PromptContents = { hasImages: false, hasCitations: false };

function buildCachePrompt(request: AnalysedRequest, content: ContentStore): CachePrompt {
  const { exchange, link } = request;
  const { params, rules, platform, logged } = exchange;
  const fidelity = assessFidelity(exchange);
  const last = placeMessageBlocks(request);
  const contents = last ?? NO_CONTENTS;
  const setup = getSetup(exchange, describeScope(request, fidelity), describeCacheSettings(params, rules, contents));
  const placer = new BlockPlacer(setup, joinsToolRuns(platform));
  const openingCount = link ? OPENING_BLOCKS.later : OPENING_BLOCKS.first;
  const shownSetup = fidelity === "hidden" ? NO_POINTS : setup;
  const messages = fidelity === "hidden" ? NO_POINTS : findMessagePoints(exchange, last, openingCount, placer);

  const points = [...shownSetup.points, ...messages.points];
  const markers = [...shownSetup.markers, ...messages.markers];
  const lastTool = shownSetup.points.findLastIndex(({ message }) => message === IN_TOOLS);
  const parentLength = link?.shared.after.from.length ?? 0;
  return {
    fidelity,
    markers,
    reachable: points.filter(({ position }) => markers.some((marker) => canReach(marker, position))),
    opening: points.slice(Math.max(0, lastTool), setup.points.length + openingCount),
    end: placer.toPoint(last),
    parentEnd: placer.getPosition(findBlockBack(last, ({ message }) => message < parentLength)),
    hasImages: contents.hasImages,
    hasCitations: contents.hasCitations,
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
