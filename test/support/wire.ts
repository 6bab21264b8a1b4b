import { EventStreamCodec } from "@smithy/eventstream-codec";

/** A reply as the API streams it. */

const halves = (text: string) => [text.slice(0, text.length >> 1), text.slice(text.length >> 1)];

function streamed(block) {
  if (block.type === "thinking") {
    const deltas = [
      { type: "thinking_delta", thinking: block.thinking },
      { type: "signature_delta", signature: block.signature },
    ];
    return [{ ...block, thinking: "", signature: "" }, deltas];
  }
  if (block.type === "text") return [{ ...block, text: "" }, halves(block.text).map((text) => ({ type: "text_delta", text }))];
  const deltas = halves(JSON.stringify(block.input)).map((partial_json) => ({ type: "input_json_delta", partial_json }));
  return [{ ...block, input: {} }, deltas];
}

export function eventsOf({ content, usage, stop_reason = "tool_use", ...message }) {
  return [
    { type: "message_start", message: { ...message, content: [], stop_reason: null, usage: { ...usage, output_tokens: 1 } } },
    ...content
      .map(streamed)
      .flatMap(([content_block, deltas], index) => [
        { type: "content_block_start", index, content_block },
        ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
        { type: "content_block_stop", index },
      ]),
    { type: "message_delta", delta: { stop_reason }, usage: { output_tokens: usage.output_tokens } },
    { type: "message_stop" },
  ];
}

export const sseEvent = (event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`;
export const sseOf = (reply) => eventsOf(reply).map(sseEvent).join("");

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
