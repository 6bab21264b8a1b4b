import { runsCheck } from "@/lib/model/models";
import type { Exchange } from "../read/exchange";
import { addEntry, type Entry } from "../read/history";
import type { ReplyIndex } from "./reply-index";

/** The history that a signed summary stands for; else why it cannot stand for one. */
type Expansion = Entry | "not_logged" | "not_honoured";

/** A signed compaction block stands for exactly the messages of the request that asked for it. */
export class Compactions {
  private readonly expansions = new Map<Entry, Expansion>();

  constructor(
    private readonly index: ReplyIndex,
    private readonly modelOf: (exchange: Exchange) => string | null,
  ) {}

  /**
   * A history in the terms of `earlier`: signed summaries made since then are replaced by what they stand for.
   * Undefined where one of those summaries' requests is not in the log.
   */
  inTermsOf(earlier: Entry | null, entry: Entry | null): Entry | null | undefined {
    const seen = new Set<string>();
    let current = entry;
    while (current?.compaction?.item.compaction?.signature && current.compaction.history !== earlier?.compaction?.history) {
      if (seen.has(current.compaction.history)) break;
      seen.add(current.compaction.history);
      // The same summary with other words is an edit, not another summary.
      if (current.compaction.item.compaction.signature === earlier?.compaction?.item.compaction?.signature) break;
      const expansion = this.expand(current, current.compaction);
      if (expansion === "not_logged") return undefined;
      if (expansion === "not_honoured") break;
      current = expansion;
    }
    return current;
  }

  private expand(last: Entry, summary: Entry): Expansion {
    if (last === summary) return this.summarised(summary, "assistant");
    const kept: Entry[] = [];
    let at: Entry | null = last;
    for (; at && at !== summary && !this.expansions.has(at); at = at.previous) kept.push(at);
    let expansion = (at && this.expansions.get(at)) ?? this.summarised(summary, kept.at(-1)?.item.role);
    for (const entry of kept.reverse()) {
      if (typeof expansion !== "string") expansion = addEntry(expansion, entry.item, entry.messageIndex, entry.replyMark);
      this.expansions.set(entry, expansion);
    }
    return expansion;
  }

  private summarised(summary: Entry, firstKeptRole: string | undefined): Expansion {
    const request = this.index.compactionRequest(summary.item.compaction?.signature ?? "");
    if (!request || request.detached) return "not_logged";
    const { entry, message } = request.position;
    const intact = request.replied?.entry?.compaction?.history === summary.history;
    const follows = firstKeptRole !== "system" && firstKeptRole !== message?.role;
    return entry && intact && follows && runsCheck(this.modelOf(request)) ? entry : "not_honoured";
  }
}
