import { isUtf8 } from "node:buffer";
import type { Hash } from "@/lib/base/hash";
import { mayHoldSecret } from "@/lib/credentials/request-body";
import type { JsonNode } from "@/lib/json/node";
import type { JsonContext } from "@/lib/json/scanner";
import { compactJson } from "@/lib/json/text";
import type { CachedValue } from "@/lib/json/value-cache";
import type { ContentStore } from "@/lib/log/content-store";
import type { MessageList, MessageNode } from "@/lib/log/message-list";
import { maskSecretsInJson } from "./api/secrets";
import type { Budget } from "./budget";

/** About the bytes that the store's maps and the analysis spend on each entry. */
const ENTRY_BYTES = 256;

/** All of an import's content is written through this class, which masks credentials and charges the memory to the budget. */
export class ContentWriter {
  constructor(
    private readonly json: JsonContext,
    private readonly budget: Budget,
    readonly content: ContentStore,
  ) {}

  put(jsonText: string): Hash {
    return this.store(Buffer.from(maskSecretsInJson(jsonText, this.json)));
  }

  /** Stores a system prompt or a tool list. */
  putPart(part: JsonNode): Hash | null {
    if (!part.exists) return null;
    const cached = part.cached?.[0];
    return cached ? this.putCached(cached) : this.put(part.text() ?? "null");
  }

  putMessages(messages: JsonNode): MessageList | null {
    const hashes =
      messages.cached?.map((cached) => cached.stored ?? this.putCached(cached)) ??
      messages.items().map((message) => this.put(message.text() ?? "null"));
    return this.chargeNewNodes(() => this.content.internMessages(hashes));
  }

  /** Stores a value from the scanner's cache. Most need no masking, and then share the cache's bytes without being decoded. */
  private putCached(cached: CachedValue): Hash {
    if (cached.stored) return cached.stored;
    const bytes = compactJson(cached.bytes);
    if (!isUtf8(bytes) || mayHoldSecret(bytes.toString("latin1"))) cached.stored = this.put(bytes.toString());
    else cached.stored = this.store(bytes, bytes === cached.bytes ? cached.digest : undefined);
    return cached.stored;
  }

  private store(bytes: Buffer, knownHash?: Hash): Hash {
    const before = this.content.bytes;
    const hash = this.content.put(bytes, knownHash);
    if (this.content.bytes > before) this.budget.hold(ENTRY_BYTES + bytes.length);
    return hash;
  }

  append(parent: MessageNode | null, message: Hash): MessageNode {
    return this.chargeNewNodes(() => this.content.append(parent, message));
  }

  /** Runs `add`, and charges the chain nodes that it creates to the budget. */
  private chargeNewNodes<Result>(add: () => Result): Result {
    const before = this.content.nodeCount;
    const result = add();
    this.budget.hold((this.content.nodeCount - before) * ENTRY_BYTES);
    return result;
  }
}
