import { asArray, asObject, asString, type Json, type JsonObject } from "@/lib/base/json";
import { type LoggedRequest, SYNTHETIC_FORMAT, SYNTHETIC_REQUEST_ID, SYNTHETIC_TEXT_END } from "@/lib/log/log";

/**
 * Tells a call that the simulator of `prefixscope test` answered from one that the API answered. The agent's own tracer may
 * record such a run too, and tracers keep different marks of it. OpenInference, for example, keeps the message id of a reply,
 * only the content of a streamed reply, and the request id of an error. Any one mark is enough.
 */

/** Null where the record cannot show it: no reply is logged, or an error is logged without its request id. */
export type Answerer = "simulator" | "api" | null;

/** A sample's ids start alike and are shorter. Samples show their costs, so they must not match. */
const SIMULATED_ID = /^(?:msg|toolu)_synthetic_[0-9a-f]{24}/;

function isSimulatedBlock(block: Json): boolean {
  const { id, text } = asObject(block);
  return SIMULATED_ID.test(asString(id) ?? "") || asString(text)?.endsWith(SYNTHETIC_TEXT_END) === true;
}

/** A real model can quote the simulator's text, so the content counts only where the message id is not logged. */
function isSimulatedReply({ id, content }: JsonObject): boolean {
  const messageId = asString(id);
  return messageId?.startsWith("msg_") ? SIMULATED_ID.test(messageId) : asArray(content).some(isSimulatedBlock);
}

export function findAnswerer({ format, response }: LoggedRequest, responseBody: JsonObject): Answerer {
  const requestId = response?.headers["request-id"];
  if (format === SYNTHETIC_FORMAT || requestId?.startsWith(SYNTHETIC_REQUEST_ID) || isSimulatedReply(responseBody))
    return "simulator";
  return requestId || asArray(responseBody.content).length > 0 ? "api" : null;
}

/** Whether the simulator answered a conversation from its first call on. A later call that shows no answerer goes with the rest. */
export function isSynthetic({ requests }: { requests: { exchange: { answeredBy: Answerer } }[] }): boolean {
  return requests[0]?.exchange.answeredBy === "simulator" && requests.every(({ exchange }) => exchange.answeredBy !== "api");
}
