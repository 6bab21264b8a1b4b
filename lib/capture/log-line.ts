import { OPAQUE_KEYS } from "@/lib/model/blocks";
import { errorWithoutSecrets, isSecretMember, keptHeaders, MASK, mayHoldSecret, withoutQuery } from "@/lib/model/credentials";
import { isObject, type Json } from "@/lib/model/json";
import type { SentCall } from "./sent-call";

/** One call as a line of our log format, with no credential in it. */

export interface Reply {
  status: number;
  headers: Headers;
  chunks: Uint8Array[];
}

const CREDENTIAL_HEADER = /key|token|auth|secret|cookie/;
const SHORTEST_CREDENTIAL = 8;

/** FNV-1a. It only has to show that a URL changed, and the Web Crypto digests cannot be called in step. */
function digestOf(text: string): string {
  let digest = 0x811c9dc5;
  for (let at = 0; at < text.length; at++) digest = Math.imul(digest ^ text.charCodeAt(at), 0x01000193);
  return (digest >>> 0).toString(16).padStart(8, "0");
}

function mask(value: Json | undefined, ownKey: string | null): void {
  if (Array.isArray(value)) for (const item of value) mask(item, null);
  if (!isObject(value)) return;
  if (value.type === "url" && typeof value.url === "string") value.url = withoutQuery(value.url, digestOf);
  for (const key of Object.keys(value)) {
    if (value[key] !== null && isSecretMember(key, ownKey)) value[key] = MASK;
    else if (!OPAQUE_KEYS.has(key)) mask(value[key], key);
  }
}

/** A compact body that the API has accepted and that holds no secret goes in as it is, which spares the time to parse it. */
function bodyJson(text: string, accepted: boolean): string {
  if (accepted && /^\{"\w+":\S/.test(text) && !text.includes("\n") && !mayHoldSecret(text)) return text;
  const body: Json = JSON.parse(text);
  mask(body, null);
  return JSON.stringify(body);
}

/** A gateway can quote in an error what it was sent, under any name. */
function withoutCredentials(text: string, sent: Headers): string {
  const values = [...sent].flatMap(([name, value]) => (CREDENTIAL_HEADER.test(name) ? value.split(/[\s,;=]+/) : []));
  const secrets = values.filter(({ length }) => length >= SHORTEST_CREDENTIAL);
  return errorWithoutSecrets(secrets.reduce((rest, secret) => rest.replaceAll(secret, MASK), text));
}

function base64(bytes: Uint8Array): string {
  const pieces = Array.from({ length: Math.ceil(bytes.length / 8192) }, (_, at) => bytes.subarray(at * 8192, (at + 1) * 8192));
  return btoa(pieces.map((piece) => String.fromCharCode(...piece)).join(""));
}

async function replyJson({ status, headers, chunks }: Reply, sent: Headers): Promise<string> {
  const head = { status, headers: keptHeaders(headers) };
  const blob = new Blob(chunks as BlobPart[]);
  if (status < 400 && headers.get("content-type")?.includes("amazon.eventstream"))
    return JSON.stringify({ ...head, body_base64: base64(new Uint8Array(await blob.arrayBuffer())) });
  const text = await blob.text();
  // A stream that began well can end in an error.
  const errorAt = status >= 400 ? 0 : text.search(/^event: ?error/m);
  const body = errorAt < 0 ? text : text.slice(0, errorAt) + withoutCredentials(text.slice(errorAt), sent);
  try {
    JSON.parse(body);
    return `${JSON.stringify(head).slice(0, -1)},"body":${body.replace(/[\r\n]/g, "")}}`;
  } catch {
    return JSON.stringify({ ...head, body });
  }
}

export async function logLine(
  call: SentCall,
  body: string,
  reply: Reply | null,
  session: string | undefined,
  tags: string[],
): Promise<string> {
  const { url, headers, startedAt } = call;
  const head = JSON.stringify({ timestamp: new Date(startedAt), session }).slice(0, -1);
  const request = JSON.stringify({ url, headers: keptHeaders(headers) }).slice(0, -1);
  const response = reply ? `,"response":${await replyJson(reply, headers)}` : "";
  const note = tags.length > 0 ? `,"prefixscope":${JSON.stringify({ version: 1, tags })}` : "";
  return `${head},"request":${request},"body":${bodyJson(body, reply?.status === 200)}}${response}${note}}\n`;
}
