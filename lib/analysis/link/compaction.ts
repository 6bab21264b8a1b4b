import type { ModelRules } from "@/lib/model/model-table";
import { runsCheck } from "@/lib/model/models";
import type { Exchange } from "../read/exchange";
import { type PlacedContent, placeAfter } from "../read/history";
import type { HistoryHash } from "../read/history/hash";
import type { ReplyIndex } from "./reply-index";

/** The history that a signed summary stands for; else why it cannot stand for one. */
type Expansion = PlacedContent | "not_logged" | "not_honoured";

/** A signed compaction block stands for exactly the messages of the request that asked for it. */
export class Compactions {
  private readonly expansions = new Map<PlacedContent, Expansion>();

  constructor(
    private readonly index: ReplyIndex,
    private readonly rulesFor: (exchange: Exchange) => ModelRules,
  ) {}

  /**
   * A history in the terms of `earlier`: signed summaries made since then are replaced by what they stand for.
   * Undefined where one of those summaries' requests is not in the log.
   */
  expandSummariesSince(earlier: PlacedContent | null, placed: PlacedContent | null): PlacedContent | null | undefined {
    const seen = new Set<HistoryHash>();
    let current = placed;
    while (
      current?.compaction?.content.compaction?.signature &&
      current.compaction.historyHash !== earlier?.compaction?.historyHash
    ) {
      if (seen.has(current.compaction.historyHash)) break;
      seen.add(current.compaction.historyHash);
      // The same summary with other words is an edit, not another summary.
      if (current.compaction.content.compaction.signature === earlier?.compaction?.content.compaction?.signature) break;
      const expansion = this.expand(current, current.compaction);
      if (expansion === "not_logged") return undefined;
      if (expansion === "not_honoured") break;
      current = expansion;
    }
    return current;
  }

  private expand(last: PlacedContent, summary: PlacedContent): Expansion {
    if (last === summary) return this.findSummarisedHistory(summary, "assistant");
    const kept: PlacedContent[] = [];
    let at: PlacedContent | null = last;
    for (; at && at !== summary && !this.expansions.has(at); at = at.previous) kept.push(at);
    let expansion = (at && this.expansions.get(at)) ?? this.findSummarisedHistory(summary, kept.at(-1)?.content.role);
    for (const placed of kept.reverse()) {
      if (typeof expansion !== "string") expansion = placeAfter(expansion, placed.content, placed.messageIndex, placed.replyMark);
      this.expansions.set(placed, expansion);
    }
    return expansion;
  }

  private findSummarisedHistory(summary: PlacedContent, firstKeptRole: string | undefined): Expansion {
    const request = this.index.findCompactionRequest(summary);
    if (!request || request.detached) return "not_logged";
    const { end, message } = request.history;
    const intact = request.replied?.end?.compaction?.historyHash === summary.historyHash;
    const follows = firstKeptRole !== "system" && firstKeptRole !== message?.role;
    return end && intact && follows && runsCheck(this.rulesFor(request)) ? end : "not_honoured";
  }
}
