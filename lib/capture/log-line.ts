import { asArray, asObject, isObject, type Json, type JsonObject } from "@/lib/base/json";
import { CallCredentials, isModelOutput } from "@/lib/credentials/call-credentials";
import { maskParsedBody, mayHoldSecret, mayHoldSecretSetting } from "@/lib/credentials/request-body";
import { pickKeptHeaders, toLoggedUrl } from "@/lib/credentials/request-head";
import { OPAQUE_KEYS } from "@/lib/model/blocks";
import type { InterceptedRequest } from "./intercept";
import type { CallRoute } from "./model-calls";

/**
 * Turns a call into a line of our log format, with its credentials removed by the rules in `lib/credentials`. This runs on every API
 * call, so bodies are spliced in as text, and are parsed and serialized again only if something in them must be masked.
 */

export interface CapturedResponse {
  status: number;
  headers: Headers;
  chunks: Uint8Array[];
}

/** Safe for valid JSON, where a raw line break can only be whitespace between tokens. */
function toOneLine(json: string): string {
  return json.includes("\n") || json.includes("\r") ? json.replace(/[\r\n]\s*/g, "") : json;
}

/** Serializes an object without its closing brace, so that more members can be appended as text. */
function stringifyUnclosed(members: object): string {
  return JSON.stringify(members).slice(0, -1);
}

function parseOrUndefined(text: string): Json | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export function joinChunks(chunks: Uint8Array[]): Uint8Array {
  const bytes = new Uint8Array(chunks.reduce((sum, chunk) => sum + chunk.length, 0));
  let offset = 0;
  for (const chunk of chunks) {
    bytes.set(chunk, offset);
    offset += chunk.length;
  }
  return bytes;
}

const MAX_ARGUMENTS = 8192;

/** Returns one character for each byte, which is what `btoa` takes. */
function toBinaryString(bytes: Uint8Array): string {
  let text = "";
  for (let at = 0; at < bytes.length; at += MAX_ARGUMENTS) text += String.fromCharCode(...bytes.subarray(at, at + MAX_ARGUMENTS));
  return text;
}

/**
 * Encodes Bedrock's binary event stream as base64. Its frames have checksums, so an error frame that quotes a credential cannot be
 * masked. The stream is cut off before that frame instead.
 */
function encodeBedrockStream(bytes: Uint8Array, credentials: CallCredentials): string {
  const frames = toBinaryString(bytes);
  const view = new DataView(bytes.buffer);
  for (let start = 0; start + 4 <= frames.length; ) {
    // A frame starts with its own length, in four bytes.
    const frame = frames.slice(start, start + Math.max(4, view.getUint32(start)));
    const isErrorFrame = /:exception-type|:error-code/.test(frame);
    if (isErrorFrame && credentials.maskError(frame) !== frame) return btoa(frames.slice(0, start));
    start += frame.length;
  }
  return btoa(frames);
}

/** The last alternative is OpenRouter's, whose error is a member of an ordinary chunk in the chat shape. */
const ERROR_EVENT = /^event: ?error|^data: ?\{\s*(?:"type":\s*"error"|"error":)|^data:(?=.*"choices":).*"error":\s*[{"]/m;
const OUTPUT_EVENT = /^data:.*(?:"type":\s*"(?:message_start|content_block_\w+)"|"choices":)/;

/** Masks server-sent events. A stream with the status 200 can still end in an error event. */
function maskEventStream(text: string, credentials: CallCredentials): string {
  const errorAt = text.search(ERROR_EVENT);
  if (errorAt >= 0) return maskEventStream(text.slice(0, errorAt), credentials) + credentials.maskError(text.slice(errorAt));
  if (!credentials.areQuotedIn(text)) return text;
  return text.replace(/.+/g, (line) => (OUTPUT_EVENT.test(line) ? line : credentials.mask(line)));
}

/** A gateway may send an error with the status 200. A real reply has `content`, `output` on Converse, or `choices` in the chat shape. */
function isModelReply(reply: JsonObject): boolean {
  if (reply.content || reply.output) return true;
  const choices = asArray(reply.choices);
  return choices.length > 0 && ![reply, ...choices].some((part) => isObject(asObject(part).error));
}

/** Masks the credentials that a reply quotes. The model's own output is never changed, as that would look like an edit. */
function maskReply(text: string, status: number, credentials: CallCredentials): string {
  if (status >= 300) return credentials.maskError(text);
  const reply = parseOrUndefined(text);
  if (reply === undefined) return maskEventStream(text, credentials);
  if (!isObject(reply) || !isModelReply(reply)) return credentials.maskError(text);
  if (!credentials.areQuotedIn(text)) return text;
  const members = Object.entries(reply).map(([key, value]) => {
    const json = JSON.stringify(value);
    return `${JSON.stringify(key)}:${isModelOutput(key) ? json : credentials.mask(json)}`;
  });
  return `{${members.join(",")}}`;
}

function formatResponse({ status, headers, chunks }: CapturedResponse, credentials: CallCredentials): string {
  const head = { status, headers: credentials.keepHeaders(headers) };
  const bytes = joinChunks(chunks);
  if (status < 400 && headers.get("content-type")?.includes("amazon.eventstream"))
    return JSON.stringify({ ...head, body_base64: encodeBedrockStream(bytes, credentials) });
  const body = maskReply(new TextDecoder().decode(bytes), status, credentials);
  if (parseOrUndefined(body) === undefined) return JSON.stringify({ ...head, body });
  return `${stringifyUnclosed(head)},"body":${toOneLine(body)}}`;
}

/** A call in the chat shape gets `claude: true`. Under an alias its bodies may show nothing, and an upload may hold that call alone. */
function formatNoteMember(route: CallRoute, tags: string[]): string {
  const note = { ...(route === "chat" && { claude: true }), ...(tags.length > 0 && { tags }) };
  return Object.keys(note).length > 0 ? `,"prefixscope":${JSON.stringify({ version: 1, ...note })}` : "";
}

/** Returns the line in pieces, since joining them would copy a long body once more. Throws if the request's body is not JSON. */
export function formatLogLine(
  { url, route, headers, startedAt }: Omit<InterceptedRequest, "body" | "signal">,
  bodyText: string,
  reply: CapturedResponse | null,
  session: string | undefined,
  tags: string[],
): string[] {
  // Parsing is most of the work. A body that the API accepted is valid JSON, so it is parsed only if it may hold a credential.
  // A gateway's parser may be lenient.
  const canSkipParsing =
    route === "messages" &&
    reply?.status === 200 &&
    bodyText.startsWith('{"') &&
    !mayHoldSecret(bodyText) &&
    !mayHoldSecretSetting(bodyText);
  const body: Json = canSkipParsing ? {} : JSON.parse(bodyText);
  // The reply is masked first, while the body still holds the credentials to look for.
  const credentials = new CallCredentials(url, headers, () => asObject(body));
  const responseMember = reply ? `,"response":${formatResponse(reply, credentials)}` : "";
  const wasMasked = maskParsedBody(body, OPAQUE_KEYS);
  const bodyJson = wasMasked ? JSON.stringify(body) : toOneLine(bodyText);

  const lineStart = stringifyUnclosed({ timestamp: new Date(startedAt), session });
  const requestStart = stringifyUnclosed({ url: toLoggedUrl(url), headers: pickKeptHeaders(headers) });
  const noteMember = formatNoteMember(route, tags);
  return [`${lineStart},"request":${requestStart},"body":`, bodyJson, `}${responseMember}${noteMember}}\n`];
}

const MAX_UTF8_BYTES_PER_CODE_UNIT = 3;
const MAX_REUSED_BUFFER_BYTES = 8 * 1024 * 1024;

/**
 * Returns a function that encodes lines as UTF-8. It allocates for the worst case, since measuring long text takes longer than
 * encoding it. It also reuses its buffer, so a result is valid only until the next call.
 */
export function createLineEncoder(): (lines: string[]) => Uint8Array<ArrayBuffer> {
  const encoder = new TextEncoder();
  let reusedBuffer = new Uint8Array(0);
  return (lines) => {
    const capacity = lines.reduce((sum, line) => sum + line.length * MAX_UTF8_BYTES_PER_CODE_UNIT, 0);
    const buffer = capacity <= reusedBuffer.length ? reusedBuffer : new Uint8Array(capacity);
    if (buffer.length <= MAX_REUSED_BUFFER_BYTES) reusedBuffer = buffer;
    let length = 0;
    for (const line of lines) length += encoder.encodeInto(line, buffer.subarray(length)).written;
    return buffer.subarray(0, length);
  };
}
