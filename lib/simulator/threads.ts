import { asArray, asObject, isObject, type JsonObject } from "@/lib/base/json";
import { getMessages } from "@/lib/model/blocks";
import { findChangedFixedFields, isEditAllowedInThread, type ThreadRequest } from "@/lib/model/thread-rules";
import { getContentBlocks } from "./conversation";
import { SimulatedApiError } from "./refusal";
import type { ResolvedRequest } from "./signatures";

/** What the API stores under a reply's id, so that a later request can continue from that reply. */
interface StoredTurn {
  conversation: JsonObject;
  request: ThreadRequest;
  continued: boolean;
}

const asThreadRequest = ({ body, betas, model }: ResolvedRequest): ThreadRequest => ({ params: { ...body, model }, betas });

function refuseUnsupported(body: JsonObject): void {
  const edits = asArray(asObject(body.context_management).edits);
  const holdsSummary = getMessages(body)
    .flatMap(getContentBlocks)
    .some(({ type, signature }) => type === "compaction" && signature);
  if (isObject(body.compaction) || holdsSummary || !edits.every(isEditAllowedInThread))
    throw new SimulatedApiError("thread: compaction and context editing are not supported when `thread` is set.", {
      code: "thread_unsupported_request",
    });
}

/** The simulated API's message threads. A refused request leaves its thread as it was. */
export class Threads {
  private readonly turns = new Map<unknown, StoredTurn>();

  /** Returns the body that the model reads: for a continuation, the stored conversation and then the new messages. */
  rebuild(resolved: ResolvedRequest): JsonObject {
    const { body } = resolved;
    if (!isObject(body.thread)) return body;
    refuseUnsupported(body);
    if (body.thread.type !== "continue") return body;

    const resent = ["system", "tools"].find((name) => body[name] !== undefined);
    if (resent) throw new SimulatedApiError(`${resent}: not allowed on a request that continues a thread.`);
    const earlier = this.turns.get(body.thread.previous_message_id);
    if (!earlier) throw new SimulatedApiError("No thread holds that message.", { status: 404, code: "thread_not_found" });
    const changed = findChangedFixedFields(earlier.request, asThreadRequest(resolved));
    if (changed.length > 0) {
      const message = `thread: these fields differ from the request that created the thread: ${changed.join(", ")}.`;
      throw new SimulatedApiError(message, { code: "thread_fingerprint_mismatch" });
    }
    if (earlier.continued)
      throw new SimulatedApiError("thread: that message was already continued.", { code: "thread_already_continued" });
    return { ...body, ...earlier.conversation, messages: [...asArray(earlier.conversation.messages), ...asArray(body.messages)] };
  }

  /** Stores a thread's request and its reply. The request's body must be the one that `rebuild` returned. */
  store(resolved: ResolvedRequest, reply: JsonObject): void {
    const { system, tools, messages, thread } = resolved.body;
    if (!isObject(thread)) return;
    const earlier = this.turns.get(thread.previous_message_id);
    if (earlier) earlier.continued = true;
    const conversation = { system, tools, messages: [...asArray(messages), { role: "assistant", content: reply.content }] };
    this.turns.set(reply.id, { conversation, request: asThreadRequest(resolved), continued: false });
  }
}
