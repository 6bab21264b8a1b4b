import { sumBy } from "@/lib/base/maps";
import type { ContentStore } from "@/lib/log/content-store";
import type { LogGap } from "@/lib/log/gaps";
import type { Limits } from "@/lib/log/limits";
import type { Log } from "@/lib/log/log";
import { listMessageHashes } from "@/lib/log/message-list";
import type { DraftRequest } from "./call";
import { markByLateReply } from "./chat-marks";
import { mergeDrafts } from "./deduplicate/merge";

/** Up to these sizes, a server takes an upload as a small one, which needs no thread of its own. */
const MAX_REQUESTS = 200;
const MAX_BYTES = 8 * 1024 * 1024;
/** About the bytes that a request takes beside its content, both in its line and in the server's memory. */
const REQUEST_BYTES = 2048;

/** The piece of a followed file that goes into one upload. It grows until it is full or `seal` is called. */
export class GrowingLog {
  private readonly drafts = new Set<DraftRequest>();
  private readonly gaps: LogGap[] = [];
  private freeBytes: number;
  private isSealed = false;

  constructor(
    readonly name: string,
    private readonly content: ContentStore,
    { importBytes, contentBytes }: Limits,
  ) {
    this.freeBytes = Math.min(MAX_BYTES, importBytes / 2, contentBytes / 4);
  }

  /** Adds a draft whose `repeat` is set and whose texts are in `content`. Returns false if the draft must go into a new piece. */
  addDraft(draft: DraftRequest, content: ContentStore): boolean {
    if (this.isSealed || content !== this.content) return false;
    const parts = [draft.params, draft.system, draft.tools, draft.answer?.response.body, ...listMessageHashes(draft.messages)];
    const bytes = REQUEST_BYTES + sumBy(parts, (hash) => (hash ? content.size(hash) : 0));
    if (this.drafts.size > 0 && (this.drafts.size >= MAX_REQUESTS || bytes > this.freeBytes)) return false;
    this.drafts.add(draft);
    this.freeBytes -= bytes;
    return true;
  }

  /** Returns false if the gap must go into a new piece. */
  addGap(gap: LogGap): boolean {
    if (this.isSealed || this.gaps.length >= MAX_REQUESTS) return false;
    this.gaps.push(gap);
    return true;
  }

  /** Stops the piece from growing, and returns its log. It can be called again, to retry an upload. */
  seal(): Log {
    this.isSealed = true;
    for (const draft of this.drafts) markByLateReply(draft);
    return { content: this.content, requests: mergeDrafts([...this.drafts], this.content).requests, gaps: [...this.gaps] };
  }

  /** Call this once the first `count` gaps of the piece's log are delivered, so that a retry does not send them again. */
  forgetGaps(count: number): void {
    this.gaps.splice(0, count);
  }
}
