import { asArray, asObject, asString, type Json, type JsonObject } from "@/lib/base/json";
import { type LoggedRequest, SYNTHETIC_FORMAT, SYNTHETIC_REQUEST_ID, SYNTHETIC_TEXT_END } from "@/lib/log/log";

/**
 * Tells a call that the simulator of `prefixscope test` answered from a call that the API answered. The agent's own tracer may
 * record a test run too, and each tracer keeps different signs of the simulator. OpenInference, for example, keeps the message
 * id of a reply, only the content of a streamed reply, and the request id of an error. Any one sign is enough.
 */

/** Null if the record cannot show who answered: no reply is logged, or an error is logged without its request id. */
export type Answerer = "simulator" | "api" | null;

/**
 * The ids in the built-in samples start the same way but are shorter. They must not match, or the samples would show no costs.
 */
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

/** Whether the simulator answered a conversation's first call, and the API answered none of the others. */
export function isSynthetic({ requests }: { requests: { exchange: { answeredBy: Answerer } }[] }): boolean {
  return requests[0]?.exchange.answeredBy === "simulator" && requests.every(({ exchange }) => exchange.answeredBy !== "api");
}
