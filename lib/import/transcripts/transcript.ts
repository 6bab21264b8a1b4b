import type { Hash as Hasher } from "node:crypto";
import { asArray, asNumber, asObject, asString, isObject, type Json, type JsonObject } from "@/lib/base/json";
import { MASK } from "@/lib/credentials/request-head";
import { NOT_LOGGED } from "@/lib/log/masks";
import type { MessageNode } from "@/lib/log/message-list";
import { toBlocks } from "@/lib/model/blocks";
import type { Collector } from "../collector";
import { createSha256, hashMessage, splitAroundMessages, stringifySorted, toBlockContent } from "./digest";

/**
 * Rebuilds the requests of a Claude Code transcript, which stores each request as a change to an earlier one:
 *
 *   {"type":"api-request","id":"r2","base":"r1","keep":3,"tail":["<hash>","<hash>"],"shapeHash":"…","requestDigest":"…"}
 *
 * This request has the first three messages of r1, and then two more that earlier rows define by hash. The system prompt and the
 * tools are a "shape" that is also named by hash, and cache markers are listed separately by path.
 *
 * Invariant: a rebuilt request counts as `proven` only if its SHA-256 equals `requestDigest`. A mistake in rebuilding therefore
 * cannot pass for an edit.
 */

/** One message in a request's history. Requests share the links of the messages that they have in common. */
interface Link {
  parent: Link | null;
  /** The number of messages up to and including this one. */
  length: number;
  /** The message's JSON text without cache markers. */
  text: string;
  node: MessageNode;
  /** The hash state after `opening` and the messages up to here. The next request resumes from it, which keeps hashing linear. */
  hashed?: { opening: string; hasher: Hasher };
}

export interface RebuiltRequest {
  /** The body's JSON text, with an empty `messages`. */
  body: string;
  messages: MessageNode | null;
  /** The rebuilt request matches the digest in its record. */
  proven: boolean;
}

/** The stand-in for a message whose hash the transcript never defines. */
const MISSING = JSON.stringify({ role: "user", content: NOT_LOGGED });
const LINK_BYTES = 512;

const stringifyWithoutMarkers = (value: Json): string =>
  JSON.stringify(value, (key, member) => (key === "cache_control" ? undefined : member));

/** Adds a cache marker to the object at `path`. An invalid path is ignored here, and then fails the digest. */
function addCacheMarker(root: Json, path: Json[], value: Json | undefined): void {
  const step = (parent: Json | undefined, key: Json): Json | undefined => {
    const hasKey = typeof parent === "object" && parent !== null && typeof key !== "object" && Object.hasOwn(parent, `${key}`);
    return hasKey ? (parent as JsonObject)[`${key}`] : undefined;
  };
  const target = path.reduce(step, root);
  if (isObject(target)) target.cache_control = value;
}

/** Holds the shapes, messages and requests that one transcript has defined so far. */
export class TranscriptRebuilder {
  private readonly shapes = new Map<Json | undefined, string>();
  private readonly messages = new Map<Json | undefined, string>();
  private readonly requests = new Map<Json | undefined, Link | null>();
  /** The message that consecutive rows are building. */
  private run: { key: string; content: Json[] } | null = null;
  /** The email addresses to mask. */
  private readonly accounts: string[] = [];
  private heldBytes = 0;

  constructor(private readonly collector: Collector) {}

  addShape(hash: Json | undefined, shape: Json): void {
    this.shapes.set(hash, this.hold(stringifyWithoutMarkers(shape)));
  }

  addMessage(hash: Json | undefined, message: Json): void {
    if (!this.messages.has(hash)) this.messages.set(hash, this.hold(stringifyWithoutMarkers(message)));
  }

  /**
   * Adds a row of the conversation. Consecutive user rows form one message, and so do the rows of one reply. A request can be
   * sent after any row, so the message is registered at every length.
   */
  addRow({ role, id, content }: JsonObject): void {
    const key = JSON.stringify([role, role === "assistant" && id]);
    const earlier = this.run?.key === key ? this.run.content : [];
    this.run = role && content ? { key, content: [...earlier, ...toBlocks(content)] } : null;
    if (!this.run) return;
    const message = JSON.parse(stringifyWithoutMarkers({ role, content: this.run.content }));
    this.addMessage(hashMessage(message), message);
  }

  /**
   * Masks an email address that Claude Code puts in its requests. Each address gets a distinct mask, so a change of account
   * still shows.
   */
  hideAccount(address: string): void {
    if (!this.accounts.includes(address)) this.accounts.push(address);
  }

  maskAccounts(text: string): string {
    return this.accounts.reduce((rest, address, index) => rest.replaceAll(address, `${MASK}${"*".repeat(index)}`), text);
  }

  rebuild(record: JsonObject): RebuiltRequest {
    const { id, base, keep, tail, params, shapeHash, cacheControl, requestDigest } = record;
    let last = this.requests.get(base) ?? null;
    while (last && last.length > (asNumber(keep) ?? 0)) last = last.parent;
    for (const hash of asArray(tail)) last = this.addLink(last, this.messages.get(hash) ?? MISSING);
    this.requests.set(id, last);

    const body: JsonObject = { ...asObject(params), ...asObject(JSON.parse(this.shapes.get(shapeHash) ?? "{}")), messages: [] };
    const marks = asArray(cacheControl).map((entry) => ({ path: asArray(asObject(entry).path), value: asObject(entry).value }));
    const inMessages = marks.filter(({ path }) => path[0] === "messages");
    for (const { path, value } of marks) if (path[0] !== "messages") addCacheMarker(body, path, value);

    // The messages before the first cache marker are shared with other requests. The rest need this request's own copies.
    const firstMarked = inMessages.reduce((first, { path }) => Math.min(first, asNumber(path[1]) ?? first), Infinity);
    const [shared, unshared] = splitAt(last, firstMarked);
    const marked = unshared.map(({ text, length }) => {
      const here = inMessages.filter(({ path }) => path[1] === length - 1);
      const message = here.length > 0 ? toBlockContent(asObject(JSON.parse(text))) : null;
      for (const { path, value } of here) addCacheMarker(message, path.slice(2), value);
      return message ? JSON.stringify(message) : text;
    });
    const bodyText = JSON.stringify(body);
    this.collector.budget.expand(bodyText.length);
    return {
      body: this.maskAccounts(bodyText),
      messages: marked.reduce((parent, text) => this.append(parent, text), shared?.node ?? null),
      proven: this.computeDigest(body, shared, marked) === asString(requestDigest),
    };
  }

  /** Releases the memory that this transcript counted against the budget. */
  close(): void {
    this.collector.budget.hold(-this.heldBytes);
  }

  private computeDigest(body: JsonObject, shared: Link | null, unshared: string[]): string {
    const [opening, closing] = splitAroundMessages(body);
    const unhashed: string[] = [];
    let resumeAt = shared;
    for (; resumeAt && resumeAt.hashed?.opening !== opening; resumeAt = resumeAt.parent) unhashed.push(resumeAt.text);
    const hasher = resumeAt?.hashed?.hasher.copy() ?? createSha256().update(opening);
    let count = resumeAt?.length ?? 0;
    const add = (text: string): void => {
      this.collector.budget.expand(text.length);
      hasher.update(`${count++ > 0 ? "," : ""}${stringifySorted(toBlockContent(asObject(JSON.parse(text))))}`);
    };
    unhashed.reverse().forEach(add);
    if (shared) shared.hashed = { opening, hasher: hasher.copy() };
    unshared.forEach(add);
    return hasher.update(closing).digest("hex");
  }

  private addLink(parent: Link | null, text: string): Link {
    this.hold("", LINK_BYTES);
    this.collector.budget.expand(text.length);
    return { parent, length: (parent?.length ?? 0) + 1, text, node: this.append(parent?.node ?? null, text) };
  }

  private append(parent: MessageNode | null, text: string): MessageNode {
    const { writer } = this.collector;
    return writer.append(parent, writer.put(this.maskAccounts(text)));
  }

  private hold(text: string, bytes = text.length): string {
    this.heldBytes += bytes;
    this.collector.budget.hold(bytes);
    return text;
  }
}

/** Splits a history after `length` messages. Returns the last link of the first part, and the links of the rest in order. */
function splitAt(last: Link | null, length: number): [Link | null, Link[]] {
  const rest: Link[] = [];
  let link = last;
  for (; link && link.length > length; link = link.parent) rest.push(link);
  return [link, rest.reverse()];
}
