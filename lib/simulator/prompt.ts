import { computeHash } from "@/lib/base/hash";
import { asArray, asObject, type Json, type JsonObject } from "@/lib/base/json";
import { collectObjects, toBlocks } from "@/lib/model/blocks";
import { canonicalise, canonicaliseBlocks, canonicaliseTool, isAttributionBlock, isBlankText } from "@/lib/model/canonical";
import { describeKeyOrder, type PromptReader, RenderedPrompt } from "./rendered-prompt";
import { estimateTokens } from "./tokens";

/** The hashes of the three parts of the prefix that a thinking block is signed against. */
export interface SignedDigests {
  system: string;
  tools: string;
  messages: string;
}

const CLEARED = "[cleared]";

/**
 * The state of reading one request from its start: the running hashes that signatures use, and the rendered prompt.
 */
export class SimulatedPrompt {
  /**
   * The hashes that count as "the messages so far". The first is of the messages as sent. After a signed summary there are more,
   * as if the summarised messages were still there, so that thinking kept from before the summary stays valid.
   */
  histories = [""];
  /** The signature of the last thinking block that was kept. The next block must have been signed right after it. */
  lastSignature: string | null = null;
  readonly rendered: RenderedPrompt;
  private readonly setup: Omit<SignedDigests, "messages">;
  private readonly deferred: Map<unknown, Json>;

  /** `cleared` has the ids of the tool calls whose results context editing removes. Signatures still cover those results. */
  constructor(
    body: JsonObject,
    reader: PromptReader,
    private readonly cleared: ReadonlySet<unknown> = new Set(),
  ) {
    const declared = asArray(body.tools).map(asObject);
    const visible = declared.filter((tool) => !tool.defer_loading);
    const blocks = toBlocks(body.system).filter((block, index) => index > 0 || !isAttributionBlock(block));
    const definitions = visible.map((tool) => JSON.stringify(canonicaliseTool(tool)));
    this.deferred = new Map(declared.filter((tool) => tool.defer_loading).map((tool) => [tool.name, canonicaliseTool(tool)]));
    this.setup = {
      system: computeHash(JSON.stringify(canonicaliseBlocks(blocks))),
      // The order of the tools affects the cache, but not the signature.
      tools: computeHash(definitions.toSorted().join()),
    };
    this.rendered = new RenderedPrompt(body, reader);
  }

  get prefix(): SignedDigests {
    return { ...this.setup, messages: this.histories[0] ?? "" };
  }

  get tokens(): number {
    return this.rendered.tokens;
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
    const shown = this.cleared.has(block.tool_use_id)
      ? { identity: CLEARED, tokens: estimateTokens(CLEARED) }
      : { identity: identity + describeKeyOrder(block), tokens: estimateTokens(block) };
    this.rendered.add({ role, sent: block, ...shown });
  }

  /** Appends a thinking block that the model reads. It is cached and counted, but is no part of what later blocks are signed against. */
  addThinking(block: JsonObject, signature: string, tokens: number): void {
    this.lastSignature = signature;
    this.rendered.add({ role: "assistant", sent: block, identity: signature, tokens });
  }

  /** Starts again at a compaction summary. `standsFor` has the history hashes that a signed summary may substitute for. */
  restartAt(summary: JsonObject, standsFor: string[] = []): void {
    this.histories = [""];
    this.lastSignature = null;
    this.rendered.clearMessages();
    this.add("assistant", summary);
    this.histories.push(...standsFor);
  }
}
