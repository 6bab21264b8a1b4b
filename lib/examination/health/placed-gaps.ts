import type { Analysis, Conversation } from "@/lib/analysis/analysis";
import { findGapOwners } from "@/lib/analysis/link/gap-owners";
import { groupRequests } from "@/lib/analysis/link/grouping";
import type { Hash } from "@/lib/base/hash";
import { remembered } from "@/lib/base/maps";
import type { LogGap } from "@/lib/log/gaps";
import type { Log } from "@/lib/log/log";
import type { ModelTable } from "@/lib/model/models";

/** A log's gaps, each with the conversations that its lost call could belong to. */
export class PlacedGaps {
  /** Null stands for all conversations. */
  private readonly owners = new Map<LogGap, Set<Conversation> | null>();

  constructor(log: Log, { requests }: Analysis, models: ModelTable) {
    if (log.gaps.length === 0) return;
    const conversationOf = new Map(
      requests.flatMap(({ exchange, conversation }) =>
        [exchange, ...exchange.others].map(({ logged }) => [logged.key, conversation] as const),
      ),
    );
    // The gaps of one file share their list of neighbours.
    const known = new Map<Hash[], Set<Conversation>>();
    const conversationsOf = (keys: Hash[]): Set<Conversation> =>
      remembered(known, keys, () => new Set(keys.flatMap((key) => conversationOf.get(key) ?? [])));
    for (const { gap, owners } of findGapOwners(log, groupRequests(log, models).keys))
      this.owners.set(gap, owners && conversationsOf(owners));
  }

  /** With `orOnNone`, also the gaps that fall on no conversation of the log. */
  fallingOn(conversations: Conversation[], orOnNone = false): LogGap[] {
    return [...this.owners].flatMap(([gap, owners]) => {
      const falls = !owners || (orOnNone && owners.size === 0) || conversations.some((conversation) => owners.has(conversation));
      return falls ? gap : [];
    });
  }
}
