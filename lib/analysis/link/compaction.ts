import type { ModelRules } from "@/lib/model/model-table";
import { hasPrefixCheck } from "@/lib/model/models";
import type { Exchange } from "../read/exchange";
import type { HistoryHash } from "../read/history/hash";
import { type PlacedContent, placeAfter } from "../read/history/nodes";
import type { ReplyIndex } from "./reply-index";

/**
 * A history with its signed summary replaced by the messages that the summary stands for. `not_logged`: the request that asked
 * for the summary is not in the log. `not_honoured`: the API would not take the summary for those messages.
 */
type Expansion = PlacedContent | "not_logged" | "not_honoured";

/**
 * Undoes server-side compaction, so that a block from before a summary can be compared with a history that starts with it.
 *
 * A signed compaction block stands for exactly the messages of the request that asked for it. If a request with A B was answered
 * with the summary S, then S C expands to A B C, and a block that was signed after A B C is still valid.
 */
export class Compactions {
  private readonly expansions = new Map<PlacedContent, Expansion>();

  constructor(
    private readonly index: ReplyIndex,
    private readonly getRules: (exchange: Exchange) => ModelRules,
  ) {}

  /**
   * Expands the signed summaries in `last` that were made since `earlier`, so that the two histories can be compared. Returns
   * undefined if the request behind one of those summaries is not in the log.
   */
  expandSummariesSince(earlier: PlacedContent | null, last: PlacedContent | null): PlacedContent | null | undefined {
    const earlierSummary = earlier?.compaction;
    const expanded = new Set<HistoryHash>();
    let current = last;
    while (current?.compaction) {
      const summary = current.compaction;
      const signature = summary.content.compaction?.signature;
      if (!signature || summary.historyHash === earlierSummary?.historyHash || expanded.has(summary.historyHash)) break;
      // The same signature with other words is an edit of the earlier summary, and not a new summary.
      if (signature === earlierSummary?.content.compaction?.signature) break;
      expanded.add(summary.historyHash);
      const expansion = this.expand(current, summary);
      if (expansion === "not_logged") return undefined;
      if (expansion === "not_honoured") break;
      current = expansion;
    }
    return current;
  }

  /** Appends the content that follows the summary to the summarised history. Memoized per node. */
  private expand(last: PlacedContent, summary: PlacedContent): Expansion {
    if (last === summary) return this.findSummarisedHistory(summary, "assistant");
    const kept: PlacedContent[] = [];
    let node: PlacedContent | null = last;
    for (; node && node !== summary && !this.expansions.has(node); node = node.previous) kept.push(node);
    let expansion = (node && this.expansions.get(node)) ?? this.findSummarisedHistory(summary, kept.at(-1)?.content.role);
    for (const placed of kept.reverse()) {
      if (typeof expansion !== "string") expansion = placeAfter(expansion, placed.content, placed.messageIndex, placed.replyMark);
      this.expansions.set(placed, expansion);
    }
    return expansion;
  }

  /**
   * The API honours a summary if it is unchanged, came from a model that verifies signatures, and is followed by a fitting role.
   */
  private findSummarisedHistory(summary: PlacedContent, firstKeptRole: string | undefined): Expansion {
    const request = this.index.findCompactionRequest(summary);
    if (!request || request.detached) return "not_logged";
    const { end, message } = request.history;
    const isIntact = request.replied?.end?.compaction?.historyHash === summary.historyHash;
    const roleFits = firstKeptRole !== "system" && firstKeptRole !== message?.role;
    return end && isIntact && roleFits && hasPrefixCheck(this.getRules(request)) ? end : "not_honoured";
  }
}
