import type { Hash as Hasher } from "node:crypto";
import { asArray, asNumber, asObject, asString, isObject, type Json, type JsonObject } from "@/lib/base/json";
import { MASK } from "@/lib/credentials/headers-and-urls";
import { NOT_LOGGED } from "@/lib/log/masks";
import type { MessageNode } from "@/lib/log/message-list";
import { blocksOf } from "@/lib/model/blocks";
import type { Collector } from "../collector";
import { messageHash, sha256, sortedText, textAroundMessages, withBlocks } from "./digest";

/** One message of a request. A request shares the links of the messages that it keeps of an earlier one. */
interface Link {
  parent: Link | null;
  length: number;
  /** JSON text without cache markers. */
  text: string;
  node: MessageNode;
  /** The digest of a body that begins with `opening`, up to here. The next request goes on from it. */
  hashed?: { opening: string; hasher: Hasher };
}

export interface RebuiltRequest {
  /** JSON text, with no messages. */
  body: string;
  messages: MessageNode | null;
  /** It matches the digest in its record. */
  proven: boolean;
}

const MISSING = JSON.stringify({ role: "user", content: NOT_LOGGED });
const LINK_BYTES = 512;

const unmarked = (value: Json): string => JSON.stringify(value, (key, member) => (key === "cache_control" ? undefined : member));

/** Puts a cache marker where its path leads from `root`. One that leads nowhere fails the digest. */
function mark(root: Json, path: Json[], value: Json | undefined): void {
  const step = (at: Json | undefined, key: Json): Json | undefined =>
    typeof at === "object" && at !== null && typeof key !== "object" && Object.hasOwn(at, `${key}`)
      ? (at as JsonObject)[`${key}`]
      : undefined;
  const target = path.reduce(step, root);
  if (isObject(target)) target.cache_control = value;
}

/** What one transcript has said so far, from which its requests are put together again. */
export class TranscriptReplay {
  private readonly shapes = new Map<Json | undefined, string>();
  private readonly messages = new Map<Json | undefined, string>();
  private readonly requests = new Map<Json | undefined, Link | null>();
  private run: { key: string; content: Json[] } | null = null;
  private readonly accounts: string[] = [];
  private heldBytes = 0;

  constructor(private readonly collector: Collector) {}

  addShape(hash: Json | undefined, shape: Json): void {
    this.shapes.set(hash, this.held(unmarked(shape)));
  }

  addMessage(hash: Json | undefined, message: Json): void {
    if (!this.messages.has(hash)) this.messages.set(hash, this.held(unmarked(message)));
  }

  /** A user's rows in a run are one message, and so are a reply's. A request may have been sent after any row of a run. */
  addRow({ role, id, content }: JsonObject): void {
    const key = JSON.stringify([role, role === "assistant" && id]);
    const earlier = this.run?.key === key ? this.run.content : [];
    this.run = role && content ? { key, content: [...earlier, ...blocksOf(content)] } : null;
    if (!this.run) return;
    const message = JSON.parse(unmarked({ role, content: this.run.content }));
    this.addMessage(messageHash(message), message);
  }

  /** An address that Claude Code puts into its requests. Each gets a mask of its own, so that a change of account still shows. */
  hide(address: string): void {
    if (!this.accounts.includes(address)) this.accounts.push(address);
  }

  withoutAccounts(text: string): string {
    return this.accounts.reduce((rest, address, index) => rest.replaceAll(address, `${MASK}${"*".repeat(index)}`), text);
  }

  rebuild(record: JsonObject): RebuiltRequest {
    const { id, base, keep, tail, params, shapeHash, cacheControl, requestDigest } = record;
    let last = this.requests.get(base) ?? null;
    while (last && last.length > (asNumber(keep) ?? 0)) last = last.parent;
    for (const hash of asArray(tail)) last = this.link(last, this.messages.get(hash) ?? MISSING);
    this.requests.set(id, last);

    const body: JsonObject = { ...asObject(params), ...asObject(JSON.parse(this.shapes.get(shapeHash) ?? "{}")), messages: [] };
    const marks = asArray(cacheControl).map((entry) => ({ path: asArray(asObject(entry).path), value: asObject(entry).value }));
    const inMessages = marks.filter(({ path }) => path[0] === "messages");
    for (const { path, value } of marks) if (path[0] !== "messages") mark(body, path, value);

    // From the first marker on, the messages are this request's own.
    const firstMarked = inMessages.reduce((first, { path }) => Math.min(first, asNumber(path[1]) ?? first), Infinity);
    const [shared, own] = splitAt(last, firstMarked);
    const marked = own.map(({ text, length }) => {
      const here = inMessages.filter(({ path }) => path[1] === length - 1);
      const message = here.length > 0 ? withBlocks(asObject(JSON.parse(text))) : null;
      for (const { path, value } of here) mark(message, path.slice(2), value);
      return message ? JSON.stringify(message) : text;
    });
    const bodyText = JSON.stringify(body);
    this.collector.budget.expand(bodyText.length);
    return {
      body: this.withoutAccounts(bodyText),
      messages: marked.reduce((parent, text) => this.append(parent, text), shared?.node ?? null),
      proven: this.digestOf(body, shared, marked) === asString(requestDigest),
    };
  }

  /** Gives back the memory that it counted. */
  close(): void {
    this.collector.budget.hold(-this.heldBytes);
  }

  private digestOf(body: JsonObject, shared: Link | null, own: string[]): string {
    const [opening, closing] = textAroundMessages(body);
    const unhashed: string[] = [];
    let from = shared;
    for (; from && from.hashed?.opening !== opening; from = from.parent) unhashed.push(from.text);
    const hasher = from?.hashed?.hasher.copy() ?? sha256().update(opening);
    let count = from?.length ?? 0;
    const add = (text: string): void => {
      this.collector.budget.expand(text.length);
      hasher.update(`${count++ > 0 ? "," : ""}${sortedText(withBlocks(asObject(JSON.parse(text))))}`);
    };
    unhashed.reverse().forEach(add);
    if (shared) shared.hashed = { opening, hasher: hasher.copy() };
    own.forEach(add);
    return hasher.update(closing).digest("hex");
  }

  private link(parent: Link | null, text: string): Link {
    this.held("", LINK_BYTES);
    this.collector.budget.expand(text.length);
    return { parent, length: (parent?.length ?? 0) + 1, text, node: this.append(parent?.node ?? null, text) };
  }

  private append(parent: MessageNode | null, text: string): MessageNode {
    const { writer } = this.collector;
    return writer.append(parent, writer.put(this.withoutAccounts(text)));
  }

  private held(text: string, bytes = text.length): string {
    this.heldBytes += bytes;
    this.collector.budget.hold(bytes);
    return text;
  }
}

/** The first `length` messages, and the links of the rest in their order. */
function splitAt(last: Link | null, length: number): [Link | null, Link[]] {
  const rest: Link[] = [];
  let at = last;
  for (; at && at.length > length; at = at.parent) rest.push(at);
  return [at, rest.reverse()];
}
