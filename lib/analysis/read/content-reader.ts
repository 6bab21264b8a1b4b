import type { Hash } from "@/lib/base/hash";
import { asObject, type JsonObject } from "@/lib/base/json";
import { getOrCreate } from "@/lib/base/maps";
import type { ContentStore } from "@/lib/log/content-store";
import { listMessageHashes, type MessageList } from "@/lib/log/message-list";
import { appendMessage, type History } from "./history/nodes";
import { HistoryTree } from "./history/tree";
import { type Message, readMessage } from "./message";
import { readSystemPrompt, readToolList, type SystemPrompt, type ToolList } from "./setup";

const readers = new WeakMap<ContentStore, ContentReader>();

/** Parses each distinct message, system prompt, tool list and set of parameters of a log once. */
export class ContentReader {
  private readonly parsedParams = new Map<Hash, JsonObject>();
  private readonly systems = new Map<Hash | null, SystemPrompt>();
  private readonly toolLists = new Map<Hash | null, ToolList>();
  private readonly messages = new Map<Hash, Message>();
  /**
   * One tree for each session id, so that two sessions which open with the same words share no turns and are linked separately.
   */
  private readonly histories = new Map<string | null, HistoryTree>();

  private constructor(
    readonly content: ContentStore,
    private readonly plain: boolean,
  ) {}

  /**
   * The reader is memoized for as long as the store lives, so a log that grows is read only where it is new. With `plain`, the
   * reader is a new one.
   */
  static getFor(content: ContentStore, plain = false): ContentReader {
    return plain ? new ContentReader(content, true) : getOrCreate(readers, content, () => new ContentReader(content, false));
  }

  /** Drops the memoized reader, so that what it has read can be garbage collected. */
  static forget(content: ContentStore): void {
    readers.delete(content);
  }

  getParams(hash: Hash): JsonObject {
    return getOrCreate(this.parsedParams, hash, () => asObject(this.content.value(hash)));
  }

  getSystem(hash: Hash | null): SystemPrompt {
    return getOrCreate(this.systems, hash, () => readSystemPrompt(hash ? this.content.text(hash) : "[]"));
  }

  getTools(hash: Hash | null): ToolList {
    return getOrCreate(this.toolLists, hash, () => readToolList(hash ? this.content.text(hash) : "[]"));
  }

  getHistory(list: MessageList | null, sessionHint: string | null): History {
    const tree = getOrCreate(this.histories, sessionHint, () => new HistoryTree(this.getMessage, this.plain));
    return tree.getHistory(list);
  }

  extend(from: History, list: MessageList | null): History {
    return listMessageHashes(list).reduce((history, hash) => appendMessage(history, this.getMessage(hash)), from);
  }

  /** The first lookup spares the hot path a closure. */
  private readonly getMessage = (hash: Hash): Message =>
    this.messages.get(hash) ?? getOrCreate(this.messages, hash, () => readMessage(() => this.content.text(hash)));
}
