import type { Hash } from "@/lib/base/hash";
import { remembered } from "@/lib/base/maps";
import { type MessageList, type MessageNode, messagesOf } from "@/lib/log/message-list";
import type { Message } from "../message";
import { appendMessage, EMPTY_HISTORY, type Graft, type History } from "./nodes";
import { graftOf } from "./shared-suffix";

/** A shorter run of messages is cheaper to place again than to graft. */
const GRAFTED_MESSAGES = 16;

/** The histories of many requests, as a tree. Where one goes on like another after an edit, that part is a graft. */
export class HistoryTree {
  /** Nearly every message has one place. Earlier ones are kept by the history before them. */
  private readonly latest = new Map<Message, History>();
  private readonly earlier = new Map<History, Map<Message, History>>();
  private readonly grafts = new Map<History, Graft[]>();
  /** By the hash of a request's messages, and of all but the last, on which a cache marker may stand. */
  private readonly known = new Map<Hash, History>();

  /** `plain` makes no grafts. */
  constructor(
    private readonly read: (message: Hash) => Message,
    private readonly plain: boolean,
  ) {}

  getHistory(list: MessageList | null): History {
    if (!list) return EMPTY_HISTORY;
    return remembered(this.known, list.hash, () => {
      const node = "chains" in list ? null : list;
      const start = this.knownNear(node) ?? EMPTY_HISTORY;
      const history = this.extend(start, messagesOf(list, list.length - start.length).map(this.read));
      if (node?.parent && history.previous) this.known.set(node.parent.hash, history.previous);
      return history;
    });
  }

  private knownNear(last: MessageNode | null): History | undefined {
    for (let node = last, steps = 0; node && steps < GRAFTED_MESSAGES; node = node.parent, steps++) {
      const history = this.known.get(node.hash);
      if (history) return history;
    }
    return undefined;
  }

  private extend(start: History, messages: Message[]): History {
    let [at, graft] = [start.source ?? start, start.graft ?? null];
    for (let index = 0; index < messages.length; index++) {
      const message = messages[index] as Message;
      let next = this.after(at, message);
      if (!next && message.role === "assistant" && !this.plain && this.latest.has(message)) {
        const onward = this.graftOn(graft?.history(at) ?? at, messages, index);
        if (onward) [graft, next] = [onward, this.after(onward.stock, message)];
      }
      at = next ?? this.grow(at, message);
    }
    return graft?.history(at) ?? at;
  }

  private after(before: History, message: Message): History | undefined {
    const latest = this.latest.get(message);
    return latest?.previous === before ? latest : this.earlier.get(before)?.get(message);
  }

  private grow(before: History, message: Message): History {
    const former = this.latest.get(message);
    if (former?.previous) remembered(this.earlier, former.previous, () => new Map()).set(message, former);
    const history = appendMessage(before, message);
    this.latest.set(message, history);
    return history;
  }

  private graftOn(base: History, messages: Message[], index: number): Graft | null {
    const run = messages.slice(index, index + GRAFTED_MESSAGES);
    const first = run[0] as Message;
    const known = this.grafts.get(base)?.find(({ stock }) => this.after(stock, first));
    if (known) return known;

    const stock = this.latest.get(first)?.previous;
    if (!stock || stock.length !== base.length || run.length < GRAFTED_MESSAGES) return null;
    const followed = run.reduce<History | undefined>((at, message) => at && this.after(at, message), stock);
    const graft = followed ? graftOf(base, stock) : null;
    if (graft) remembered(this.grafts, base, () => []).push(graft);
    return graft;
  }
}
