import { sumOf } from "@/lib/base/maps";
import type { ContentStore } from "@/lib/log/content-store";
import type { LogGap } from "@/lib/log/gaps";
import type { Limits } from "@/lib/log/limits";
import type { Log } from "@/lib/log/log";
import { messagesOf } from "@/lib/log/message-list";
import type { DraftRequest } from "./call";
import { mergeDrafts } from "./deduplicate/merge";

/** A server stores an upload of this size as a small import, without a thread of its own. */
const MAX_REQUESTS = 200;
const MAX_BYTES = 8 * 1024 * 1024;
/** About what a request takes beside its content, in a line and in the server's memory. */
const REQUEST_BYTES = 2048;

/** The piece of a followed file that goes into one upload. It grows until it is full or is first asked for its requests. */
export class GrowingLog {
  private readonly drafts = new Set<DraftRequest>();
  private readonly gaps: LogGap[] = [];
  private room: number;
  private isTaken = false;

  constructor(
    readonly name: string,
    private readonly content: ContentStore,
    { importBytes, contentBytes }: Limits,
  ) {
    this.room = Math.min(MAX_BYTES, importBytes / 2, contentBytes / 4);
  }

  /** Adds a draft whose repeat is counted and whose texts are in `content`. Returns false if it needs another piece. */
  addDraft(draft: DraftRequest, content: ContentStore): boolean {
    if (this.isTaken || content !== this.content) return false;
    const parts = [draft.params, draft.system, draft.tools, draft.answer?.response.body, ...messagesOf(draft.messages)];
    const bytes = REQUEST_BYTES + sumOf(parts, (hash) => (hash ? content.size(hash) : 0));
    if (this.drafts.size > 0 && (this.drafts.size >= MAX_REQUESTS || bytes > this.room)) return false;
    this.drafts.add(draft);
    this.room -= bytes;
    return true;
  }

  /** Returns false if the gap needs another piece. */
  addGap(gap: LogGap): boolean {
    if (this.isTaken || this.gaps.length >= MAX_REQUESTS) return false;
    this.gaps.push(gap);
    return true;
  }

  soFar(): Log {
    this.isTaken = true;
    return { content: this.content, requests: mergeDrafts([...this.drafts], this.content).requests, gaps: [...this.gaps] };
  }

  /** Call it once the first `count` gaps of `soFar` are delivered, so that they are not given again. */
  forgetGaps(count: number): void {
    this.gaps.splice(0, count);
  }
}
