import { asObject, isObject, type Json } from "@/lib/base/json";
import { CallCredentials, isModelOutput } from "@/lib/credentials/call-credentials";
import {
  isSecretMember,
  keptHeaders,
  MASK,
  mayHoldSecret,
  shortDigestOf,
  toLoggedUrl,
  withoutQuery,
} from "@/lib/credentials/headers-and-urls";
import { maskSettings, mayHoldSecretSetting } from "@/lib/credentials/secret-settings";
import { OPAQUE_KEYS } from "@/lib/model/blocks";
import type { SentCall } from "./sent-call";

/** One call as a line of our log format, by the rule of `lib/model/credentials.ts`. */

export interface CapturedResponse {
  status: number;
  headers: Headers;
  chunks: Uint8Array[];
}

/** Masks in place, and returns whether anything changed. */
function maskMembers(value: Json | undefined, ownKey: string | null): boolean {
  let changed = false;
  if (Array.isArray(value)) for (const item of value) changed = maskMembers(item, null) || changed;
  if (!isObject(value)) return changed;
  for (const key in value) {
    const member = value[key];
    if (member !== null && isSecretMember(key, ownKey)) value[key] = MASK;
    else if (key === "url" && value.type === "url" && typeof member === "string") value.url = withoutQuery(member, shortDigestOf);
    else if (typeof member === "object" && !OPAQUE_KEYS.has(key)) changed = maskMembers(member, key) || changed;
    changed ||= value[key] !== member;
  }
  return changed;
}

/** In valid JSON a line break is only layout. */
const toOneLine = (json: string): string => (json.includes("\n") || json.includes("\r") ? json.replace(/[\r\n]\s*/g, "") : json);

function parseOrUndefined(text: string): Json | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function joinChunks(chunks: Uint8Array[]): Uint8Array {
  const bytes = new Uint8Array(chunks.reduce((sum, { length }) => sum + length, 0));
  let at = 0;
  for (const chunk of chunks) {
    bytes.set(chunk, at);
    at += chunk.length;
  }
  return bytes;
}

/** Bedrock's frames have checksums, so an error that quotes a credential cannot be masked. The stream is logged up to that frame. */
function framesInBase64(bytes: Uint8Array, credentials: CallCredentials): string {
  const pieces = Array.from({ length: Math.ceil(bytes.length / 8192) }, (_, at) => bytes.subarray(at * 8192, (at + 1) * 8192));
  const frames = pieces.map((piece) => String.fromCharCode(...piece)).join("");
  const view = new DataView(bytes.buffer);
  for (let start = 0; start + 4 <= frames.length; ) {
    // Each frame starts with its length.
    const frame = frames.slice(start, start + Math.max(4, view.getUint32(start)));
    if (/:exception-type|:error-code/.test(frame) && credentials.maskError(frame) !== frame) return btoa(frames.slice(0, start));
    start += frame.length;
  }
  return btoa(frames);
}

const ERROR_EVENT = /^event: ?error|^data: ?\{\s*(?:"type":\s*"error"|"error":)/m;
const OUTPUT_EVENT = /^data:.*"type":\s*"(?:message_start|content_block_\w+)"/;

/** A stream that began well can end in an error. */
function maskEvents(text: string, credentials: CallCredentials): string {
  const errorAt = text.search(ERROR_EVENT);
  if (errorAt >= 0) return maskEvents(text.slice(0, errorAt), credentials) + credentials.maskError(text.slice(errorAt));
  if (!credentials.areQuotedIn(text)) return text;
  return text.replace(/.+/g, (line) => (OUTPUT_EVENT.test(line) ? line : credentials.mask(line)));
}

/** The model's own output is content, and stays as it is whatever it quotes. */
function maskReply(text: string, status: number, credentials: CallCredentials): string {
  if (status >= 300) return credentials.maskError(text);
  const reply = parseOrUndefined(text);
  if (reply === undefined) return maskEvents(text, credentials);
  if (!isObject(reply) || !(reply.content || reply.output)) return credentials.maskError(text);
  if (!credentials.areQuotedIn(text)) return text;
  const members = Object.entries(reply).map(([key, value]) => {
    const json = JSON.stringify(value);
    return `${JSON.stringify(key)}:${isModelOutput(key) ? json : credentials.mask(json)}`;
  });
  return `{${members.join(",")}}`;
}

function replyJson({ status, headers, chunks }: CapturedResponse, credentials: CallCredentials): string {
  const head = { status, headers: credentials.keepHeaders(headers) };
  const bytes = joinChunks(chunks);
  if (status < 400 && headers.get("content-type")?.includes("amazon.eventstream"))
    return JSON.stringify({ ...head, body_base64: framesInBase64(bytes, credentials) });
  const body = maskReply(new TextDecoder().decode(bytes), status, credentials);
  if (parseOrUndefined(body) === undefined) return JSON.stringify({ ...head, body });
  return `${JSON.stringify(head).slice(0, -1)},"body":${toOneLine(body)}}`;
}

/** The line in pieces, since joining them would copy a long body once more. Throws if the body is not JSON. */
export function logLine(
  call: SentCall,
  bodyText: string,
  reply: CapturedResponse | null,
  session: string | undefined,
  tags: string[],
): string[] {
  const { url, headers, startedAt } = call;
  // Parsing is most of the work. A body that the API took is JSON, so it is parsed only if it may hold a credential.
  const isPlain =
    reply?.status === 200 && bodyText.startsWith('{"') && !mayHoldSecret(bodyText) && !mayHoldSecretSetting(bodyText);
  const body: Json = isPlain ? {} : JSON.parse(bodyText);
  // The reply comes first, while the body still has its credentials.
  const response = reply ? `,"response":${replyJson(reply, new CallCredentials(url, headers, () => asObject(body)))}` : "";
  const changes = [maskMembers(body, null), maskSettings(asObject(body))];
  const bodyJson = changes.includes(true) ? JSON.stringify(body) : toOneLine(bodyText);
  const head = JSON.stringify({ timestamp: new Date(startedAt), session }).slice(0, -1);
  const request = JSON.stringify({ url: toLoggedUrl(url), headers: keptHeaders(headers) }).slice(0, -1);
  const note = tags.length > 0 ? `,"prefixscope":${JSON.stringify({ version: 1, tags })}` : "";
  return [`${head},"request":${request},"body":`, bodyJson, `}${response}${note}}\n`];
}
