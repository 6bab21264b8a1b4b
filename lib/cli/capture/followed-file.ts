import { open, stat } from "node:fs/promises";
import { GrowingLog } from "@/lib/import/growing-log";
import { isFuller } from "@/lib/import/identity";
import { logLines } from "@/lib/import/write-log";
import type { Hash } from "@/lib/model/content-store";
import { limitsFromEnv } from "@/lib/model/limits";
import type { LoggedResponse } from "@/lib/model/log";
import { problemLine } from "../read-paths";
import { warn, warnOnce } from "../terminal";
import type { Dashboard } from "./dashboard";

const TAIL_BYTES = 1024;
/** Most files of a folder are finished. What was read of one is let go after so long, and read again if it grows after all. */
const RESTING_MS = 10 * 60_000;

/** Sends each request of a file once, and again when its reply arrives. */
export class FollowedFile {
  private log: GrowingLog | null = null;
  private offset = 0;
  /** The bytes before `offset`. Where they differ, the file was rotated, emptied or written anew. */
  private tail = Buffer.alloc(0);
  /** Of the file when it was last read to its end. */
  private version = "";
  private problemsShown = 0;
  private behind = false;
  private readonly sent = new Map<Hash, LoggedResponse | null>();

  constructor(
    private readonly path: string,
    /** The user named it, as against its folder. */
    private readonly named: boolean,
  ) {}

  async catchUp(dashboard: Dashboard): Promise<void> {
    const found = await stat(this.path).catch(() => null);
    const version = [found?.ino, found?.size, found?.mtimeMs].join();
    if (this.named || version !== this.version) await this.readOn();
    this.version = version;
    if (this.behind && this.log) await this.send(this.log, dashboard);
    if (!this.named && Date.now() - (found?.mtimeMs ?? 0) > RESTING_MS) this.log = null;
  }

  private async send(log: GrowingLog, dashboard: Dashboard): Promise<void> {
    const { content, requests, problems } = log.soFar();
    for (const problem of problems.slice(this.problemsShown)) warn(problemLine(problem));
    this.problemsShown = problems.length;
    if (requests.length === 0 && this.named)
      warnOnce(`${this.path} holds no request yet. --follow reads plain JSON, not archives or YAML.`);
    const news = requests.filter(({ key, response }) => !this.sent.has(key) || isFuller(response, this.sent.get(key) ?? null));
    if (news.length > 0) await dashboard.uploadLines(this.path, logLines({ content, requests: news }));
    for (const { key, response } of news) this.sent.set(key, response);
    this.behind = false;
  }

  private async readOn(): Promise<void> {
    const file = await open(this.path).catch((error: NodeJS.ErrnoException) => {
      if (error.code !== "ENOENT") throw error;
      if (this.named) warnOnce(`Waiting for ${this.path} to appear.`);
    });
    if (!file) return;
    try {
      const { length } = this.tail;
      const { buffer } = await file.read(Buffer.alloc(length), 0, length, this.offset - length);
      const isSame = buffer.equals(this.tail);
      if (!isSame) this.problemsShown = 0;
      const log = this.log && isSame ? this.log : this.startOver();
      for await (const chunk of file.createReadStream({ start: this.offset, highWaterMark: 1024 * 1024, autoClose: false })) {
        log.write(chunk);
        this.offset += chunk.length;
        this.tail = Buffer.concat([this.tail, chunk.subarray(-TAIL_BYTES)]).subarray(-TAIL_BYTES);
        this.behind = true;
      }
    } finally {
      await file.close();
    }
  }

  private startOver(): GrowingLog {
    this.log = new GrowingLog(this.path, limitsFromEnv());
    this.tail = Buffer.alloc(0);
    this.offset = 0;
    return this.log;
  }
}
