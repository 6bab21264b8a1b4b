import type { Analysis, Conversation } from "@/lib/analysis/analysis";
import { findGapOwners } from "@/lib/analysis/link/gap-owners";
import { groupRequests } from "@/lib/analysis/link/grouping";
import type { Hash } from "@/lib/base/hash";
import { getOrCreate } from "@/lib/base/maps";
import type { LogGap } from "@/lib/log/gaps";
import type { Log } from "@/lib/log/log";
import type { ModelTable } from "@/lib/model/models";

/** A log's gaps, each with its owners: the conversations that the missing call could belong to. */
export class PlacedGaps {
  /** Null means that the call could belong to any conversation. */
  private readonly owners = new Map<LogGap, Set<Conversation> | null>();

  constructor(log: Log, { requests }: Analysis, models: ModelTable) {
    if (log.gaps.length === 0) return;
    const conversationsByKey = new Map(
      requests.flatMap(({ exchange, conversation }) =>
        [exchange, ...exchange.others].map(({ logged }) => [logged.key, conversation] as const),
      ),
    );
    // The gaps of one file share one array of neighbouring requests, so the lookup is memoized by array.
    const cache = new Map<Hash[], Set<Conversation>>();
    const findConversations = (keys: Hash[]): Set<Conversation> =>
      getOrCreate(cache, keys, () => new Set(keys.flatMap((key) => conversationsByKey.get(key) ?? [])));
    for (const { gap, owners } of findGapOwners(log, groupRequests(log, models).keys))
      this.owners.set(gap, owners && findConversations(owners));
  }

  /** Lists the gaps that any of these conversations may own. `includeUnowned` adds the gaps that no logged conversation owns. */
  findAffecting(conversations: Conversation[], { includeUnowned = false } = {}): LogGap[] {
    return [...this.owners].flatMap(([gap, owners]) => {
      if (!owners || (includeUnowned && owners.size === 0)) return gap;
      return conversations.some((conversation) => owners.has(conversation)) ? gap : [];
    });
  }
}
