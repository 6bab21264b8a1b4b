import { open, stat } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { PassingFault } from "@/lib/capture/backlog";
import { GrowingLog } from "@/lib/import/growing-log";
import { isFuller } from "@/lib/import/identity";
import { logLines } from "@/lib/import/write-log";
import type { Hash } from "@/lib/model/content-store";
import { limitsFromEnv } from "@/lib/model/limits";
import type { LoggedResponse } from "@/lib/model/log";
import { problemLine } from "../read-paths";
import { stopSignal } from "../stop-signal";
import { warn, warnOnce } from "../terminal";
import type { Dashboard } from "./dashboard";

const POLL_MS = 500;
const TAIL_BYTES = 1024;

/** Reads each byte of a file once, and sends each request once, and again when its reply arrives. */
class FollowedFile {
  private log: GrowingLog;
  private offset = 0;
  /** The bytes before `offset`. Where they differ, the file was rotated, emptied or written anew. */
  private tail = Buffer.alloc(0);
  private problemsShown = 0;
  private behind = false;
  private readonly sent = new Map<Hash, LoggedResponse | null>();

  constructor(private readonly path: string) {
    this.log = new GrowingLog(path, limitsFromEnv());
  }

  async catchUp(dashboard: Dashboard): Promise<void> {
    await this.readOn();
    if (!this.behind) return;
    const { content, requests, problems } = this.log.soFar();
    for (const problem of problems.slice(this.problemsShown)) warn(problemLine(problem));
    this.problemsShown = problems.length;
    if (requests.length === 0) warnOnce(`${this.path} holds no request yet. --follow reads plain JSON, not archives or YAML.`);
    const news = requests.filter(({ key, response }) => !this.sent.has(key) || isFuller(response, this.sent.get(key) ?? null));
    if (news.length > 0) await dashboard.uploadLines(this.path, logLines({ content, requests: news }));
    for (const { key, response } of news) this.sent.set(key, response);
    this.behind = false;
  }

  private async readOn(): Promise<void> {
    const file = await open(this.path).catch((error: NodeJS.ErrnoException) => {
      if (error.code !== "ENOENT") throw error;
      warnOnce(`Waiting for ${this.path} to appear.`);
    });
    if (!file) return;
    try {
      const { length } = this.tail;
      const { buffer } = await file.read(Buffer.alloc(length), 0, length, this.offset - length);
      if (!buffer.equals(this.tail)) this.startOver();
      for await (const chunk of file.createReadStream({ start: this.offset, highWaterMark: 1024 * 1024, autoClose: false })) {
        this.log.write(chunk);
        this.offset += chunk.length;
        this.tail = Buffer.concat([this.tail, chunk.subarray(-TAIL_BYTES)]).subarray(-TAIL_BYTES);
        this.behind = true;
      }
    } finally {
      await file.close();
    }
  }

  private startOver(): void {
    this.log = new GrowingLog(this.path, limitsFromEnv());
    this.tail = Buffer.alloc(0);
    this.offset = 0;
    this.problemsShown = 0;
  }
}

/** Runs until Ctrl-C, and then sends what is left. While the server is away it waits. */
export async function follow(paths: string[], dashboard: Dashboard): Promise<void> {
  for (const path of paths) {
    if (path === "-" || (await stat(path).catch(() => null))?.isDirectory()) {
      throw new Error(`--follow takes files, not ${path === "-" ? "standard input" : "a folder"}. Upload that without it.`);
    }
  }
  const files = paths.map((path) => new FollowedFile(path));
  const signal = stopSignal();
  const catchUp = async (): Promise<void> => {
    for (const file of files) await file.catchUp(dashboard);
  };
  while (!signal.aborted) {
    await catchUp().catch((error: unknown) => {
      if (!(error instanceof PassingFault)) throw error;
      warnOnce(`${error.message} Trying again.`);
    });
    await sleep(POLL_MS);
  }
  await catchUp();
}
