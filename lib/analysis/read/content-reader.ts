import { type ContentStore, type Hash, type MessageNode, messagesOf } from "@/lib/model/content-store";
import { asObject, type JsonObject } from "@/lib/model/json";
import { remembered } from "@/lib/model/maps";
import { advance, emptyPosition, type Position } from "./history";
import { type MessageFacts, readMessage } from "./message";
import { readSystemPrompt, readToolList, type SystemPrompt, type ToolList } from "./setup";

/** Reads each distinct piece of a log's content once. */
export class PrefixReader {
  private readonly parsedParams = new Map<Hash, JsonObject>();
  private readonly systems = new Map<Hash | null, SystemPrompt>();
  private readonly toolLists = new Map<Hash | null, ToolList>();
  private readonly messages = new Map<Hash, MessageFacts>();
  /** Kept apart by session id, so that two sessions which open with the same words are linked each on its own. */
  private readonly positions = new Map<string | null, Map<MessageNode, Position>>();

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

  position(last: MessageNode | null, sessionHint: string | null): Position {
    const known = remembered(this.positions, sessionHint, () => new Map<MessageNode, Position>());
    const pending: MessageNode[] = [];
    let node = last;
    for (; node && !known.has(node); node = node.parent) pending.push(node);
    let position = (node && known.get(node)) ?? emptyPosition();
    for (const next of pending.reverse()) {
      position = advance(position, this.message(next.message));
      known.set(next, position);
    }
    return position;
  }

  extend(from: Position, last: MessageNode | null): Position {
    return messagesOf(last).reduce((position, hash) => advance(position, this.message(hash)), from);
  }

  private message(hash: Hash): MessageFacts {
    return remembered(this.messages, hash, () => readMessage(() => this.content.text(hash)));
  }
}
