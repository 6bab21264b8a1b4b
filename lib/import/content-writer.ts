import { ContentStore, type Hash, type MessageNode } from "@/lib/model/content-store";
import { withoutSecrets } from "./api/secrets";
import type { Budget } from "./budget";
import type { JsonNode } from "./json/node";
import type { Piece } from "./json/piece-cache";
import type { JsonContext } from "./json/scanner";
import { compactText } from "./json/text";

/** About what the store's maps and the analysis spend on each entry. */
const ENTRY_BYTES = 256;

/** The one way into an import's content: it masks secrets and counts memory. */
export class ContentWriter {
  readonly content = new ContentStore();
  private readonly counted = new Set<Hash>();

  constructor(
    private readonly json: JsonContext,
    private readonly budget: Budget,
  ) {}

  put(jsonText: string): Hash {
    const hash = this.content.put(withoutSecrets(jsonText, this.json));
    // V8 spends two bytes a character on a string that holds any beyond Latin-1.
    if (this.isNew(hash)) this.budget.hold(jsonText.length * (/[\u0100-\uffff]/.test(jsonText) ? 2 : 1));
    return hash;
  }

  /** A system prompt or tool list. */
  putPart(part: JsonNode): Hash | null {
    if (!part.exists) return null;
    const piece = part.pieces?.[0];
    return piece ? this.putPiece(piece) : this.put(part.text() ?? "null");
  }

  putMessages(messages: JsonNode): MessageNode | null {
    let last: MessageNode | null = null;
    if (!messages.pieces) for (const message of messages.items()) last = this.append(last, this.put(message.text() ?? "null"));
    for (const piece of messages.pieces ?? []) {
      if (!piece.chain || piece.chain.parent !== last) piece.chain = this.append(last, this.putPiece(piece));
      last = piece.chain;
    }
    return last;
  }

  private putPiece(piece: Piece): Hash {
    piece.stored ??= this.put(compactText(piece.bytes, 0, piece.bytes.length));
    return piece.stored;
  }

  private append(parent: MessageNode | null, message: Hash): MessageNode {
    const node = this.content.append(parent, message);
    this.isNew(node.hash);
    return node;
  }

  private isNew(hash: Hash): boolean {
    if (this.counted.has(hash)) return false;
    this.counted.add(hash);
    this.budget.hold(ENTRY_BYTES);
    return true;
  }
}
