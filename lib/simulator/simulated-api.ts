import { isObject, type JsonObject } from "@/lib/base/json";
import { BETAS, opens } from "@/lib/model/betas";
import { isThinking } from "@/lib/model/blocks";
import { type ModelTable, plainModelId } from "@/lib/model/models";
import { callsToClear, dueCompaction, editOf, summaryOf } from "./context-edits";
import { checkMessages } from "./message-faults";
import { SimulatedPrompt, tokensOf } from "./prompt";
import { PromptCache } from "./prompt-cache";
import { type ApiResponse, SimulatedApiError, unlessRefused } from "./refusal";
import { checkSettings, checkVersion } from "./setting-faults";
import { type Account, type Asked, Signatures, type Transformation } from "./signatures";
import { Threads } from "./threads";

/** What the model says. The API signs the thinking blocks that come without a signature. */
export interface Script {
  id: string;
  content: JsonObject[];
  thinkingTokens: number;
}

/** Called only for a request that is accepted. A `silent` reply is a summary or a warm-up, of which only the id is used. */
export type Writer = (turn: Asked & { lost: Transformation[]; silent: boolean }) => Script;

export interface ApiCall {
  body: JsonObject;
  betas: string[];
  /** The `anthropic-version` header. Without it, the rules of 2023-06-01 apply. */
  version?: string;
  at: number;
}

interface Reading extends Asked {
  prompt: SimulatedPrompt;
  lost: Transformation[];
  /** What context editing did, in the API's words. */
  edits: JsonObject[];
}

export const CONTEXT_WINDOW = 1_000_000;
const FRAMING_TOKENS = 3;
const NO_INPUT = { input_tokens: 0, cache_creation_input_tokens: 0, cache_read_input_tokens: 0 };

/**
 * Plays the Messages API: it refuses what the API refuses, signs and checks thinking, keeps threads, compacts and counts tokens
 * against a prompt cache. With the engine it shares equality and the model table, and none of the reasoning.
 */
export class SimulatedApi {
  private readonly signatures: Signatures;
  private readonly threads = new Threads();
  private readonly cache = new PromptCache();

  /** An old account lets a mismatch through on the models that may. A prompt of more tokens than `window` is refused. */
  constructor(
    private readonly models: ModelTable,
    account: Account = "new",
    private readonly window = Infinity,
  ) {
    this.signatures = new Signatures(models, account);
  }

  respond(call: ApiCall, write: Writer): ApiResponse {
    return unlessRefused(() => {
      if (typeof call.body.max_tokens !== "number") throw new SimulatedApiError("max_tokens: Field required");
      const reading = this.read(call);
      const { body, prompt, lost, edits } = reading;
      if (prompt.tokens > this.window)
        throw new SimulatedApiError(`prompt is too long: ${prompt.tokens} tokens > ${this.window} maximum`);
      const reply = this.reply(reading, call.at, write);
      this.threads.store(reading, reply);
      return {
        ...reply,
        ...(isObject(body.context_management) && { context_management: { applied_edits: edits } }),
        ...(opens(call.betas, BETAS.bindingControls) && { input_transformations: lost }),
      };
    });
  }

  /** A count runs the same checks as a turn. */
  countTokens({ body: { compaction, ...body }, ...call }: ApiCall): ApiResponse {
    return unlessRefused(() => {
      if (isObject(body.thread)) throw new SimulatedApiError("thread: not supported when counting tokens.");
      return { input_tokens: FRAMING_TOKENS + this.read({ ...call, body }).prompt.tokens };
    });
  }

  private read({ body: sent, betas, version }: ApiCall): Reading {
    if (typeof sent.model !== "string") throw new SimulatedApiError("model: Field required");
    if (!Array.isArray(sent.messages)) throw new SimulatedApiError("messages: Field required");
    const model = plainModelId(this.models, sent.model);
    const body = this.threads.rebuild({ body: sent, betas, model });
    checkVersion(body, version);
    checkSettings({ body, betas, model }, this.models);
    checkMessages(body);
    const asked = { body, betas, model };
    const whole = new SimulatedPrompt(model, body);
    const lost = this.signatures.check(asked, whole);
    const cleared = callsToClear(body, whole.tokens);
    if (cleared.size === 0) return { ...asked, prompt: whole, lost, edits: [] };

    const prompt = new SimulatedPrompt(model, body, cleared);
    this.signatures.check(asked, prompt);
    const type = editOf(body, "clear_tool_uses_")?.type;
    const edit = { type, cleared_tool_uses: cleared.size, cleared_input_tokens: whole.tokens - prompt.tokens };
    return { ...asked, prompt, lost, edits: [edit] };
  }

  private reply(reading: Reading, at: number, write: Writer): JsonObject {
    const { body, model, prompt } = reading;
    const onDemand = isObject(body.compaction);
    const atThreshold = dueCompaction(body, prompt.tokens);
    const pauses = onDemand || atThreshold?.pause_after_compaction === true;
    const silent = pauses || body.max_tokens === 0;
    const script = write({ ...reading, silent });
    const head = { id: `msg_${script.id}`, type: "message", role: "assistant", model: body.model };
    const summaries: JsonObject[] = [];
    const iterations: JsonObject[] = [];
    if (onDemand || atThreshold) {
      const summary = summaryOf(body, prompt.tokens);
      summaries.push(onDemand ? this.signatures.signSummary(script.id, summary, reading, prompt) : summary);
      iterations.push({ type: "compaction", ...this.inputUsage(reading, at), output_tokens: tokensOf(summary) });
      prompt.restartAt(summary);
    }
    if (pauses)
      return { ...head, content: summaries, stop_reason: "compaction", usage: { ...NO_INPUT, output_tokens: 0, iterations } };

    const input = this.inputUsage(reading, at);
    if (silent) return { ...head, content: [], stop_reason: "max_tokens", usage: { ...input, output_tokens: 0 } };
    const { id, thinkingTokens } = script;
    const content = this.signatures.sign(id, script.content, thinkingTokens, model, prompt);
    const used = { ...input, output_tokens: thinkingTokens + tokensOf(content.filter((block) => !isThinking(block))) };
    return {
      ...head,
      content: [...summaries, ...content],
      stop_reason: content.some(({ type }) => type === "tool_use") ? "tool_use" : "end_turn",
      usage: {
        ...used,
        output_tokens_details: { thinking_tokens: thinkingTokens },
        ...(atThreshold && { iterations: [...iterations, { type: "message", ...used }] }),
      },
    };
  }

  private inputUsage({ body, prompt }: Reading, at: number): typeof NO_INPUT {
    const marksEnd = isObject(body.cache_control);
    const points = prompt.points.map((point) =>
      marksEnd && point === prompt.points.at(-1) ? { ...point, marked: true } : point,
    );
    const { read, written, uncached } = this.cache.use(points, at);
    return { input_tokens: FRAMING_TOKENS + uncached, cache_creation_input_tokens: written, cache_read_input_tokens: read };
  }
}
