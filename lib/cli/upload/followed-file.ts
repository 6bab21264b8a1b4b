import { type FileHandle, open } from "node:fs/promises";
import { GrowingFile } from "@/lib/import/growing-file";
import { limitsFromEnv } from "@/lib/log/limits";
import { problemLine } from "../shared/read-paths";
import { warn, warnOnce } from "../shared/terminal";
import { idOf, type Listed, versionOf } from "./followed-path";

const EDGE_BYTES = 1024;
const CHUNK_BYTES = 1024 * 1024;
/** Most files of a folder are finished. What was read of one is let go after so long. */
const RESTING_MS = 10 * 60_000;
/** The same for a file that was rotated or removed. */
const ROTATED_MS = 5000;
/** If a file up to this size grows after its rest, it is read again from its start. A larger one is read on. */
const REREAD_BYTES = 4 * 1024 * 1024;

/** How far a file was read, with the first and last bytes of that. Where those differ, it was emptied or written anew. */
export interface Bookmark {
  offset: number;
  head: Buffer;
  tail: Buffer;
}

/** What had been read of a file when it was emptied or written anew. */
export interface Overwritten {
  bookmark: Bookmark;
  /** Ends its log, for which no copy stands in. */
  giveUp(): void;
}

const START: Bookmark = { offset: 0, head: Buffer.alloc(0), tail: Buffer.alloc(0) };

/** Up to `length` bytes after the bookmark, or null if it does not fit. Its tail is in the same read, so no rewrite comes between. */
async function bytesAfter(file: FileHandle, { offset, head, tail }: Bookmark, length: number): Promise<Buffer | null> {
  const read = async (position: number, count: number): Promise<Buffer> => {
    const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(count), 0, count, position);
    return buffer.subarray(0, bytesRead);
  };
  if (!head.equals(await read(0, head.length))) return null;
  const bytes = await read(offset - tail.length, tail.length + length);
  return tail.equals(bytes.subarray(0, tail.length)) ? bytes.subarray(tail.length) : null;
}

/** One file, under whatever name. It is held open, so that it can be read to its end after a rename or a deletion. */
export class FollowedFile {
  private handle: FileHandle | null = null;
  private log: GrowingFile | null = null;
  private bookmark = START;
  /** Of the file when it was last read to its end. */
  private version = "";
  private shown = new Set<string>();
  /** When it was first missing from a listing. */
  private goneAt: number | null = null;
  private logPath: string;
  /** The generation that its log had reached when all that was read had last been sent. */
  private sentGeneration = 0;
  /** The file has unread lines, which wait until the server has taken the earlier ones. */
  isWaiting = false;

  constructor(
    private listed: Listed,
    private readonly onChange: (log: GrowingFile) => void,
  ) {
    this.logPath = listed.logPath;
  }

  get path(): string {
    return this.listed.path;
  }

  get changedAt(): number {
    return Math.max(Number(this.listed.stats.mtimeMs), this.goneAt ?? 0);
  }

  get isBehind(): boolean {
    return this.version !== versionOf(this.listed.stats);
  }

  /** It was finished long before it was found, so its turn can wait. */
  get isOld(): boolean {
    return this.version === "" && !this.listed.named && Date.now() - Number(this.listed.stats.mtimeMs) > RESTING_MS;
  }

  /** No more can be expected of it. */
  get isOver(): boolean {
    return this.goneAt !== null && (!this.handle || (!this.isBehind && Date.now() - this.changedAt > RESTING_MS));
  }

  /** Takes in a new listing, which may lack it. */
  async update(listed: Listed | undefined): Promise<void> {
    this.goneAt = listed ? null : (this.goneAt ?? Date.now());
    // The number of a file that is not held open can pass to a new file.
    if (listed && !this.handle && listed.path !== this.path && listed.path === listed.logPath) this.logPath = listed.logPath;
    if (listed) this.listed = listed;
    else if (this.handle) this.listed = { ...this.listed, stats: await this.handle.stat({ bigint: true }) };
  }

  /** Does nothing where the path has passed to another file, as the next listing shows. */
  async open(): Promise<void> {
    if (this.handle || this.goneAt !== null) return;
    const { path } = this;
    const handle = await open(path).catch(({ code }: NodeJS.ErrnoException) => {
      if (code !== "ENOENT") warnOnce(`Cannot read ${path} (${code}). Trying again.`);
    });
    if (handle && idOf({ path, stats: await handle.stat({ bigint: true }) }) === idOf(this.listed)) this.handle = handle;
    else await handle?.close();
  }

  async close(): Promise<void> {
    await this.handle?.close();
    this.handle = null;
  }

  async isCopyOf({ bookmark }: Overwritten): Promise<boolean> {
    return this.handle !== null && (await bytesAfter(this.handle, bookmark, 0)) !== null;
  }

  /** `hasTurn` waits a while for all that was read to be sent, and says whether it was. */
  async readOn(hasTurn: () => Promise<boolean>): Promise<Overwritten | null> {
    this.isWaiting = false;
    // A rewrite within one tick of the file system's clock can leave size and time as they were.
    if (!this.isBehind && !this.listed.named) return null;
    await this.open();
    const { handle } = this;
    if (!handle) return null;
    let overwritten: Overwritten | null = null;
    if (!(await bytesAfter(handle, this.bookmark, 0))) overwritten = this.startOver();
    else if (!this.log && this.isBehind) this.bookmark = START;

    const { stats, named } = this.listed;
    const from = this.bookmark.offset;
    // Only as far as it was listed, so that a fast writer does not keep the other files waiting.
    while (this.bookmark.offset < stats.size) {
      this.isWaiting = !(await this.mayReadOn(hasTurn));
      if (this.isWaiting) return overwritten;
      const chunk = await bytesAfter(handle, this.bookmark, Math.min(CHUNK_BYTES, Number(stats.size) - this.bookmark.offset));
      if (!chunk?.length) break;
      this.take(chunk);
    }
    if (named && this.log?.isEmpty && this.bookmark.offset > from)
      warnOnce(`${this.path} holds no request yet. --follow reads plain JSON, not archives or YAML.`);
    this.version = versionOf(stats);
    return overwritten;
  }

  /** Lets go of what was read, once the file has been quiet for long enough. */
  rest(): void {
    const { path, logPath, named } = this.listed;
    const isCurrent = this.goneAt === null && path === logPath;
    if (this.isWaiting || (isCurrent && named) || Date.now() - this.changedAt <= (isCurrent ? RESTING_MS : ROTATED_MS)) return;
    if (this.bookmark.offset > REREAD_BYTES && this.log?.rest()) this.handOn(this.log, this.shown);
    else this.end();
  }

  /** Takes the file as finished, which says what in it is cut off or has no other half. */
  end(): void {
    const { log } = this;
    this.log = null;
    if (log) this.handOn(log.end(), this.shown);
  }

  /** Reading stays within two generations of sending, which bounds memory. The rest of the file waits on the disk. */
  private async mayReadOn(hasTurn: () => Promise<boolean>): Promise<boolean> {
    const generation = this.log?.generation ?? 0;
    if (generation >= this.sentGeneration + 2 && (await hasTurn())) this.sentGeneration = generation;
    return generation < this.sentGeneration + 2;
  }

  private take(chunk: Buffer): void {
    const { offset, head, tail } = this.bookmark;
    if (!this.log) this.sentGeneration = 0;
    this.log ??= new GrowingFile(this.logPath, limitsFromEnv());
    this.log.write(chunk, offset + chunk.length < this.listed.stats.size);
    this.handOn(this.log, this.shown);
    this.bookmark = {
      offset: offset + chunk.length,
      head: head.length < EDGE_BYTES ? Buffer.concat([head, chunk.subarray(0, EDGE_BYTES - head.length)]) : head,
      tail: Buffer.concat([tail, chunk.subarray(-EDGE_BYTES)]).subarray(-EDGE_BYTES),
    };
  }

  private startOver(): Overwritten {
    const { log, bookmark, shown, path } = this;
    [this.log, this.bookmark, this.shown] = [null, START, new Set()];
    const giveUp = (): void => {
      warnOnce(`${path} was emptied or written anew, and no copy of it was found. Lines added just before that are not sent.`);
      if (log) this.handOn(log.end(), shown);
    };
    return { bookmark, giveUp };
  }

  private handOn(log: GrowingFile, shown: Set<string>): void {
    for (const problem of log.takeProblems()) {
      const mark = `${problem.line} ${problem.message}`;
      if (!shown.has(mark)) warn(problemLine({ ...problem, file: this.path }));
      shown.add(mark);
    }
    this.onChange(log);
  }
}
