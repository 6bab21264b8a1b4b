import { type Hash, hashOf } from "@/lib/base/hash";
import { asObject, asString, type Json, type JsonObject } from "@/lib/base/json";
import { remembered } from "@/lib/base/maps";
import { ContentStore } from "@/lib/log/content-store";
import type { LoggedRequest } from "@/lib/log/log";
import { isMasked } from "@/lib/log/masks";
import { type MessageList, type MessageNode, messagesOf } from "@/lib/log/message-list";
import { blocksOf, isThinking, isToolCall } from "@/lib/model/blocks";
import { canonical, canonicalBlocks } from "@/lib/model/canonical";

const FACETS = ["status", "signatures", "callIds", "said", "thought"] as const;

/** What a log shows of the answer to a request. A facet is empty where it shows nothing. */
export type AnswerTraits = Record<(typeof FACETS)[number], string[]>;

const NOTHING: AnswerTraits = { status: [], signatures: [], callIds: [], said: [], thought: [] };

export function isBlank(outcome: AnswerTraits): boolean {
  return FACETS.every((facet) => outcome[facet].length === 0);
}

/** Whether they cannot be of one call, however much either logger left out. */
export function contradict(a: AnswerTraits, b: AnswerTraits): boolean {
  return FACETS.some((facet) => a[facet].length > 0 && b[facet].length > 0 && !a[facet].some((one) => b[facet].includes(one)));
}

export function digestOf(outcome: AnswerTraits): Hash {
  return hashOf(JSON.stringify(outcome));
}

function together(outcomes: AnswerTraits[]): AnswerTraits {
  const all = { ...NOTHING };
  for (const facet of FACETS) all[facet] = [...new Set(outcomes.flatMap((outcome) => outcome[facet]))];
  return all;
}

/** Loggers split and join text in their own ways, so only the words count. */
function wording(parts: (string | null)[]): string[] {
  const words = parts.join("").replace(/\s/g, "");
  return words === "" || isMasked(JSON.stringify(parts)) ? [] : [hashOf(words)];
}

function outcomeIn(content: Json | undefined): AnswerTraits {
  const blocks = blocksOf(content).map(asObject);
  const thinking = blocks.filter(isThinking);
  const calls = blocks.filter(({ type }) => isToolCall(asString(type) ?? ""));
  const signatures = thinking.flatMap(({ signature, data }) => asString(signature ?? data) || []);
  const inputs = calls.flatMap(({ type, name = null, input = null }) =>
    type === "tool_use" ? JSON.stringify(canonical({ name, input })) : [],
  );
  return {
    status: [],
    signatures: signatures.filter((signature) => !isMasked(`"${signature}"`)),
    callIds: calls.flatMap(({ id }) => asString(id) || []),
    said: wording([...blocks.map(({ text }) => asString(text)), ...inputs]),
    thought: wording(thinking.map((block) => asString(block.thinking))),
  };
}

/** Reads outcomes, for the few requests that have an equal. */
export class AnswerTraitReader {
  private readonly messages = new Map<Hash, { hash: Hash; isReply: boolean }>();
  private readonly histories = new Map<MessageNode, Hash>();
  private readonly joined = new ContentStore();
  private readonly replays = new WeakMap<LoggedRequest[], Map<Hash, Set<Hash>>>();

  constructor(private readonly content: ContentStore) {}

  /** By its own response alone. */
  logged({ response }: LoggedRequest): AnswerTraits {
    if (!response) return NOTHING;
    const body: JsonObject = response.body ? asObject(this.content.value(response.body)) : {};
    const outcome = { ...outcomeIn(body.content), status: [String(response.status)] };
    return response.partial ? { ...outcome, said: [], thought: [] } : outcome;
  }

  /** By its response, and by the reply that those of `neighbours` which extend it send back. */
  shown(request: LoggedRequest, neighbours: LoggedRequest[]): AnswerTraits {
    const replays = remembered(this.replays, neighbours, () => this.replaysIn(neighbours));
    const replayed = [...(replays.get(this.historyOf(this.chainOf(request.messages))) ?? [])].map((message) => {
      const outcome = outcomeIn(asObject(this.content.value(message)).content);
      // A client may edit the words of a reply, so they count only where it has no id.
      const hasId = outcome.signatures.length + outcome.callIds.length > 0;
      return { ...outcome, thought: [], said: hasId ? [] : outcome.said };
    });
    return together([this.logged(request), ...replayed]);
  }

  /** The assistant messages that follow each history. */
  private replaysIn(requests: LoggedRequest[]): Map<Hash, Set<Hash>> {
    const replays = new Map<Hash, Set<Hash>>();
    const seen = new Set<MessageNode>();
    for (const { messages } of requests) {
      for (let node = this.chainOf(messages); node && !seen.has(node); node = node.parent) {
        seen.add(node);
        if (this.message(node.message).isReply)
          remembered(replays, this.historyOf(node.parent), () => new Set()).add(node.message);
      }
    }
    return replays;
  }

  private chainOf(list: MessageList | null): MessageNode | null {
    if (!list || !("chains" in list)) return list;
    return messagesOf(list).reduce<MessageNode | null>((last, message) => this.joined.append(last, message), null);
  }

  /** Equal for histories that differ only in spelling, such as a cache marker that has moved on. */
  private historyOf(last: MessageNode | null): Hash {
    const pending: MessageNode[] = [];
    let node = last;
    for (; node && !this.histories.has(node); node = node.parent) pending.push(node);
    let hash = (node && this.histories.get(node)) ?? "";
    for (const next of pending.reverse()) {
      hash = hashOf(hash + this.message(next.message).hash);
      this.histories.set(next, hash);
    }
    return hash;
  }

  private message(hash: Hash): { hash: Hash; isReply: boolean } {
    return remembered(this.messages, hash, () => {
      const { role, content } = asObject(this.content.value(hash));
      return { hash: hashOf(JSON.stringify([role, canonicalBlocks(content)])), isReply: role === "assistant" };
    });
  }
}
