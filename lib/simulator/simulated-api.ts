import { isObject, type JsonObject } from "@/lib/base/json";
import type { Platform } from "@/lib/model/api-terms";
import { BETAS, hasBeta } from "@/lib/model/betas";
import { isThinking } from "@/lib/model/blocks";
import { getCacheMinimum } from "@/lib/model/cache-rules";
import { getModelRules, type ModelTable, toPlainModelId } from "@/lib/model/models";
import type { ThreadRequest } from "@/lib/model/thread-rules";
import { findCallsToClear, findContextEdit, findDueCompaction, makeSummary } from "./context-edits";
import { checkTokenCount } from "./count-faults";
import { checkFeatures } from "./feature-faults";
import { checkCacheMarkers } from "./marker-faults";
import { checkMessages } from "./message-faults";
import { SimulatedPrompt } from "./prompt";
import { PromptCache } from "./prompt-cache";
import { type ApiResponse, catchApiError, SimulatedApiError } from "./refusal";
import { checkSettings, checkVersion } from "./setting-faults";
import { type Account, type ResolvedRequest, Signatures, type Transformation } from "./signatures";
import { Threads } from "./threads";
import { estimateTokens } from "./tokens";
import { checkTools } from "./tool-faults";

/** What the model says in one reply. The simulator signs any thinking block that has no signature. */
export interface ReplyScript {
  id: string;
  content: JsonObject[];
  thinkingTokens: number;
}

/**
 * Plays the model, and is called only for a request that is accepted. `lost` lists the request's dropped or flagged blocks. For
 * a `silent` reply, which is a summary or a cache warm-up, only the script's id is used.
 */
export type ReplyWriter = (
  turn: ResolvedRequest & { lost: Transformation[]; silent: boolean; promptTokens: number },
) => ReplyScript;

export interface ApiCall {
  body: JsonObject;
  betas: string[];
  /** The `anthropic-version` header. Without it, the rules of 2023-06-01 apply. */
  version?: string;
  /** Where the call was sent, since some platforms lack some features. Without it, the rules of the Claude API apply. */
  platform?: Platform;
  /** The body was translated from a call to Bedrock's Converse API, which lacks more features than InvokeModel does. */
  isConverse?: boolean;
  /** The model that the client asked for, if `body` names a stand-in. A thread must keep this model, whichever one answers. */
  requestedModel?: string | null;
  /** The time of the call in milliseconds since the epoch, which decides whether the cache has expired. */
  at: number;
  /** How long after `at` the reply begins. Until then, other calls cannot read what this call writes to the cache. Default 0. */
  firstByteMs?: number;
}

/** A request that has passed validation. */
interface AcceptedRequest extends ResolvedRequest {
  prompt: SimulatedPrompt;
  lost: Transformation[];
  /** The entries for the reply's `context_management.applied_edits`. */
  edits: JsonObject[];
}

export const CONTEXT_WINDOW = 1_000_000;
const FRAMING_TOKENS = 3;
/** For a model whose minimum is not in the table. */
const DEFAULT_CACHE_MINIMUM = 1024;
const NO_INPUT = { input_tokens: 0, cache_creation_input_tokens: 0, cache_read_input_tokens: 0 };

/**
 * Simulates the Messages API: it refuses what the API refuses, signs and verifies thinking blocks, stores threads, compacts, and
 * counts tokens against a prompt cache. The caller supplies what the model says.
 *
 * It shares only `lib/model` with the analysis, and none of its logic, so that each can test the other.
 */
export class SimulatedApi {
  private readonly signatures: Signatures;
  private readonly threads = new Threads();
  private readonly cache = new PromptCache();

  /** `window` is the context window in tokens. A longer prompt is refused. */
  constructor(
    private readonly models: ModelTable,
    account: Account = "new",
    private readonly window = Infinity,
  ) {
    this.signatures = new Signatures(models, account);
  }

  respond(call: ApiCall, write: ReplyWriter): ApiResponse {
    return catchApiError(() => {
      if (typeof call.body.max_tokens !== "number") throw new SimulatedApiError("max_tokens: Field required");
      const accepted = this.accept(call);
      const { body, prompt, lost, edits } = accepted;
      if (prompt.tokens > this.window)
        throw new SimulatedApiError(`prompt is too long: ${prompt.tokens} tokens > ${this.window} maximum`);
      const reply = this.reply(accepted, call, write);
      this.threads.store(this.toThreadRequest(call), body, reply);
      return {
        ...reply,
        ...(isObject(body.context_management) && { context_management: { applied_edits: edits } }),
        ...(hasBeta(call.betas, BETAS.bindingControls) && { input_transformations: lost }),
      };
    });
  }

  /** Token counting validates a request and verifies its signatures just as a real turn does. It ignores `compaction`. */
  countTokens({ body: { compaction, ...body }, ...call }: ApiCall): ApiResponse {
    return catchApiError(() => {
      // Bedrock's CountTokens takes the whole body of a turn.
      if (call.platform !== "bedrock") checkTokenCount(body);
      return { input_tokens: FRAMING_TOKENS + this.accept({ ...call, body }).prompt.tokens };
    });
  }

  private toThreadRequest({ body, betas, requestedModel }: ApiCall): ThreadRequest {
    return { params: { ...body, model: toPlainModelId(this.models, requestedModel ?? String(body.model)) }, betas };
  }

  /** Throws for any fault other than a signature's. Returns the request with its whole history. */
  private validate(call: ApiCall): ResolvedRequest {
    const { body: sent, betas, version, platform = "anthropic", isConverse = false } = call;
    if (typeof sent.model !== "string") throw new SimulatedApiError("model: Field required");
    if (!Array.isArray(sent.messages)) throw new SimulatedApiError("messages: Field required");
    const model = toPlainModelId(this.models, sent.model);
    checkVersion(sent, version);
    checkFeatures(sent, { rules: getModelRules(this.models, model), betas, platform, isConverse });
    const body = { ...this.threads.rebuild(this.toThreadRequest(call)), model: sent.model };
    const request = { body, betas, model };
    checkSettings(request, this.models);
    checkMessages(body);
    checkTools(body);
    // The markers on a thread's stored messages do not count again.
    checkCacheMarkers({ ...body, messages: sent.messages });
    return request;
  }

  private accept(call: ApiCall): AcceptedRequest {
    const request = this.validate(call);
    const { body, model } = request;
    const reader = { model, rules: getModelRules(this.models, model), platform: call.platform ?? "anthropic" };
    const uncleared = new SimulatedPrompt(body, reader);
    const lost = this.signatures.verify(request, uncleared);
    const cleared = findCallsToClear(body, uncleared.tokens);
    if (cleared.size === 0) return { ...request, prompt: uncleared, lost, edits: [] };

    // Read the request again without the cleared results, to get the token counts that the model sees.
    const prompt = new SimulatedPrompt(body, reader, cleared);
    this.signatures.verify(request, prompt);
    const type = findContextEdit(body, "clear_tool_uses_")?.type;
    const edit = { type, cleared_tool_uses: cleared.size, cleared_input_tokens: uncleared.tokens - prompt.tokens };
    return { ...request, prompt, lost, edits: [edit] };
  }

  private reply(accepted: AcceptedRequest, call: ApiCall, write: ReplyWriter): JsonObject {
    const { body, model, prompt } = accepted;
    const onDemand = isObject(body.compaction);
    const atThreshold = findDueCompaction(body, prompt.tokens);
    const pauses = onDemand || atThreshold?.pause_after_compaction === true;
    const silent = pauses || body.max_tokens === 0;
    const script = write({ ...accepted, silent, promptTokens: prompt.tokens });
    const head = { id: `msg_${script.id}`, type: "message", role: "assistant", model: body.model };
    const summaries: JsonObject[] = [];
    const iterations: JsonObject[] = [];
    if (onDemand || atThreshold) {
      const summary = makeSummary(body, prompt.tokens);
      summaries.push(onDemand ? this.signatures.signSummary(script.id, summary, accepted, prompt) : summary);
      iterations.push({ type: "compaction", ...this.countInputUsage(accepted, call), output_tokens: estimateTokens(summary) });
      prompt.restartAt(summary);
    }
    if (pauses)
      return { ...head, content: summaries, stop_reason: "compaction", usage: { ...NO_INPUT, output_tokens: 0, iterations } };

    const input = this.countInputUsage(accepted, call);
    if (silent) return { ...head, content: [], stop_reason: "max_tokens", usage: { ...input, output_tokens: 0 } };
    const { id, thinkingTokens } = script;
    const content = this.signatures.sign(id, script.content, thinkingTokens, model, prompt);
    const used = { ...input, output_tokens: thinkingTokens + estimateTokens(content.filter((block) => !isThinking(block))) };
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

  private countInputUsage(
    { model, prompt }: AcceptedRequest,
    { at, firstByteMs = 0, platform = "anthropic" }: ApiCall,
  ): JsonObject {
    const { read, written } = this.cache.use({
      points: prompt.rendered.listPoints(),
      minimumTokens: getCacheMinimum(getModelRules(this.models, model), platform) ?? DEFAULT_CACHE_MINIMUM,
      startsAt: at,
      repliesAt: at + firstByteMs,
    });
    const writtenTokens = written["5m"] + written["1h"];
    return {
      input_tokens: FRAMING_TOKENS + prompt.tokens - read - writtenTokens,
      cache_creation_input_tokens: writtenTokens,
      cache_read_input_tokens: read,
      cache_creation: { ephemeral_5m_input_tokens: written["5m"], ephemeral_1h_input_tokens: written["1h"] },
    };
  }
}
