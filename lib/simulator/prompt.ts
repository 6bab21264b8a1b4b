import { computeHash } from "@/lib/base/hash";
import { asArray, asObject, isObject, type Json, type JsonObject } from "@/lib/base/json";
import { collectObjects, toBlocks } from "@/lib/model/blocks";
import { canonicalise, canonicaliseBlocks, canonicaliseTool, isAttributionBlock, isBlankText } from "@/lib/model/canonical";
import type { PromptPoint } from "./prompt-cache";

export const CHARACTERS_PER_TOKEN = 3;

/** An image or a PDF counts as 1,600 tokens, about one screenshot, whatever the size of its data. */
const MEDIA = "x".repeat(1600 * CHARACTERS_PER_TOKEN);
const replaceMedia = (key: string, value: unknown): unknown =>
  key === "source" && asObject(value).type === "base64" ? MEDIA : value;

export const estimateTokens = (value: unknown): number =>
  Math.ceil(JSON.stringify(value, replaceMedia).length / CHARACTERS_PER_TOKEN);

/** The hashes of the three parts of the prefix that a thinking block is signed against. */
export interface SignedDigests {
  system: string;
  tools: string;
  messages: string;
}

const CLEARED = "[cleared]";

/**
 * The state of reading one request from its start: the running hashes that signatures use, and the points that the cache uses.
 */
export class SimulatedPrompt {
  /**
   * The hashes that count as "the messages so far". The first is of the messages as sent. After a signed summary there are more,
   * as if the summarised messages were still there, so that thinking kept from before the summary stays valid.
   */
  histories = [""];
  /** The signature of the last thinking block that was kept. The next block must have been signed right after it. */
  lastSignature: string | null = null;
  points: PromptPoint[] = [];
  private readonly setup: Omit<SignedDigests, "messages">;
  private readonly setupPoints: PromptPoint[];
  private readonly deferred: Map<unknown, Json>;

  /** `cleared` has the ids of the tool calls whose results context editing removes. Signatures still cover those results. */
  constructor(
    private readonly model: string,
    { system, tools }: JsonObject,
    private readonly cleared: ReadonlySet<unknown> = new Set(),
  ) {
    const declared = asArray(tools).map(asObject);
    const visible = declared.filter((tool) => !tool.defer_loading);
    const blocks = toBlocks(system).filter((block, index) => index > 0 || !isAttributionBlock(block));
    const definitions = visible.map((tool) => JSON.stringify(canonicaliseTool(tool)));
    this.deferred = new Map(declared.filter((tool) => tool.defer_loading).map((tool) => [tool.name, canonicaliseTool(tool)]));
    this.setup = {
      system: computeHash(JSON.stringify(canonicaliseBlocks(blocks))),
      tools: computeHash(definitions.toSorted().join()),
    };
    // The order of the tools affects the cache, but not the signature.
    this.addCachePoint(definitions.join(), estimateTokens(visible), visible.at(-1));
    this.addCachePoint(this.setup.system, estimateTokens(blocks.map((block) => asObject(block).text).join("")), blocks.at(-1));
    this.setupPoints = [...this.points];
  }

  get prefix(): SignedDigests {
    return { ...this.setup, messages: this.histories[0] ?? "" };
  }

  get tokens(): number {
    return this.points.at(-1)?.tokens ?? 0;
  }

  /** The first part of the prefix that differs from the one that a block was signed against, or null if none does. */
  findDifference(signed: SignedDigests): keyof SignedDigests | null {
    if (signed.system !== this.setup.system) return "system";
    if (signed.tools !== this.setup.tools) return "tools";
    return this.histories.includes(signed.messages) ? null : "messages";
  }

  /** Appends a block other than thinking. */
  add(role: Json | undefined, block: JsonObject): void {
    if (isBlankText(block)) return;
    // A deferred tool becomes part of the prefix at the block that references it.
    const references = this.deferred.size > 0 ? collectObjects(block).filter(({ type }) => type === "tool_reference") : [];
    const named = references.flatMap(({ name, tool_name }) => this.deferred.get(name ?? tool_name) ?? []);
    const identity = computeHash(JSON.stringify([role, canonicalise(block), named]));
    this.histories = this.histories.map((history) => computeHash(history + identity));
    if (this.cleared.has(block.tool_use_id)) this.addCachePoint(CLEARED, estimateTokens(CLEARED), block);
    else this.addCachePoint(identity, estimateTokens(block), block);
  }

  /** Starts again at a compaction summary. `standsFor` has the history hashes that a signed summary may substitute for. */
  restartAt(summary: JsonObject, standsFor: string[] = []): void {
    this.histories = [""];
    this.lastSignature = null;
    this.points = [...this.setupPoints];
    this.add("assistant", summary);
    this.histories.push(...standsFor);
  }

  /** Appends a point for the cache and the token count, without changing what signatures cover. */
  addCachePoint(identity: string, tokens: number, sent?: Json): void {
    const last = this.points.at(-1) ?? { hash: this.model, tokens: 0 };
    this.points.push({
      hash: computeHash(last.hash + identity),
      tokens: last.tokens + tokens,
      marked: isObject(asObject(sent).cache_control),
    });
  }
}
