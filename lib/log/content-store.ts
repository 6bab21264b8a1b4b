import { computeHash, type Hash } from "@/lib/base/hash";
import type { Json } from "@/lib/base/json";
import type { MessageList, MessageNode } from "./message-list";
import { TextStore } from "./text-store";

/**
 * Stores the content of a log, with each distinct text and each distinct history held once.
 *
 * Every request resends its history, so a log of 1,000 turns has about a million messages, of which 2,000 are distinct. Texts
 * are stored by hash, and a request's messages are a chain of nodes (`message-list.ts`). After `[A, B]`, storing `[A, B, C, D]`
 * adds two texts and two nodes.
 *
 * Invariant: a list's hash depends only on its messages and their order, however the list is split into chains.
 */

const hashChainLink = (parent: Hash, message: Hash): Hash => computeHash(`${parent}.${message}`);

/** The shortest suffix that is worth a chain of its own. A shorter one is cheaper to copy. */
const MIN_SHARED_SUFFIX = 16;

export class ContentStore {
  private readonly texts = new TextStore();
  private readonly nodes = new Map<Hash, MessageNode>();
  /** The node most recently returned for each message. A resent history hits this cache, so most appends compute no hash. */
  private readonly latest = new Map<Hash, MessageNode>();
  /** Messages that have once been seen behind a new prefix, with a long suffix after them. See `internMessages`. */
  private readonly suffixStarts = new Set<Hash>();

  /** The total size of all texts. */
  bytes = 0;

  /** Stores a text and returns its hash. The store may keep the buffer, which must be valid UTF-8 and must never change. */
  put(jsonText: Buffer, hash: Hash = computeHash(jsonText)): Hash {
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

  /** The size of a text in bytes, or 0 if it is not loaded. */
  size(hash: Hash): number {
    return this.texts.get(hash)?.length ?? 0;
  }

  /** Parses the text on every call, so the caller may modify the result. */
  value(hash: Hash): Json {
    return JSON.parse(this.text(hash));
  }

  /** Returns the node for `message` after `parent`, creating it if it is new. */
  append(parent: MessageNode | null, message: Hash): MessageNode {
    const latest = this.latest.get(message);
    if (latest?.parent === parent) return latest;
    const hash = hashChainLink(parent?.hash ?? "", message);
    const node = this.nodes.get(hash) ?? { hash, parent, message, length: (parent?.length ?? 0) + 1 };
    this.nodes.set(hash, node);
    this.latest.set(message, node);
    return node;
  }

  /**
   * Returns the list for a request's messages, reusing existing nodes.
   *
   * An early edit makes every later node new: after `A B C…`, the request `A′ B C…` copies the whole chain. That is fine once,
   * but a client that edits on every turn would make the store quadratic. So the second time that `B` follows a new prefix, it
   * starts a chain of its own, which `A″ B C…` and all later requests share.
   */
  internMessages(messages: Hash[]): MessageList | null {
    const chains: MessageNode[] = [];
    let last: MessageNode | null = null;
    let isCopyingSuffix = false;
    for (let index = 0; index < messages.length; index++) {
      const message = messages[index] as Hash;
      const latest = this.latest.get(message);
      const hasNewParent = latest !== undefined && latest.parent !== last;
      if (last && hasNewParent && !isCopyingSuffix && messages.length - index >= MIN_SHARED_SUFFIX) {
        const needsNewNode = !this.nodes.has(hashChainLink(last.hash, message));
        if (needsNewNode && this.suffixStarts.has(message)) {
          chains.push(last);
          last = null;
        } else if (needsNewNode) this.suffixStarts.add(message);
      }
      const nodesBefore = this.nodes.size;
      last = this.append(last, message);
      isCopyingSuffix = latest !== undefined && this.nodes.size > nodesBefore;
    }
    const [first] = chains;
    if (!first || !last) return last;
    let hash = first.hash;
    for (let index = first.length; index < messages.length; index++) hash = hashChainLink(hash, messages[index] as Hash);
    return { hash, length: messages.length, chains: [...chains, last] };
  }

  node(hash: Hash): MessageNode | undefined {
    return this.nodes.get(hash);
  }

  get nodeCount(): number {
    return this.nodes.size;
  }
}
