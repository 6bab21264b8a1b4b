import { isUtf8 } from "node:buffer";
import type { Hash } from "@/lib/base/hash";
import { mayHoldSecret } from "@/lib/credentials/headers-and-urls";
import type { JsonNode } from "@/lib/json/node";
import type { JsonContext } from "@/lib/json/scanner";
import { compactBytes } from "@/lib/json/text";
import type { CachedValue } from "@/lib/json/value-cache";
import type { ContentStore } from "@/lib/log/content-store";
import type { MessageList, MessageNode } from "@/lib/log/message-list";
import { withoutSecrets } from "./api/secrets";
import type { Budget } from "./budget";

/** About what the store's maps and the analysis spend on each entry. */
const ENTRY_BYTES = 256;

/** The one way into an import's content: it masks secrets and counts memory. */
export class ContentWriter {
  constructor(
    private readonly json: JsonContext,
    private readonly budget: Budget,
    readonly content: ContentStore,
  ) {}

  put(jsonText: string): Hash {
    return this.store(Buffer.from(withoutSecrets(jsonText, this.json)));
  }

  /** A system prompt or tool list. */
  putPart(part: JsonNode): Hash | null {
    if (!part.exists) return null;
    const known = part.cached?.[0];
    return known ? this.putCached(known) : this.put(part.text() ?? "null");
  }

  putMessages(messages: JsonNode): MessageList | null {
    const hashes =
      messages.cached?.map((known) => known.stored ?? this.putCached(known)) ??
      messages.items().map((message) => this.put(message.text() ?? "null"));
    return this.countingNodes(() => this.content.list(hashes));
  }

  /** Most cached values are stored as they came, in the cache's own copy and never decoded. */
  private putCached(known: CachedValue): Hash {
    if (known.stored) return known.stored;
    const bytes = compactBytes(known.bytes);
    if (!isUtf8(bytes) || mayHoldSecret(bytes.toString("latin1"))) known.stored = this.put(bytes.toString());
    else known.stored = this.store(bytes, bytes === known.bytes ? known.digest : undefined);
    return known.stored;
  }

  private store(bytes: Buffer, known?: Hash): Hash {
    const before = this.content.bytes;
    const hash = this.content.put(bytes, known);
    if (this.content.bytes > before) this.budget.hold(ENTRY_BYTES + bytes.length);
    return hash;
  }

  append(parent: MessageNode | null, message: Hash): MessageNode {
    return this.countingNodes(() => this.content.append(parent, message));
  }

  private countingNodes<Result>(add: () => Result): Result {
    const before = this.content.nodeCount;
    const result = add();
    this.budget.hold((this.content.nodeCount - before) * ENTRY_BYTES);
    return result;
  }
}
