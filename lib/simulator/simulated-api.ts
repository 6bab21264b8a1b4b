import { hash } from "node:crypto";
import { BETAS, opens } from "@/lib/model/betas";
import { blockPath, blocksOf, isThinking } from "@/lib/model/blocks";
import { asArray, asObject, asString, type JsonObject } from "@/lib/model/json";
import { canRead, type ModelTable, plainModelId, rulesOf, runsCheck } from "@/lib/model/models";
import { Prompt, tokensOf } from "./prompt";
import { PromptCache } from "./prompt-cache";

/** What the model says. The API signs the thinking blocks that come without a signature. */
export interface Script {
  id: string;
  content: JsonObject[];
  thinkingTokens: number;
}

export type Transformation = { type: "thinking_dropped" | "thinking_mismatch_allowed"; path: string; reason: string };

type Response = { status: 200 | 400; body: JsonObject };

const INVALID = "Invalid `signature` in `thinking` block";
const BOUND = `${INVALID}. The block is bound to a different conversation. Remove the block, or set \`thinking.block_binding.prefix_mismatch_behavior\` to "drop_block".`;

const refusal = (message: string): Response => ({
  status: 400,
  body: { type: "error", error: { type: "invalid_request_error", message } },
});

/**
 * Plays the Messages API: it signs and checks thinking, keeps threads and counts tokens against a prompt cache. With the
 * engine it shares equality and the model table, and none of the reasoning.
 */
export class SimulatedApi {
  private readonly signed = new Map<unknown, { model: string; prefix: string; predecessor: string | null; tokens: number }>();
  private readonly threads = new Map<unknown, JsonObject>();
  private readonly cache = new PromptCache();

  /** An old account lets a mismatch through on the models that may. */
  constructor(
    private readonly models: ModelTable,
    private readonly account: "new" | "old" = "new",
  ) {}

  /** `write` is called only for a request that is accepted, with what became of its blocks. */
  respond(
    { body: sent, betas, at }: { body: JsonObject; betas: string[]; at: number },
    write: (lost: Transformation[]) => Script,
  ): Response {
    const earlier = this.threads.get(asObject(sent.thread).previous_message_id);
    const messages = [...asArray(earlier?.messages), ...asArray(sent.messages)];
    const body = { ...earlier, ...sent, messages };
    const model = plainModelId(this.models, String(sent.model));
    const prompt = new Prompt(model, body);
    const lost = this.check(body, model, prompt);
    if (typeof lost === "string") return refusal(lost);

    const end = prompt.points.at(-1);
    if (end && sent.cache_control) end.marked = true;
    const { read, written, uncached } = this.cache.use(prompt.points, at);
    const script = write(lost);
    const content = this.sign(script, model, prompt);
    const id = `msg_${script.id}`;
    if (sent.thread) this.threads.set(id, { ...body, messages: [...messages, { role: "assistant", content }] });
    const usage = {
      input_tokens: 3 + uncached,
      cache_creation_input_tokens: written,
      cache_read_input_tokens: read,
      output_tokens: script.thinkingTokens + tokensOf(content.filter((block) => !isThinking(block))),
      output_tokens_details: { thinking_tokens: script.thinkingTokens },
    };
    const stop_reason = content.some(({ type }) => type === "tool_use") ? "tool_use" : "end_turn";
    const reply = { id, type: "message", role: "assistant", model: sent.model, content, stop_reason, usage };
    return { status: 200, body: opens(betas, BETAS.bindingControls) ? { ...reply, input_transformations: lost } : reply };
  }

  /** Reads the messages into the prompt. Gives the blocks that did not hold, or the message of a 400. */
  private check({ messages, thinking }: JsonObject, model: string, prompt: Prompt): Transformation[] | string {
    const rules = rulesOf(this.models, model);
    const letsThrough = this.account === "old" && rules.check === "newer_accounts";
    const onMismatch = asObject(asObject(thinking).block_binding).prefix_mismatch_behavior ?? (letsThrough ? "flag" : "error");
    const lost: Transformation[] = [];
    for (const [messageIndex, message] of asArray(messages).map(asObject).entries()) {
      for (const [blockIndex, block] of (message.role === "system" ? [message] : blocksOf(message.content)).entries()) {
        if (!isThinking(block)) {
          prompt.add(message.role, block);
          continue;
        }
        const path = blockPath(messageIndex, blockIndex);
        const signature = String(asObject(block).signature ?? asObject(block).data);
        const then = this.signed.get(signature);
        if (!then) return `${path}: ${INVALID}`;
        const readable = canRead(this.models, model, then.model);
        const holds = then.prefix === prompt.prefix && (prompt.lastInChain === null || prompt.lastInChain === then.predecessor);
        const fails = readable && !holds && runsCheck(rules) && runsCheck(rulesOf(this.models, then.model));
        if (fails && onMismatch === "error") return `${path}: ${BOUND}`;
        const leaves = fails && onMismatch !== "flag";
        const type = leaves || !readable ? "thinking_dropped" : "thinking_mismatch_allowed";
        if (fails || !readable)
          lost.push({ type, path, reason: readable ? "prefix_binding_mismatch" : "model_binding_mismatch" });
        if (!leaves) prompt.lastInChain = signature;
        if (readable && !leaves) prompt.feed(signature, then.tokens);
      }
    }
    return lost;
  }

  private sign({ id, content, thinkingTokens }: Script, model: string, prompt: Prompt): JsonObject[] {
    const tokens = Math.round(thinkingTokens / content.filter(isThinking).length);
    return content.map((block, index) => {
      if (!isThinking(block)) {
        prompt.add("assistant", block);
        return block;
      }
      const field = block.type === "thinking" ? "signature" : "data";
      const signature = asString(block[field]) ?? `synthetic${hash("sha512", index > 0 ? `${id}.${index}` : id, "base64")}`;
      this.signed.set(signature, { model, prefix: prompt.prefix, predecessor: prompt.lastInChain, tokens });
      prompt.lastInChain = signature;
      return { ...block, [field]: signature };
    });
  }
}
