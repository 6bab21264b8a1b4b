import { type ContentStore, type Hash, type MessageNode, messagesOf } from "@/lib/model/content-store";
import { asObject, type JsonObject } from "@/lib/model/json";
import { remembered } from "@/lib/model/maps";
import { advance, EMPTY_HISTORY, type History } from "./history";
import { type Message, readMessage } from "./message";
import { readSystemPrompt, readToolList, type SystemPrompt, type ToolList } from "./setup";

/** Reads each distinct piece of a log's content once. */
export class ContentReader {
  private readonly parsedParams = new Map<Hash, JsonObject>();
  private readonly systems = new Map<Hash | null, SystemPrompt>();
  private readonly toolLists = new Map<Hash | null, ToolList>();
  private readonly messages = new Map<Hash, Message>();
  /** Kept apart by session id, so that two sessions which open with the same words are linked each on its own. */
  private readonly histories = new Map<string | null, Map<MessageNode, History>>();

  constructor(private readonly content: ContentStore) {}

  params(hash: Hash): JsonObject {
    return remembered(this.parsedParams, hash, () => asObject(this.content.value(hash)));
  }

  system(hash: Hash | null): SystemPrompt {
    return remembered(this.systems, hash, () => readSystemPrompt(hash ? this.content.text(hash) : "[]"));
  }

  tools(hash: Hash | null): ToolList {
    return remembered(this.toolLists, hash, () => readToolList(hash ? this.content.text(hash) : "[]"));
  }

  history(last: MessageNode | null, sessionHint: string | null): History {
    const known = remembered(this.histories, sessionHint, () => new Map<MessageNode, History>());
    const pending: MessageNode[] = [];
    let node = last;
    for (; node && !known.has(node); node = node.parent) pending.push(node);
    let history = (node && known.get(node)) ?? EMPTY_HISTORY;
    for (const next of pending.reverse()) {
      history = advance(history, this.message(next.message));
      known.set(next, history);
    }
    return history;
  }

  extend(from: History, last: MessageNode | null): History {
    return messagesOf(last).reduce((history, hash) => advance(history, this.message(hash)), from);
  }

  private message(hash: Hash): Message {
    return remembered(this.messages, hash, () => readMessage(() => this.content.text(hash)));
  }
}
