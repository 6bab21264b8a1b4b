import { hash as digest } from "node:crypto";
import type { Json } from "./json";

/** 132 bits of SHA-256 in base64url. It names exact text: equal meaning is the engine's business. */
export type Hash = string;

export function hashOf(text: string | Uint8Array): Hash {
  return digest("sha256", text, "base64url").slice(0, 22);
}

/** One link in a chain of messages. A request points at its last node, so it costs only what is new in it. */
export interface MessageNode {
  readonly hash: Hash;
  readonly parent: MessageNode | null;
  readonly message: Hash;
  /** The number of messages up to and including this one. */
  readonly length: number;
}

/** Each distinct piece of JSON text and each distinct run of messages, held once. */
export class ContentStore {
  /** As UTF-8, outside the heap: V8 doubles the size of a string with one character beyond Latin-1, and copies it as it ages. */
  private readonly texts = new Map<Hash, Buffer>();
  private readonly nodes = new Map<Hash, MessageNode>();

  /** The size of all texts together. */
  bytes = 0;

  /** Keeps the buffer, which must be valid UTF-8 and never change. */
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

  /** Parses anew on each call: the caller owns the value. */
  value(hash: Hash): Json {
    return JSON.parse(this.text(hash));
  }

  append(parent: MessageNode | null, message: Hash): MessageNode {
    const hash = hashOf(`${parent?.hash ?? ""}.${message}`);
    let node = this.nodes.get(hash);
    if (!node) {
      node = { hash, parent, message, length: (parent?.length ?? 0) + 1 };
      this.nodes.set(hash, node);
    }
    return node;
  }

  node(hash: Hash): MessageNode | undefined {
    return this.nodes.get(hash);
  }

  get nodeCount(): number {
    return this.nodes.size;
  }
}

/** The messages of a chain, oldest first. */
export function messagesOf(last: MessageNode | null): Hash[] {
  const messages: Hash[] = [];
  for (let node = last; node; node = node.parent) messages.push(node.message);
  return messages.reverse();
}
