import { asObject, type JsonObject } from "@/lib/base/json";
import { toStreamEvents } from "@/lib/simulator/events";
import { type BedrockBody, requireMessages } from "./endpoint";
import { encodeEventFrame } from "./event-frames";

/** Bedrock's InvokeModel and InvokeModelWithResponseStream, which carry Messages bodies and events unchanged. */

/** Anthropic's JavaScript SDK sends the version without the prefix. */
const VERSION = /^(?:bedrock-)?\d{4}-\d\d-\d\d$/;

function findRefusal({ anthropic_version: version, stream }: JsonObject): string | undefined {
  if (version === undefined) return "anthropic_version: Field required";
  if (!VERSION.test(String(version))) return `Invalid API version: ${String(version).slice(0, 100)}`;
  // The operation decides whether the reply is streamed.
  return stream === undefined ? undefined : "stream: Extra inputs are not permitted";
}

/** Clients such as LangChain read the token counts from Bedrock's headers, and from its addition to a stream's last event. */
function wrapReply(reply: JsonObject, isStreamed: boolean): ReturnType<BedrockBody["wrapReply"]> {
  const usage = asObject(reply.usage);
  if (!isStreamed) {
    const headers = {
      "x-amzn-bedrock-input-token-count": String(usage.input_tokens),
      "x-amzn-bedrock-output-token-count": String(usage.output_tokens),
      "x-amzn-bedrock-cache-read-input-token-count": String(usage.cache_read_input_tokens),
      "x-amzn-bedrock-cache-write-input-token-count": String(usage.cache_creation_input_tokens),
      "x-amzn-bedrock-invocation-latency": "0",
    };
    return { body: reply, headers };
  }
  const metrics = {
    inputTokenCount: usage.input_tokens,
    outputTokenCount: usage.output_tokens,
    cacheReadInputTokenCount: usage.cache_read_input_tokens,
    cacheWriteInputTokenCount: usage.cache_creation_input_tokens,
    invocationLatency: 0,
    firstByteLatency: 0,
  };
  const stream = toStreamEvents(reply).map((event) => {
    const sent = event.type === "message_stop" ? { ...event, "amazon-bedrock-invocationMetrics": metrics } : event;
    return encodeEventFrame("chunk", { bytes: Buffer.from(JSON.stringify(sent)).toString("base64") });
  });
  return { body: reply, headers: { "x-amzn-bedrock-content-type": "application/json" }, stream };
}

export function unwrapInvokeModel(body: JsonObject): BedrockBody {
  requireMessages(body);
  return { body, isConverse: false, refusal: findRefusal(body), wrapReply };
}
