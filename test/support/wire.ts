import { EventStreamCodec } from "@smithy/eventstream-codec";
import { formatSseEvent, toStreamEvents as simulatedEvents } from "@/lib/simulator/events";

export { formatSseEvent };

/** A reply as the API streams it. */
export const eventsOf = (reply) => simulatedEvents({ stop_reason: "tool_use", ...reply });
export const sseOf = (reply) => eventsOf(reply).map(formatSseEvent).join("");

/** Bedrock's binary event stream, written by AWS's own codec. */
export function framesOf(events: [type: string, payload: object][]) {
  const codec = new EventStreamCodec(
    (bytes) => Buffer.from(bytes).toString(),
    (text) => Buffer.from(text),
  );
  const frames = events.map(([type, payload]) =>
    codec.encode({
      headers: { ":event-type": { type: "string", value: type }, ":message-type": { type: "string", value: "event" } },
      body: Buffer.from(JSON.stringify(payload)),
    }),
  );
  return Buffer.concat(frames);
}
