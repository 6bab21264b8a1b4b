import type { AnalysedRequest } from "@/lib/analysis/analysis";
import { wasChatShaped } from "@/lib/log/format-traits";
import { hasCaveat } from "@/lib/log/log";
import { createDoubtSource, type DoubtSource } from "./doubts";

/**
 * Raises a doubt for each request that follows a chat completion whose thinking came without signatures. Such a conversation
 * replays no thinking, so it would otherwise be `untested`, and a healthy conversation beside it would clear the whole log.
 */
export function findUnsignedChatDoubts(requests: AnalysedRequest[]): DoubtSource[] {
  return requests.flatMap((request) => {
    const parent = request.link?.parent;
    if (!parent || !wasChatShaped(parent) || !hasCaveat(parent.logged, "signatures")) return [];
    // The advice comes from the parent's caveat, because this request's own reply may show no thinking.
    const { file, line } = request.exchange.logged.place;
    return { ...createDoubtSource({ ...request, exchange: parent }, "content_not_logged"), file, line };
  });
}
