import { blocksOf } from "@/lib/model/blocks";
import { canonical, canonicalBlocks, canonicalTool, isBlankText } from "@/lib/model/canonical";
import { hashOf } from "@/lib/model/content-store";
import { asArray, asObject, isObject, type Json, type JsonObject } from "@/lib/model/json";
import type { PromptPoint } from "./prompt-cache";

export const tokensOf = (value: unknown): number => Math.ceil(JSON.stringify(value).length / 3);

/** One request, read from its start as the API reads it. */
export class Prompt {
  /** Of all that a thinking block at this point is signed against. */
  prefix = "";
  lastInChain: string | null = null;
  readonly points: PromptPoint[] = [];

  constructor(
    private readonly model: string,
    { system, tools }: JsonObject,
  ) {
    const [visible, blocks] = [asArray(tools).filter((tool) => !asObject(tool).defer_loading), blocksOf(system)];
    const definitions = visible.map((tool) => JSON.stringify(canonicalTool(tool)));
    this.prefix = hashOf(JSON.stringify([definitions.toSorted(), canonicalBlocks(system)]));
    // The order of the tools matters to the cache alone.
    this.feed(definitions.join(), tokensOf(visible), visible.at(-1));
    this.feed(this.prefix, tokensOf(blocks.map((block) => asObject(block).text).join("")), blocks.at(-1));
  }

  add(role: Json | undefined, content: Json): void {
    if (isBlankText(content)) return;
    this.prefix = hashOf(`${this.prefix}${role}${JSON.stringify(canonical(content))}`);
    this.feed(this.prefix, tokensOf(content), content);
  }

  feed(identity: string, tokens: number, sent?: Json): void {
    const last = this.points.at(-1) ?? { hash: this.model, tokens: 0 };
    this.points.push({
      hash: hashOf(last.hash + identity),
      tokens: last.tokens + tokens,
      marked: isObject(asObject(sent).cache_control),
    });
  }
}
