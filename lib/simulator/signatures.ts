import { hash } from "node:crypto";
import { asObject, asString, type Json, type JsonObject } from "@/lib/base/json";
import { BETAS, hasBeta } from "@/lib/model/betas";
import { getMessages, isThinking } from "@/lib/model/blocks";
import { canRead, getModelRules, hasPrefixCheck, type ModelTable } from "@/lib/model/models";
import { isSummary, listVisibleBlocks, type SentBlock } from "./conversation";
import type { SignedDigests, SimulatedPrompt } from "./prompt";
import { SimulatedApiError } from "./refusal";

/**
 * Signs the simulator's thinking blocks, and verifies them when they are sent back, as the API does.
 *
 * A real signature is opaque. Here a signature is a key into a table, which records the block's model, the hashes of the prefix
 * at the time, and the thinking block before it. If turn 1 is signed under the system prompt "It is Monday" and turn 2 sends it
 * back under "It is Tuesday", the `system` hashes differ. The block is then rejected with a 400, dropped, or let through and
 * flagged, depending on `prefix_mismatch_behavior` and the account.
 *
 * Invariant: a block is valid exactly when its prefix is unchanged, and the last thinking block kept before it, if there is one,
 * is the block that preceded it when it was signed.
 */

/** On some models, an old account lets a mismatch through where a new account gets a 400. */
export type Account = "new" | "old";

/** An entry of a reply's `input_transformations`. */
export type Transformation = { type: "thinking_dropped" | "thinking_mismatch_allowed"; path: string; reason: string };

/** A request with its whole history, even if it continues a thread, and the plain id of its model. */
export interface ResolvedRequest {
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
  /** The history hashes of the messages that were summarised. */
  standsFor: string[];
  lastRole: Json | undefined;
}

const INVALID_SIGNATURE = "Invalid `signature` in `thinking` block";
const PREFIX_MISMATCH = `${INVALID_SIGNATURE}. The block is bound to a different conversation. Remove the block, or set \`thinking.block_binding.prefix_mismatch_behavior\` to "drop_block".`;
const NEEDS_HEADER = ` That setting requires the \`${BETAS.bindingControls}\` value in the \`anthropic-beta\` header.`;
const WHAT_DIFFERS: Record<keyof SignedDigests, string> = {
  system: " The `system` prompt differs from the one this block was created with.",
  tools: " The `tools` list differs from the one this block was created with.",
  messages: "",
};

export const makeSignature = (name: string): string => `synthetic${hash("sha512", name, "base64")}`;
export const readSignature = (block: JsonObject): string | null =>
  asString(block.type === "thinking" ? block.signature : block.data);

export class Signatures {
  private readonly blocks = new Map<string | null, SignedBlock>();
  private readonly summaries = new Map<unknown, SignedSummary>();

  constructor(
    private readonly models: ModelTable,
    private readonly account: Account,
  ) {}

  /** Reads a request's messages into `prompt`, and returns the blocks that were dropped or flagged. Throws if one is rejected. */
  verify({ body, betas, model }: ResolvedRequest, prompt: SimulatedPrompt): Transformation[] {
    const rules = getModelRules(this.models, model);
    const letsThrough = this.account === "old" && rules.check === "newer_accounts";
    const { prefix_mismatch_behavior: behavior } = asObject(asObject(body.thinking).block_binding);
    const onMismatch = behavior ?? (letsThrough ? "flag" : "error");
    const lost: Transformation[] = [];
    const blocks = listVisibleBlocks(body);
    for (const { role, block, path, errorPath } of blocks) {
      if (!isThinking(block)) {
        if (isSummary(block)) prompt.restartAt(block, this.verifySummary(block, blocks[1]));
        else prompt.add(role, block);
        continue;
      }

      const signature = readSignature(block);
      const signed = this.blocks.get(signature);
      if (!signed || !signature) {
        const message = block.type === "thinking" ? INVALID_SIGNATURE : "Invalid `data` in `redacted_thinking` block";
        throw new SimulatedApiError(`${errorPath}: ${message}`);
      }
      if (!canRead(this.models, model, signed.model)) {
        // The model does not read the block, but the next block still has to follow it.
        lost.push({ type: "thinking_dropped", path, reason: "model_binding_mismatch" });
        prompt.lastSignature = signature;
        continue;
      }

      const difference = prompt.findDifference(signed.prefix);
      const followsPredecessor = prompt.lastSignature === null || prompt.lastSignature === signed.predecessor;
      const isVerified = hasPrefixCheck(rules) && hasPrefixCheck(getModelRules(this.models, signed.model));
      if (isVerified && (difference !== null || !followsPredecessor)) {
        if (onMismatch === "error") {
          const header = hasBeta(betas, BETAS.bindingControls) ? "" : NEEDS_HEADER;
          throw new SimulatedApiError(`${errorPath}: ${PREFIX_MISMATCH}${header}${WHAT_DIFFERS[difference ?? "messages"]}`);
        }
        const isDropped = onMismatch !== "flag";
        lost.push({
          type: isDropped ? "thinking_dropped" : "thinking_mismatch_allowed",
          path,
          reason: "prefix_binding_mismatch",
        });
        if (isDropped) continue;
      }
      prompt.addThinking(block, signature, signed.tokens);
    }
    return lost;
  }

  /**
   * Reads a reply into `prompt`, and records each thinking block. A block that has no signature yet gets one derived from `id`.
   */
  sign(id: string, content: JsonObject[], thinkingTokens: number, model: string, prompt: SimulatedPrompt): JsonObject[] {
    const tokens = Math.round(thinkingTokens / content.filter(isThinking).length);
    return content.map((block, index) => {
      if (!isThinking(block)) {
        prompt.add("assistant", block);
        return block;
      }
      const signature = readSignature(block) ?? makeSignature(index > 0 ? `${id}.${index}` : id);
      this.blocks.set(signature, { model, prefix: prompt.prefix, predecessor: prompt.lastSignature, tokens });
      prompt.lastSignature = signature;
      return { ...block, [block.type === "thinking" ? "signature" : "data"]: signature };
    });
  }

  /**
   * Signs a compaction summary. If the model verifies prefixes, the summary can later substitute for exactly this request's
   * messages.
   */
  signSummary(id: string, summary: JsonObject, { body, model }: ResolvedRequest, prompt: SimulatedPrompt): JsonObject {
    const signature = makeSignature(id);
    const standsFor = hasPrefixCheck(getModelRules(this.models, model)) ? prompt.histories : [];
    this.summaries.set(signature, { content: summary.content, standsFor, lastRole: getMessages(body).at(-1)?.role });
    return { ...summary, signature };
  }

  /**
   * Verifies a summary that was sent back, and returns the history hashes that it substitutes for. It substitutes for none if
   * the first message kept after it would have merged with the last summarised one.
   */
  private verifySummary({ signature, content }: JsonObject, firstKept: SentBlock | undefined): string[] {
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
