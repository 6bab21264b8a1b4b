import { computeHash, type Hash } from "@/lib/base/hash";
import { asObject, asString, type Json, type JsonObject } from "@/lib/base/json";
import { getOrCreate } from "@/lib/base/maps";
import { ContentStore } from "@/lib/log/content-store";
import type { LoggedRequest, LoggedResponse } from "@/lib/log/log";
import { isMasked } from "@/lib/log/masks";
import { listMessageHashes, type MessageList, type MessageNode } from "@/lib/log/message-list";
import { isThinking, isToolCall, toBlocks } from "@/lib/model/blocks";
import { canonicalise, canonicaliseBlocks } from "@/lib/model/canonical";

/** `said` hashes the reply's text and tool inputs, and `thought` its thinking text. Twin keys depend on these names and their order. */
const TRAITS = ["status", "signatures", "callIds", "said", "thought"] as const;

/** What a log shows of the answer to a request, in a form that any two loggers agree on. An empty list means "not shown". */
export type AnswerTraits = Record<(typeof TRAITS)[number], string[]>;

const NO_TRAITS: AnswerTraits = { status: [], signatures: [], callIds: [], said: [], thought: [] };

export function isBlank(traits: AnswerTraits): boolean {
  return TRAITS.every((name) => traits[name].length === 0);
}

/** Whether both answers show some trait and share none of its values, as with the signatures [S1] and [S2]. */
export function areContradictory(a: AnswerTraits, b: AnswerTraits): boolean {
  return TRAITS.some((name) => a[name].length > 0 && b[name].length > 0 && !a[name].some((value) => b[name].includes(value)));
}

export function hashTraits(traits: AnswerTraits): Hash {
  return computeHash(JSON.stringify(traits));
}

function uniteTraits(answers: AnswerTraits[]): AnswerTraits {
  const united = { ...NO_TRAITS };
  for (const name of TRAITS) united[name] = [...new Set(answers.flatMap((traits) => traits[name]))];
  return united;
}

/** Ignores white space and block boundaries, since loggers split and join text in their own ways. Masked text gives no hash. */
function hashWords(parts: (string | null)[]): Hash[] {
  const words = parts.join("").replace(/\s/g, "");
  return words === "" || isMasked(JSON.stringify(parts)) ? [] : [computeHash(words)];
}

function readContentTraits(content: Json | undefined): AnswerTraits {
  const blocks = toBlocks(content).map(asObject);
  const thinking = blocks.filter(isThinking);
  const calls = blocks.filter(({ type }) => isToolCall(asString(type) ?? ""));
  const signatures = thinking.flatMap(({ signature, data }) => asString(signature ?? data) || []);
  const inputs = calls.flatMap(({ type, name = null, input = null }) =>
    type === "tool_use" ? JSON.stringify(canonicalise({ name, input })) : [],
  );
  return {
    status: [],
    signatures: signatures.filter((signature) => !isMasked(`"${signature}"`)),
    callIds: calls.flatMap(({ id }) => asString(id) || []),
    said: hashWords([...blocks.map(({ text }) => asString(text)), ...inputs]),
    thought: hashWords(thinking.map((block) => asString(block.thinking))),
  };
}

interface MessageOutline {
  canonicalHash: Hash;
  isAssistant: boolean;
}

/** For the hash of each history, the assistant messages that follow that history in some request. */
type Replays = Map<Hash, Set<Hash>>;

/** Reads and memoizes `AnswerTraits`. Only the few requests that share a key with another are ever read. */
export class AnswerTraitReader {
  private readonly outlines = new Map<Hash, MessageOutline>();
  private readonly historyHashes = new Map<MessageNode, Hash>();
  /** Holds the single chains that are made for requests whose messages are stored as several. */
  private readonly joinedChains = new ContentStore();
  private readonly responseTraits = new WeakMap<LoggedResponse, AnswerTraits>();
  private readonly files = new WeakMap<LoggedRequest[], { replays: Replays; traits: Map<LoggedRequest, AnswerTraits> }>();

  constructor(private readonly content: ContentStore) {}

  /** The traits of the request's logged response. */
  readResponse({ response }: LoggedRequest): AnswerTraits {
    if (!response) return NO_TRAITS;
    return getOrCreate(this.responseTraits, response, () => {
      const body: JsonObject = response.body ? asObject(this.content.value(response.body)) : {};
      const traits = { ...readContentTraits(body.content), status: [String(response.status)] };
      return response.partial ? { ...traits, said: [], thought: [] } : traits;
    });
  }

  /** The traits of the request's response, if it is logged, and of its reply as later requests in `file` replay it. */
  readWithReplays(request: LoggedRequest, file: LoggedRequest[]): AnswerTraits {
    const { replays, traits } = getOrCreate(this.files, file, () => ({ replays: this.findReplays(file), traits: new Map() }));
    return getOrCreate(traits, request, () => {
      const messages = replays.get(this.hashHistory(this.toSingleChain(request.messages))) ?? [];
      return uniteTraits([this.readResponse(request), ...[...messages].map((message) => this.readReplay(message))]);
    });
  }

  private readReplay(message: Hash): AnswerTraits {
    const traits = readContentTraits(asObject(this.content.value(message)).content);
    // A client may edit the words of a reply before it replays them, so they count only where there is no id to go by.
    const hasId = traits.signatures.length + traits.callIds.length > 0;
    return { ...traits, thought: [], said: hasId ? [] : traits.said };
  }

  private findReplays(requests: LoggedRequest[]): Replays {
    const replays: Replays = new Map();
    const seen = new Set<MessageNode>();
    for (const { messages } of requests) {
      for (let node = this.toSingleChain(messages); node && !seen.has(node); node = node.parent) {
        seen.add(node);
        if (this.outlineMessage(node.message).isAssistant)
          getOrCreate(replays, this.hashHistory(node.parent), () => new Set()).add(node.message);
      }
    }
    return replays;
  }

  private toSingleChain(list: MessageList | null): MessageNode | null {
    if (!list || !("chains" in list)) return list;
    return listMessageHashes(list).reduce<MessageNode | null>((last, message) => this.joinedChains.append(last, message), null);
  }

  /** Histories that the API treats as equal get one hash, for example when only a cache marker has moved. */
  private hashHistory(last: MessageNode | null): Hash {
    const unhashed: MessageNode[] = [];
    let node = last;
    for (; node && !this.historyHashes.has(node); node = node.parent) unhashed.push(node);
    let hash = (node && this.historyHashes.get(node)) ?? "";
    for (const next of unhashed.reverse()) {
      hash = computeHash(hash + this.outlineMessage(next.message).canonicalHash);
      this.historyHashes.set(next, hash);
    }
    return hash;
  }

  private outlineMessage(message: Hash): MessageOutline {
    return getOrCreate(this.outlines, message, () => {
      const { role, content } = asObject(this.content.value(message));
      return {
        canonicalHash: computeHash(JSON.stringify([role, canonicaliseBlocks(content)])),
        isAssistant: role === "assistant",
      };
    });
  }
}
