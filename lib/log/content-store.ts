import { type Hash, hashOf } from "@/lib/base/hash";
import type { Json } from "@/lib/base/json";
import type { MessageList, MessageNode } from "./message-list";
import { TextStore } from "./text-store";

const chainHash = (parent: Hash, message: Hash): Hash => hashOf(`${parent}.${message}`);

/** A shorter rest is cheaper to chain again than to share. */
const SHARED_MESSAGES = 16;

/** Each distinct piece of JSON text and each distinct run of messages, held once. */
export class ContentStore {
  private readonly texts = new TextStore();
  private readonly nodes = new Map<Hash, MessageNode>();
  /** For each message, the node that was last asked for. It spares most appends their hash. */
  private readonly latest = new Map<Hash, MessageNode>();
  private readonly resumedAt = new Set<Hash>();

  /** The size of all texts together. */
  bytes = 0;

  /** May keep the buffer, which must be valid UTF-8 and never change. */
  put(jsonText: Buffer, hash: Hash = hashOf(jsonText)): Hash {
    if (this.texts.has(hash)) return hash;
    this.texts.set(hash, jsonText);
    this.bytes += jsonText.length;
    return hash;
  }

  has(hash: Hash): boolean {
    return this.texts.has(hash);
  }

  text(hash: Hash): string {
    const text = this.texts.get(hash);
    if (text === undefined) throw new Error(`Content ${hash} is not loaded.`);
    return text.toString();
  }

  /** In bytes. */
  size(hash: Hash): number {
    return this.texts.get(hash)?.length ?? 0;
  }

  /** Parses anew on each call: the caller owns the value. */
  value(hash: Hash): Json {
    return JSON.parse(this.text(hash));
  }

  append(parent: MessageNode | null, message: Hash): MessageNode {
    const latest = this.latest.get(message);
    if (latest?.parent === parent) return latest;
    const hash = chainHash(parent?.hash ?? "", message);
    const node = this.nodes.get(hash) ?? { hash, parent, message, length: (parent?.length ?? 0) + 1 };
    this.nodes.set(hash, node);
    this.latest.set(message, node);
    return node;
  }

  /**
   * A request's messages, as one chain if they only extend one. The second time that a known message follows new ones, with
   * a long rest, the edit before it is taken for a habit, and that message starts a chain of its own.
   */
  list(messages: Hash[]): MessageList | null {
    const chains: MessageNode[] = [];
    let last: MessageNode | null = null;
    let copying = false;
    for (let index = 0; index < messages.length; index++) {
      const message = messages[index] as Hash;
      const latest = this.latest.get(message);
      if (last && latest && latest.parent !== last && !copying && messages.length - index >= SHARED_MESSAGES) {
        const leaves = !this.nodes.has(chainHash(last.hash, message));
        if (leaves && this.resumedAt.has(message)) {
          chains.push(last);
          last = null;
        } else if (leaves) this.resumedAt.add(message);
      }
      const known = this.nodes.size;
      last = this.append(last, message);
      copying = latest !== undefined && this.nodes.size > known;
    }
    const [first] = chains;
    if (!first || !last) return last;
    let hash = first.hash;
    for (let index = first.length; index < messages.length; index++) hash = chainHash(hash, messages[index] as Hash);
    return { hash, length: messages.length, chains: [...chains, last] };
  }

  node(hash: Hash): MessageNode | undefined {
    return this.nodes.get(hash);
  }

  get nodeCount(): number {
    return this.nodes.size;
  }
}
