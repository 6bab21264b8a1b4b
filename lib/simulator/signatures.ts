import { hash } from "node:crypto";
import { asObject, asString, type Json, type JsonObject } from "@/lib/base/json";
import { BETAS, opens } from "@/lib/model/betas";
import { isThinking, messagesIn } from "@/lib/model/blocks";
import { canRead, type ModelTable, rulesOf, runsCheck } from "@/lib/model/models";
import { isSummary, readBlocks, type SentBlock } from "./conversation";
import type { SignedDigests, SimulatedPrompt } from "./prompt";
import { SimulatedApiError } from "./refusal";

export type Account = "new" | "old";

export type Transformation = { type: "thinking_dropped" | "thinking_mismatch_allowed"; path: string; reason: string };

/** A request with its whole history, and the plain id of its model. */
export interface Asked {
  body: JsonObject;
  betas: string[];
  model: string;
}

interface SignedBlock {
  model: string;
  prefix: SignedDigests;
  predecessor: string | null;
  tokens: number;
}

interface SignedSummary {
  content: Json | undefined;
  standsFor: string[];
  lastRole: Json | undefined;
}

const INVALID = "Invalid `signature` in `thinking` block";
const BOUND = `${INVALID}. The block is bound to a different conversation. Remove the block, or set \`thinking.block_binding.prefix_mismatch_behavior\` to "drop_block".`;
const NEEDS_HEADER = ` That setting requires the \`${BETAS.bindingControls}\` value in the \`anthropic-beta\` header.`;
const WHAT_DIFFERS: Record<keyof SignedDigests, string> = {
  system: " The `system` prompt differs from the one this block was created with.",
  tools: " The `tools` list differs from the one this block was created with.",
  messages: "",
};

export const signatureFor = (name: string): string => `synthetic${hash("sha512", name, "base64")}`;
export const signatureOf = (block: JsonObject): string | null =>
  asString(block.type === "thinking" ? block.signature : block.data);

/** Signs thinking blocks and summaries, and checks them when they come back. */
export class Signatures {
  private readonly blocks = new Map<string | null, SignedBlock>();
  private readonly summaries = new Map<unknown, SignedSummary>();

  constructor(
    private readonly models: ModelTable,
    private readonly account: Account,
  ) {}

  /** Reads the messages into the prompt, and gives the blocks that did not hold. */
  check({ body, betas, model }: Asked, prompt: SimulatedPrompt): Transformation[] {
    const rules = rulesOf(this.models, model);
    const letsThrough = this.account === "old" && rules.check === "newer_accounts";
    const { prefix_mismatch_behavior: behavior } = asObject(asObject(body.thinking).block_binding);
    const onMismatch = behavior ?? (letsThrough ? "flag" : "error");
    const lost: Transformation[] = [];
    const blocks = readBlocks(body);
    for (const { role, block, path, errorPath } of blocks) {
      if (isSummary(block)) prompt.restartAt(block, this.standsFor(block, blocks[1]));
      else if (!isThinking(block)) prompt.add(role, block);
      if (!isThinking(block)) continue;

      const signature = signatureOf(block);
      const then = this.blocks.get(signature);
      if (!then || !signature)
        throw new SimulatedApiError(
          `${errorPath}: ${block.type === "thinking" ? INVALID : "Invalid `data` in `redacted_thinking` block"}`,
        );
      const readable = canRead(this.models, model, then.model);
      const difference = prompt.differenceFrom(then.prefix);
      const holds = difference === null && (prompt.lastInChain === null || prompt.lastInChain === then.predecessor);
      const fails = readable && !holds && runsCheck(rules) && runsCheck(rulesOf(this.models, then.model));
      if (fails && onMismatch === "error") {
        const header = opens(betas, BETAS.bindingControls) ? "" : NEEDS_HEADER;
        throw new SimulatedApiError(`${errorPath}: ${BOUND}${header}${WHAT_DIFFERS[difference ?? "messages"]}`);
      }
      const leaves = fails && onMismatch !== "flag";
      const type = leaves || !readable ? "thinking_dropped" : "thinking_mismatch_allowed";
      if (fails || !readable) lost.push({ type, path, reason: readable ? "prefix_binding_mismatch" : "model_binding_mismatch" });
      if (!leaves) prompt.lastInChain = signature;
      if (readable && !leaves) prompt.feed(signature, then.tokens);
    }
    return lost;
  }

  /** Reads a reply into the prompt. A thinking block that comes without a signature gets one, made from `id`. */
  sign(id: string, content: JsonObject[], thinkingTokens: number, model: string, prompt: SimulatedPrompt): JsonObject[] {
    const tokens = Math.round(thinkingTokens / content.filter(isThinking).length);
    return content.map((block, index) => {
      if (!isThinking(block)) {
        prompt.add("assistant", block);
        return block;
      }
      const signature = signatureOf(block) ?? signatureFor(index > 0 ? `${id}.${index}` : id);
      this.blocks.set(signature, { model, prefix: prompt.prefix, predecessor: prompt.lastInChain, tokens });
      prompt.lastInChain = signature;
      return { ...block, [block.type === "thinking" ? "signature" : "data"]: signature };
    });
  }

  /** The summary then stands for exactly the messages of this request, if its model runs the check. */
  signSummary(id: string, summary: JsonObject, { body, model }: Asked, prompt: SimulatedPrompt): JsonObject {
    const signature = signatureFor(id);
    const standsFor = runsCheck(rulesOf(this.models, model)) ? prompt.histories : [];
    this.summaries.set(signature, { content: summary.content, standsFor, lastRole: messagesIn(body).at(-1)?.role });
    return { ...summary, signature };
  }

  private standsFor({ signature, content }: JsonObject, firstKept: SentBlock | undefined): string[] {
    if (!signature) return [];
    const signed = this.summaries.get(signature);
    if (!signed)
      throw new SimulatedApiError("The signature of the compaction block is not valid.", {
        code: "compaction_signature_invalid",
      });
    if (signed.content !== content)
      throw new SimulatedApiError("The compaction block is not as it was returned.", { code: "compaction_content_mismatch" });
    return firstKept?.role === "system" || firstKept?.role === signed.lastRole ? [] : signed.standsFor;
  }
}
