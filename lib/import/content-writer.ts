import { isUtf8 } from "node:buffer";
import type { JsonNode } from "@/lib/json/node";
import type { JsonContext } from "@/lib/json/scanner";
import { compactBytes } from "@/lib/json/text";
import type { CachedValue } from "@/lib/json/value-cache";
import { ContentStore, type Hash, type MessageNode } from "@/lib/model/content-store";
import { mayHoldSecret } from "@/lib/model/credentials";
import { withoutSecrets } from "./api/secrets";
import type { Budget } from "./budget";

/** About what the store's maps and the analysis spend on each entry. */
const ENTRY_BYTES = 256;

/** The one way into an import's content: it masks secrets and counts memory. */
export class ContentWriter {
  readonly content = new ContentStore();

  constructor(
    private readonly json: JsonContext,
    private readonly budget: Budget,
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

  putMessages(messages: JsonNode): MessageNode | null {
    let last: MessageNode | null = null;
    if (!messages.cached) for (const message of messages.items()) last = this.append(last, this.put(message.text() ?? "null"));
    for (const known of messages.cached ?? []) {
      if (!known.chain || known.chain.parent !== last) known.chain = this.append(last, this.putCached(known));
      last = known.chain;
    }
    return last;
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
    const before = this.content.nodeCount;
    const node = this.content.append(parent, message);
    this.budget.hold((this.content.nodeCount - before) * ENTRY_BYTES);
    return node;
  }
}
