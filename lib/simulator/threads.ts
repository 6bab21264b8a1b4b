import { asArray, asObject, isObject, type Json, type JsonObject } from "@/lib/base/json";
import { collectObjects, getMessages } from "@/lib/model/blocks";
import { canonicalise } from "@/lib/model/canonical";
import { findChangedFixedFields, isEditAllowedInThread, type ThreadRequest } from "@/lib/model/thread-rules";
import { getContentBlocks, hasSignedSummary } from "./conversation";
import { SimulatedApiError, throwFirstFault } from "./refusal";

/** What the API stores under a reply's id, so that a later request can continue from that reply. */
interface StoredTurn {
  conversation: JsonObject;
  request: ThreadRequest;
  continued: boolean;
}

const toComparableText = (value: Json | undefined): string => JSON.stringify(canonicalise(value ?? null));

function refuseUnsupported(body: JsonObject): void {
  const edits = asArray(asObject(body.context_management).edits);
  if (isObject(body.compaction) || hasSignedSummary(body) || !edits.every(isEditAllowedInThread))
    throw new SimulatedApiError("thread: compaction and context editing are not supported when `thread` is set.", {
      code: "thread_unsupported_request",
      unsupported: "context_management",
    });
}

function refuseChangedFields(earlier: ThreadRequest, later: ThreadRequest): void {
  const readSkills = ({ params }: ThreadRequest): string => toComparableText(asArray(asObject(params.container).skills));
  const changed = findChangedFixedFields(earlier, later);
  if (readSkills(earlier) !== readSkills(later)) changed.push("container.skills");
  if (changed.length === 0) return;
  const message = `thread: these fields differ from the request that created the thread: ${changed.join(", ")}.`;
  throw new SimulatedApiError(message, { code: "thread_fingerprint_mismatch" });
}

function removeMarkers(value: Json | undefined): void {
  for (const object of collectObjects(value)) delete object.cache_control;
}

/** The request's own messages as a thread stores them. Only the creating request's markers persist, except on its last block. */
function toStoredMessages(body: JsonObject): JsonObject[] {
  const messages = structuredClone(getMessages(body));
  const isCreating = asObject(body.thread).type === "create";
  removeMarkers(isCreating ? messages.flatMap(getContentBlocks).at(-1) : messages);
  return messages;
}

/** The simulated API's message threads. A refused request leaves its thread as it was. */
export class Threads {
  private readonly turns = new Map<unknown, StoredTurn>();

  /** Returns the body that the model reads: for a continuation, the stored conversation and then the new messages. */
  rebuild(request: ThreadRequest): JsonObject {
    const { params: body } = request;
    if (!isObject(body.thread)) return body;
    refuseUnsupported(body);
    const { type, previous_message_id: previousId } = body.thread;
    if (type === "create") return body;

    const resent = ["system", "tools"].find((name) => body[name] !== undefined);
    throwFirstFault([
      type !== "continue" && "thread.type: Input should be 'create' or 'continue'",
      typeof previousId !== "string" && "thread.continue.previous_message_id: Field required",
      resent && `${resent}: not allowed on a request that continues a thread.`,
    ]);
    const earlier = this.turns.get(previousId);
    if (!earlier) throw new SimulatedApiError("No thread holds that message.", { status: 404, code: "thread_not_found" });
    refuseChangedFields(earlier.request, request);
    if (earlier.continued)
      throw new SimulatedApiError("thread: that message was already continued.", { code: "thread_already_continued" });
    const stored = getMessages(earlier.conversation);
    const added = getMessages(body);
    if (toComparableText(added[0]) === toComparableText(stored.at(-1)))
      throw new SimulatedApiError("thread: a continuation must not start with the previous response. Send only new messages.");
    return { ...body, ...earlier.conversation, messages: [...stored, ...added] };
  }

  /** Stores a thread's request and its reply. `rebuilt` is the body that `rebuild` returned for the request. */
  store(request: ThreadRequest, { system, tools, thread }: JsonObject, reply: JsonObject): void {
    if (!isObject(thread)) return;
    const earlier = thread.type === "continue" ? this.turns.get(thread.previous_message_id) : undefined;
    if (earlier) earlier.continued = true;
    const stored = earlier ? getMessages(earlier.conversation) : [];
    const messages = [...stored, ...toStoredMessages(request.params), { role: "assistant", content: reply.content }];
    const conversation = { system, tools, messages };
    this.turns.set(reply.id, { conversation, request, continued: false });
  }
}
