import { computeHash } from "@/lib/base/hash";
import { asArray, asObject, isObject, type Json, type JsonObject } from "@/lib/base/json";
import { sumBy } from "@/lib/base/maps";
import type { Platform } from "@/lib/model/api-terms";
import { collectObjects, isThinking, OPAQUE_KEYS, toBlocks } from "@/lib/model/blocks";
import {
  type CacheLifetime,
  describeCacheSettings,
  findMarker,
  isRenderedInSystem,
  joinsToolRuns,
  readMarker,
  readPromptContents,
} from "@/lib/model/cache-rules";
import { canonicalise, canonicaliseTool, isAttributionBlock, isBlankText } from "@/lib/model/canonical";
import type { ModelRules } from "@/lib/model/model-table";
import { listToolChanges, listVisibleBlocks } from "./conversation";
import type { RenderedPoint } from "./prompt-cache";
import { estimateRunningTokens, estimateTokens } from "./tokens";

/**
 * A request's prompt as the model reads it, which is what is counted and cached. It runs:
 *
 *   tools · speed and citations · web tools · system blocks · the other settings · blocks of the messages
 *
 * Each tool and block is a point, whose hash covers everything before it. So another `tool_choice` changes the hash of every
 * block of the messages, and leaves the entries that end in `tools` or `system` readable.
 */

/** Which model reads the prompt, and where. Each pair has a cache of its own. */
export interface PromptReader {
  model: string;
  rules: ModelRules;
  platform: Platform;
}

/** A tool or block that the model reads. `role` is undefined outside the messages. */
interface RenderedPart {
  role?: Json | undefined;
  sent: JsonObject;
  /** Two parts are the same to the cache if they have the same identity. */
  identity: string;
  tokens: number;
}

/** Text that the API adds to the prompt. It takes no marker, and is no position for the look-back. */
interface AddedText {
  sent?: undefined;
  identity: string;
  tokens: number;
}

const isTurnScoped = ({ role, sent }: RenderedPart): boolean => role === "system" && sent.clear_at === "next_user_message";
const isNewInput = ({ role, sent }: RenderedPart): boolean => role === "user" && sent.type !== "tool_result";

/** The order of the keys in a tool's schema or input matters to the cache, although it does not to a signature. */
export function describeKeyOrder(value: Json): string {
  const objects = collectObjects(value);
  return [...OPAQUE_KEYS].flatMap((key) => objects.flatMap((object) => JSON.stringify(object[key]) ?? [])).join();
}

/** `sizes` has the size of the list through each member. */
function toParts(members: JsonObject[], sizes: number[], identify: (member: JsonObject) => string): RenderedPart[] {
  return members.map((sent, index) => ({
    sent,
    identity: identify(sent),
    tokens: (sizes[index] ?? 0) - (sizes[index - 1] ?? 0),
  }));
}

function renderTools(tools: JsonObject[]): RenderedPart[] {
  return toParts(tools, estimateRunningTokens(tools), (tool) => JSON.stringify(canonicaliseTool(tool)) + describeKeyOrder(tool));
}

function renderSystem(system: Json | undefined): RenderedPart[] {
  const blocks = toBlocks(system)
    .filter((block, index) => !isBlankText(block) && (index > 0 || !isAttributionBlock(block)))
    .map(asObject);
  const texts = blocks.map(({ text }) => text);
  const sizes = texts.map((_, index) => estimateTokens(texts.slice(0, index + 1).join("")));
  return toParts(blocks, sizes, (block) => JSON.stringify(canonicalise(block)));
}

function definesToolInline(body: JsonObject): boolean {
  return listVisibleBlocks(body).some((sent) => listToolChanges(sent).some(({ tool }) => isObject(asObject(tool).definition)));
}

/** Everything before the messages. An empty list of tools, and an empty system prompt, have one token each. */
function renderSetup(body: JsonObject, { model, rules, platform }: PromptReader): (RenderedPart | AddedText)[] {
  const loaded = asArray(body.tools)
    .map(asObject)
    .filter((tool) => !tool.defer_loading);
  const ownTools = loaded.filter((tool) => !isRenderedInSystem(tool));
  const tools = renderTools([...ownTools, ...loaded.filter(isRenderedInSystem)]);
  const system = renderSystem(body.system);
  const settings = describeCacheSettings(body, rules, readPromptContents(body.messages));
  // The API explains tool use at the start of the prompt, as soon as there is a tool.
  const explainsInlineTools = tools.length === 0 && definesToolInline(body);
  return [
    { identity: JSON.stringify([platform, model, explainsInlineTools]), tokens: tools.length === 0 ? 1 : 0 },
    ...tools.slice(0, ownTools.length),
    { identity: settings.beforeSystem, tokens: 0 },
    ...tools.slice(ownTools.length),
    ...system,
    { identity: settings.beforeMessages, tokens: system.length === 0 ? 1 : 0 },
  ];
}

export class RenderedPrompt {
  private readonly setup: (RenderedPart | AddedText)[];
  private readonly automaticMarker: CacheLifetime | null;
  private blocks: RenderedPart[] = [];

  constructor(
    body: JsonObject,
    private readonly reader: PromptReader,
  ) {
    this.setup = renderSetup(body, reader);
    this.automaticMarker = readMarker(body);
  }

  get tokens(): number {
    return sumBy([...this.setup, ...this.listShownBlocks()], ({ tokens }) => tokens);
  }

  /** Appends a block of the messages. */
  add(block: RenderedPart): void {
    this.blocks.push(block);
  }

  /** A compaction summary replaces the messages so far. */
  clearMessages(): void {
    this.blocks = [];
  }

  listPoints(): RenderedPoint[] {
    const parts = [...this.setup, ...this.listShownBlocks().filter((block) => !isTurnScoped(block))];
    const lastEligible = parts.findLast(({ sent }) => sent && !isThinking(sent));
    const joinsRuns = joinsToolRuns(this.reader.platform);
    const points: RenderedPoint[] = [];
    let hash = "";
    let tokens = 0;
    let position = 0;
    let previousType: Json | undefined;
    for (const part of parts) {
      hash = computeHash(hash + part.identity);
      tokens += part.tokens;
      if (!part.sent) continue;
      const { type } = part.sent;
      const continuesRun = joinsRuns && type === previousType && (type === "tool_use" || type === "tool_result");
      if (!continuesRun) position++;
      previousType = type;
      const marker = findMarker(collectObjects(part.sent)) ?? (part === lastEligible ? this.automaticMarker : null);
      points.push({ index: points.length, hash, tokens, position, marker });
    }
    return points;
  }

  /** A user message clears the turn-scoped messages before it. On older models, new input clears the thinking before it. */
  private listShownBlocks(): RenderedPart[] {
    const lastUserIndex = this.blocks.findLastIndex(({ role }) => role === "user");
    const forgetsBefore = this.reader.rules.keepsThinking ? 0 : this.blocks.findLastIndex(isNewInput);
    return this.blocks.filter((block, index) => {
      if (isThinking(block.sent)) return index >= forgetsBefore;
      return !isTurnScoped(block) || index > lastUserIndex;
    });
  }
}
