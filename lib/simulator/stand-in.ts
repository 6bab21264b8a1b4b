import { asArray, asObject, isObject, type JsonObject } from "@/lib/base/json";
import { getModelRules, hasPrefixCheck, isKnownModel, type ModelTable, toPlainModelId } from "@/lib/model/models";

export const DEFAULT_MODEL = "claude-fable-5-1";

/**
 * Decides which model answers each request of an agent under test. A model that does not verify prefixes would let any edit
 * pass, so it is replaced by `DEFAULT_MODEL`. With a `target`, that model answers every request.
 */
export class StandIn {
  /** The models that the agent asked for and that were replaced. */
  readonly replaced = new Set<string>();
  private hasUsedVerifyingModel = false;
  /** A thread cannot change its model, so a model that was replaced in a thread stays replaced in threads. */
  private readonly replacedInThreads = new Set<string>();

  constructor(
    private readonly models: ModelTable,
    readonly target: string | null,
  ) {}

  /** Returns the body with the model that will answer. If the model does not change, returns the same object. */
  applyTo(body: JsonObject): JsonObject {
    if (typeof body.model !== "string") return body;
    const requested = toPlainModelId(this.models, body.model);
    const model = this.target ?? (this.canAnswerItself(requested, body) ? requested : DEFAULT_MODEL);
    if (model === requested) return body;
    this.replaced.add(requested);
    if (isObject(body.thread)) this.replacedInThreads.add(requested);
    return { ...body, model };
  }

  /**
   * Whether a model is kept. Once the agent has used a model that verifies prefixes, its other models are taken to be
   * deliberate. A single question to Haiku is kept too, as it is a side call, such as for a title.
   */
  private canAnswerItself(model: string, { messages, thread }: JsonObject): boolean {
    const rules = getModelRules(this.models, model);
    if (!isKnownModel(rules) || (isObject(thread) && this.replacedInThreads.has(model))) return false;
    this.hasUsedVerifyingModel ||= hasPrefixCheck(rules);
    const isSideCall = model.includes("haiku") && asArray(messages).length === 1 && !asObject(thread).type;
    return this.hasUsedVerifyingModel || isSideCall;
  }
}
