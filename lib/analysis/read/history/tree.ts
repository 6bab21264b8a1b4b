import type { Hash } from "@/lib/base/hash";
import { getOrCreate } from "@/lib/base/maps";
import { listMessageHashes, type MessageList, type MessageNode } from "@/lib/log/message-list";
import type { Message } from "../message";
import { appendMessage, EMPTY_HISTORY, type History } from "./nodes";
import { HistoryView, type SharedSuffix, shareSuffix } from "./shared-suffix";

/** A suffix of fewer messages is cheaper to build again than to share. */
const MIN_SHARED_MESSAGES = 16;
/** How many messages back from a request's end to look for a history that is already built. */
const MAX_LOOK_BACK = 16;

/** The histories of many requests, as a trie. A history that goes on like another after an edit shares that one's suffix. */
export class HistoryTree {
  /** The node most recently built for each message. Nearly every message has only one, so this map holds most of the trie. */
  private readonly latestNodes = new Map<Message, History>();
  /** The trie's other edges: by parent node, then by message. */
  private readonly olderNodes = new Map<History, Map<Message, History>>();
  private readonly suffixesByNewPrefix = new Map<History, SharedSuffix[]>();
  /** By the hash of a request's messages. Also by that of all but the last, whose cache marker the next request may remove. */
  private readonly historiesByList = new Map<Hash, History>();

  /** With `plain`, histories share their beginnings but never a suffix. */
  constructor(
    private readonly getMessage: (hash: Hash) => Message,
    private readonly plain: boolean,
  ) {}

  getHistory(list: MessageList | null): History {
    if (!list) return EMPTY_HISTORY;
    return getOrCreate(this.historiesByList, list.hash, () => {
      const lastNode = "chains" in list ? null : list;
      const start = this.findBuiltPrefix(lastNode) ?? EMPTY_HISTORY;
      const newMessages = listMessageHashes(list, list.length - start.length).map(this.getMessage);
      const history = this.extend(start, newMessages);
      if (lastNode?.parent && history.previous) this.historiesByList.set(lastNode.parent.hash, history.previous);
      return history;
    });
  }

  private findBuiltPrefix(last: MessageNode | null): History | undefined {
    for (let node = last, steps = 0; node && steps < MAX_LOOK_BACK; node = node.parent, steps++) {
      const history = this.historiesByList.get(node.hash);
      if (history) return history;
    }
    return undefined;
  }

  /** The walk stays on real nodes. While `suffix` is set, they are the originals, and the request's history is their view. */
  private extend(start: History, messages: Message[]): History {
    let node = start instanceof HistoryView ? start.original : start;
    let suffix = start instanceof HistoryView ? start.suffix : null;
    for (let index = 0; index < messages.length; index++) {
      const message = messages[index] as Message;
      let child = this.findChild(node, message);
      // A known reply after an unknown prefix means that something before the reply was edited.
      if (!child && message.role === "assistant" && !this.plain && this.latestNodes.has(message)) {
        const nextSuffix = this.findSuffix(suffix?.viewHistory(node) ?? node, messages, index);
        if (nextSuffix) {
          suffix = nextSuffix;
          child = this.findChild(nextSuffix.oldPrefix, message);
        }
      }
      node = child ?? this.addChild(node, message);
    }
    return suffix?.viewHistory(node) ?? node;
  }

  private findChild(parent: History, message: Message): History | undefined {
    const latest = this.latestNodes.get(message);
    return latest?.previous === parent ? latest : this.olderNodes.get(parent)?.get(message);
  }

  private addChild(parent: History, message: Message): History {
    const displaced = this.latestNodes.get(message);
    if (displaced?.previous) getOrCreate(this.olderNodes, displaced.previous, () => new Map()).set(message, displaced);
    const child = appendMessage(parent, message);
    this.latestNodes.set(message, child);
    return child;
  }

  /** Finds or makes a suffix for the messages from `index` on, if enough of them already follow another prefix of this length. */
  private findSuffix(newPrefix: History, messages: Message[], index: number): SharedSuffix | null {
    const upcoming = messages.slice(index, index + MIN_SHARED_MESSAGES);
    const first = upcoming[0] as Message;
    const existing = this.suffixesByNewPrefix.get(newPrefix)?.find(({ oldPrefix }) => this.findChild(oldPrefix, first));
    if (existing) return existing;

    const oldPrefix = this.latestNodes.get(first)?.previous;
    if (!oldPrefix || oldPrefix.length !== newPrefix.length || upcoming.length < MIN_SHARED_MESSAGES) return null;
    if (!this.hasPath(oldPrefix, upcoming)) return null;
    const suffix = shareSuffix(newPrefix, oldPrefix);
    if (suffix) getOrCreate(this.suffixesByNewPrefix, newPrefix, () => []).push(suffix);
    return suffix;
  }

  private hasPath(start: History, messages: Message[]): boolean {
    let node: History | undefined = start;
    for (const message of messages) node = node && this.findChild(node, message);
    return node !== undefined;
  }
}
