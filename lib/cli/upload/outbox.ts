import type { Hash } from "@/lib/base/hash";
import { getOrCreate } from "@/lib/base/maps";
import { type RetryableError, retryUpload } from "@/lib/capture/retry";
import type { GrowingLog } from "@/lib/import/growing-log";
import { writeLogLines } from "@/lib/import/write-log";
import type { Log, LoggedRequest, LoggedResponse } from "@/lib/log/log";
import { isFuller } from "@/lib/log/request-keys";
import { warnOnce } from "../shared/terminal";
import type { Dashboard } from "./dashboard";

/** For each request that the server has, by its key: the response that was sent with it, or null if it had none yet. */
type SentRequests = Map<Hash, LoggedResponse | null>;

/** After Ctrl-C, how long the upload of one piece may take, including any wait that the server asks for. */
const STOP_TIMEOUT_MS = 10_000;
const MAX_BACKOFF_MS = 4000;

function isUnsent({ key, response }: LoggedRequest, sent: SentRequests): boolean {
  const sentResponse = sent.get(key);
  if (sentResponse === undefined || isFuller(response, sentResponse)) return true;
  // Equal requests in a log and in its rotated file can be two calls, which the server tells apart by their replies.
  return response?.partial === false && response.body !== null && response.body !== sentResponse?.body;
}

/**
 * Uploads what `upload --follow` has read, in the background, one piece of a file at a time. Each request is sent once, and once
 * more if its reply arrives later.
 *
 * Unlike the wrapper's `LogUploadQueue`, the outbox never drops anything. Its source is a file, so the reader simply pauses while the
 * server is unavailable (`FollowedFile.readNewBytes`).
 */
export class Outbox {
  /** The error that ended sending for good, such as a 401. */
  failure: Error | null = null;
  private readonly waitingPieces = new Set<GrowingLog>();
  private currentPiece: GrowingLog | null = null;
  /** By the name of a log, which its rotated files share. */
  private readonly sentByLog = new Map<string, SentRequests>();
  private sending: Promise<void> | null = null;
  /** Null until `beginStopping`. */
  private stopTimer: NodeJS.Timeout | null = null;
  private readonly stopTimeout = new AbortController();

  constructor(private readonly dashboard: Dashboard) {}

  add(piece: GrowingLog): void {
    this.waitingPieces.add(piece);
    if (!this.failure) this.sending ??= this.sendAll();
  }

  /** Resolves when everything is sent, or sending has failed for good. */
  async waitUntilIdle(): Promise<void> {
    await this.sending;
  }

  /** From now on, each piece gets `STOP_TIMEOUT_MS`, and is retried only if the server's `Retry-After` fits into that time. */
  beginStopping(): void {
    this.stopTimer ??= setTimeout(() => {
      if (this.sending) this.stopTimeout.abort();
    }, STOP_TIMEOUT_MS).unref();
  }

  /** Returns the number of unsent requests by the name of their log. */
  countUnsent(): Map<string, number> {
    const pieces = new Set(this.currentPiece ? [this.currentPiece, ...this.waitingPieces] : this.waitingPieces);
    const counts = new Map<string, number>();
    for (const piece of pieces) {
      const { requests } = this.findUnsent(piece);
      if (requests.length > 0) counts.set(piece.name, (counts.get(piece.name) ?? 0) + requests.length);
    }
    return counts;
  }

  private getSentRequests({ name }: GrowingLog): SentRequests {
    return getOrCreate(this.sentByLog, name, (): SentRequests => new Map());
  }

  private findUnsent(piece: GrowingLog): Log {
    const sent = this.getSentRequests(piece);
    const { content, requests, gaps } = piece.seal();
    return {
      content,
      requests: requests.filter((request) => isUnsent(request, sent)),
      gaps: gaps.map((gap) => ({ ...gap, ongoing: true })),
    };
  }

  private async sendAll(): Promise<void> {
    try {
      // The iteration also reaches the pieces that are added meanwhile.
      for (const piece of this.waitingPieces) {
        this.currentPiece = piece;
        await this.sendWithRetries(piece);
        this.currentPiece = null;
      }
    } catch (error) {
      this.failure = error as Error;
    }
    this.sending = null;
  }

  private async sendWithRetries(piece: GrowingLog): Promise<void> {
    this.stopTimer?.refresh();
    // An attempt that was already running at Ctrl-C is not the last: the server still gets one more.
    let wasStopping = false;
    const attempt = (): Promise<void> => {
      wasStopping = this.stopTimer !== null;
      return this.send(piece);
    };
    const beforeRetry = (error: RetryableError): void => {
      if (wasStopping && (error.retryAfterMs ?? Infinity) > STOP_TIMEOUT_MS) throw error;
      warnOnce(`${error.message} Trying again.`);
    };
    await retryUpload(attempt, { maxBackoffMs: MAX_BACKOFF_MS, beforeRetry, signal: this.stopTimeout.signal });
  }

  private async send(piece: GrowingLog): Promise<void> {
    this.waitingPieces.delete(piece);
    const unsent = this.findUnsent(piece);
    if (unsent.requests.length + unsent.gaps.length === 0) return;
    const { signal } = this.stopTimeout;
    try {
      await this.dashboard.uploadLines(piece.name, writeLogLines(unsent), signal);
    } catch (error) {
      if (!signal.aborted) throw error;
      throw new Error(`Stopped without an answer from the server, after waiting ${STOP_TIMEOUT_MS / 1000} seconds.`);
    }
    piece.forgetGaps(unsent.gaps.length);
    const sent = this.getSentRequests(piece);
    for (const { key, response } of unsent.requests) sent.set(key, response);
  }
}
