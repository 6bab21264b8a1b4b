import { setTimeout as sleep } from "node:timers/promises";
import type { Hash } from "@/lib/base/hash";
import { remembered } from "@/lib/base/maps";
import { FIRST_RETRY_MS, LONGEST_WAIT_MS, PassingFault } from "@/lib/capture/upload-queue";
import { isFuller } from "@/lib/import/deduplicate/request-keys";
import type { GrowingLog } from "@/lib/import/growing-log";
import { logLines } from "@/lib/import/write-log";
import type { Log, LoggedRequest, LoggedResponse } from "@/lib/log/log";
import { warnOnce } from "../shared/terminal";
import type { Dashboard } from "./dashboard";

type Sent = Map<Hash, LoggedResponse | null>;

/** After Ctrl-C, how long one upload may take, with the waits that the server asks for. */
const GRACE_MS = 10_000;
const LAST_RETRY_MS = 4000;

function isNews({ key, response }: LoggedRequest, sent: Sent): boolean {
  const known = sent.get(key);
  if (known === undefined || isFuller(response, known)) return true;
  // Equal requests in two files of one log can be two calls, which the server tells apart by their replies.
  return response?.partial === false && response.body !== null && response.body !== known?.body;
}

/** Sends each request once, and again when its reply arrives. It works in the background, so that reading never waits for a server. */
export class Outbox {
  /** Why sending has ended for good. */
  failure: Error | null = null;
  private readonly waiting = new Set<GrowingLog>();
  private underWay: GrowingLog | null = null;
  /** By the name of a log, which its rotated files share. */
  private readonly sent = new Map<string, Sent>();
  private working: Promise<void> | null = null;
  private deadline: NodeJS.Timeout | null = null;
  private readonly givenUp = new AbortController();

  constructor(private readonly dashboard: Dashboard) {}

  add(log: GrowingLog): void {
    this.waiting.add(log);
    if (!this.failure) this.working ??= this.sendAll();
  }

  /** Resolves when all is sent, or sending has failed. */
  async settled(): Promise<void> {
    await this.working;
  }

  /** From now on a server gets little time, and one that is away no more tries. */
  hurry(): void {
    this.deadline ??= setTimeout(() => this.working && this.givenUp.abort(), GRACE_MS).unref();
  }

  unsent(): { name: string; requests: number }[] {
    const logs = new Set(this.underWay ? [this.underWay, ...this.waiting] : this.waiting);
    return [...logs]
      .map((log) => ({ name: log.name, requests: this.newsOf(log).requests.length }))
      .filter(({ requests }) => requests > 0);
  }

  private newsOf(log: GrowingLog): Log & { sent: Sent } {
    const sent = remembered(this.sent, log.name, (): Sent => new Map());
    const { content, requests, gaps } = log.soFar();
    const news = requests.filter((request) => isNews(request, sent));
    return { content, requests: news, gaps: gaps.map((gap) => ({ ...gap, ongoing: true })), sent };
  }

  private async sendAll(): Promise<void> {
    try {
      for (const log of this.waiting) {
        this.underWay = log;
        await this.send(log);
        this.underWay = null;
      }
    } catch (error) {
      this.failure = error as Error;
    }
    this.working = null;
  }

  private async send(log: GrowingLog): Promise<void> {
    const { signal } = this.givenUp;
    this.deadline?.refresh();
    for (let retryMs = FIRST_RETRY_MS; ; retryMs = Math.min(2 * retryMs, LAST_RETRY_MS)) {
      this.waiting.delete(log);
      const { sent, ...news } = this.newsOf(log);
      const isLastTry = this.deadline !== null;
      try {
        if (news.requests.length + news.gaps.length > 0) await this.dashboard.uploadLines(log.name, logLines(news), signal);
        log.forgetGaps(news.gaps.length);
        for (const { key, response } of news.requests) sent.set(key, response);
        return;
      } catch (error) {
        if (signal.aborted) throw new Error(`The server did not answer within ${GRACE_MS / 1000} seconds of the stop.`);
        if (!(error instanceof PassingFault) || (isLastTry && (error.afterMs ?? Infinity) > GRACE_MS)) throw error;
        warnOnce(`${error.message} Trying again.`);
        await sleep(Math.min(LONGEST_WAIT_MS, Math.max(retryMs, error.afterMs ?? 0)), null, { signal }).catch(() => {
          throw error;
        });
      }
    }
  }
}
