import type { IncomingMessage } from "node:http";
import type { Duplex } from "node:stream";
import { findModelName } from "@/lib/capture/model-calls";
import { cleanUrl } from "@/lib/credentials/request-head";
import { removeHopByHopHeaders } from "./http-headers";
import type { ProxySettings } from "./proxy";

/**
 * Passes a WebSocket on, since an agent may reach its gateway's Responses or Realtime API that way. Its calls cannot be logged. So the
 * tunnel only looks for the models that the client names, in the URL or in a message, to tell whether a call to Claude is lost.
 */

const MODEL_PATH = /\/(?:responses|realtime|messages|completions)\/?$/;
/** Long enough for a `"model"` member that two chunks share. */
const OVERLAP_CHARACTERS = 256;
const MASK_BYTES = 4;

/** Returns the head of the frame that `bytes` start with (RFC 6455, section 5.2), or null while the head is incomplete. */
function readFrameHead(bytes: Buffer): { headBytes: number; payloadBytes: number; mask: Buffer } | null {
  if (bytes.length < 2) return null;
  const shortLength = bytes.readUint8(1) & 0x7f;
  const lengthBytes = { 126: 2, 127: 8 }[shortLength] ?? 0;
  // A client masks every frame.
  const headBytes = 2 + lengthBytes + MASK_BYTES;
  if (bytes.length < headBytes) return null;
  const payloadBytes = bytes.subarray(2, 2 + lengthBytes).reduce((sum, byte) => sum * 256 + byte, lengthBytes ? 0 : shortLength);
  return { headBytes, payloadBytes, mask: bytes.subarray(headBytes - MASK_BYTES, headBytes) };
}

/** Returns a function that takes the client's bytes, and returns the unmasked text of the messages in them. */
function createFrameReader(): (chunk: Buffer) => string {
  let unread: Buffer = Buffer.alloc(0);
  let frame: ReturnType<typeof readFrameHead> = null;
  let position = 0;
  return (chunk) => {
    unread = Buffer.concat([unread, chunk]);
    let text = "";
    for (;;) {
      if (!frame) {
        frame = readFrameHead(unread);
        if (!frame) return text;
        unread = unread.subarray(frame.headBytes);
        position = 0;
      }
      const { payloadBytes, mask } = frame;
      const masked = unread.subarray(0, payloadBytes - position);
      text += Buffer.from(masked.map((byte, at) => byte ^ mask.readUint8((position + at) % MASK_BYTES))).toString("latin1");
      unread = unread.subarray(masked.length);
      position += masked.length;
      if (position < payloadBytes) return text;
      frame = null;
    }
  };
}

/** Calls `onModel` once for each model that the client names. */
function watchModels(url: string, client: Duplex, onModel: (model: string) => void): void {
  const seen = new Set<string>();
  const note = (model: string | null): void => {
    if (!model || seen.has(model)) return;
    seen.add(model);
    onModel(model);
  };
  note(new URLSearchParams(/\?.*/s.exec(url)?.[0]).get("model"));
  const readText = createFrameReader();
  let tail = "";
  client.on("data", (chunk: Buffer) => {
    const text = tail + readText(chunk);
    for (const part of text.split(/(?="model")/)) note(findModelName(part));
    tail = text.slice(-OVERLAP_CHARACTERS);
  });
}

/** Formats the first line and the headers of an HTTP/1.1 message. `headers` holds names and values in turn, as `rawHeaders` does. */
export function formatHttpHead(firstLine: string, headers: string[], leftOut: string): Buffer {
  const lines = headers.flatMap((name, at) =>
    at % 2 === 0 && name.toLowerCase() !== leftOut ? `${name}: ${headers[at + 1]}` : [],
  );
  return Buffer.from([firstLine, ...lines, "", ""].join("\r\n"), "latin1");
}

/** Node has already removed the chunked framing from a refusal's body, so the end of the connection ends that body. */
const formatReplyHead = ({ statusCode, statusMessage, rawHeaders }: IncomingMessage): Buffer =>
  formatHttpHead(`HTTP/1.1 ${statusCode} ${statusMessage}`, rawHeaders, "transfer-encoding");

/** If one side breaks off, the tunnel breaks off the other. */
export function tunnelWebSocket({ url = "", headers }: IncomingMessage, client: Duplex, settings: ProxySettings): void {
  const mayCallModel = MODEL_PATH.test(cleanUrl(url));
  const upstreamHeaders = { ...removeHopByHopHeaders(headers), connection: "Upgrade", upgrade: "websocket" };
  // Compressed messages would hide the model's name.
  if (mayCallModel) delete upstreamHeaders["sec-websocket-extensions"];
  const request = settings.openRequest(url, { method: "GET", headers: upstreamHeaders });
  client.on("close", () => request.destroy());
  request.on("error", () => client.destroy());
  request.on("response", (refusal) => {
    client.write(formatReplyHead(refusal));
    refusal.on("error", () => client.destroy()).pipe(client.resume());
  });
  request.on("upgrade", (reply, upstream, upstreamStart) => {
    client.write(Buffer.concat([formatReplyHead(reply), upstreamStart]));
    upstream.on("error", () => client.destroy());
    client.on("close", () => upstream.destroy());
    client.pipe(upstream).pipe(client);
    if (mayCallModel) watchModels(url, client, (model) => settings.onWebSocketModel(model));
  });
  request.end();
}
