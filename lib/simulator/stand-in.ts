import { asArray, asObject, isObject, type JsonObject } from "@/lib/base/json";
import { isListed, type ModelTable, plainModelId, rulesOf, runsCheck } from "@/lib/model/models";

export const DEFAULT_MODEL = "claude-fable-5-1";

/** Decides which model answers a request of an agent under test. One that runs no check would pass any edit. */
export class StandIn {
  /** The models that were asked for and did not answer. */
  readonly replaced = new Set<string>();
  private namedCheckingModel = false;
  /** A thread cannot change its model, so a model that was replaced in a thread stays replaced in threads. */
  private readonly replacedInThreads = new Set<string>();

  constructor(
    private readonly models: ModelTable,
    readonly target: string | null,
  ) {}

  /** The same object where the model stays. */
  applyTo(body: JsonObject): JsonObject {
    if (typeof body.model !== "string") return body;
    const asked = plainModelId(this.models, body.model);
    const model = this.target ?? (this.answersItself(asked, body) ? asked : DEFAULT_MODEL);
    if (model === asked) return body;
    this.replaced.add(asked);
    if (isObject(body.thread)) this.replacedInThreads.add(asked);
    return { ...body, model };
  }

  /** An agent that uses a checking model means its other models too, and a single question to Haiku is a side call, such as for a title. */
  private answersItself(model: string, { messages, thread }: JsonObject): boolean {
    const rules = rulesOf(this.models, model);
    if (!isListed(rules) || (isObject(thread) && this.replacedInThreads.has(model))) return false;
    this.namedCheckingModel ||= runsCheck(rules);
    const isSideCall = model.includes("haiku") && asArray(messages).length === 1 && !asObject(thread).type;
    return this.namedCheckingModel || isSideCall;
  }
}
