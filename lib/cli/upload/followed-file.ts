import { type FileHandle, open } from "node:fs/promises";
import { GrowingFile } from "@/lib/import/growing-file";
import { readLimitsFromEnv } from "@/lib/log/limits";
import { formatProblemLine } from "../shared/read-paths";
import { warn, warnOnce } from "../shared/terminal";
import { getFileId, getFileVersion, type ListedFile } from "./followed-path";

/**
 * Reads one file for `upload --follow` while another program writes it.
 *
 * Problem: at any moment the file may be renamed, deleted, or emptied and filled again, and an offset alone cannot tell an append from
 * a rewrite. So the file is known by its inode and held open, and its `Bookmark` keeps the first and last kilobyte that were read.
 *
 * Example: we have read 5,000 bytes. Between two polls, logrotate copies the file and empties it, and the agent writes 6,000 new bytes.
 * The file seems to have grown, but the bookmark no longer matches, so reading starts again at 0. The copy does match the bookmark,
 * which shows that nothing was lost.
 *
 * Invariant: the parser gets consecutive bytes of one version of the file. Bytes may be read twice, by a new parser, since the outbox
 * and the server deduplicate requests.
 */

const BOOKMARK_BYTES = 1024;
const CHUNK_BYTES = 1024 * 1024;
/** Most files in a folder are finished. After this long without a change, a file's parser is released to save memory. */
const QUIET_MS = 10 * 60_000;
/** The same for a file that was rotated or removed. */
const ROTATED_QUIET_MS = 5000;
/** If a file up to this size grows after its release, it is parsed again from its start. A larger file keeps an emptied parser. */
const MAX_REREAD_BYTES = 4 * 1024 * 1024;
/** How far reading may run ahead of sending, in the parser's generations of 5,000 requests. */
const MAX_UNSENT_GENERATIONS = 2;

/** How far a file was read, with the first and the last bytes of that part. If the file has other bytes there, it was overwritten. */
export interface Bookmark {
  offset: number;
  head: Buffer;
  tail: Buffer;
}

/** What had been read of a file before it was emptied or overwritten. */
export interface OverwrittenContent {
  bookmark: Bookmark;
  /** Call this if no copy of the old content is found. It warns, and reports the half-written record that the parser may hold. */
  reportLoss(): void;
}

const FILE_START: Bookmark = { offset: 0, head: Buffer.alloc(0), tail: Buffer.alloc(0) };

/** Returns up to `length` bytes after the bookmark, or null if the file does not match the bookmark. */
async function readAfter(file: FileHandle, { offset, head, tail }: Bookmark, length: number): Promise<Buffer | null> {
  const read = async (position: number, count: number): Promise<Buffer> => {
    const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(count), 0, count, position);
    return buffer.subarray(0, bytesRead);
  };
  if (!head.equals(await read(0, head.length))) return null;
  // The tail and the new bytes come from a single read, so that no rewrite can fall between them.
  const bytes = await read(offset - tail.length, tail.length + length);
  return tail.equals(bytes.subarray(0, tail.length)) ? bytes.subarray(tail.length) : null;
}

async function matchesBookmark(file: FileHandle, bookmark: Bookmark): Promise<boolean> {
  return (await readAfter(file, bookmark, 0)) !== null;
}

function advanceBookmark({ offset, head, tail }: Bookmark, chunk: Buffer): Bookmark {
  return {
    offset: offset + chunk.length,
    head: head.length < BOOKMARK_BYTES ? Buffer.concat([head, chunk.subarray(0, BOOKMARK_BYTES - head.length)]) : head,
    tail: Buffer.concat([tail, chunk.subarray(-BOOKMARK_BYTES)]).subarray(-BOOKMARK_BYTES),
  };
}

export class FollowedFile {
  /** Whether the last read stopped early, to wait until the server has taken the earlier requests. */
  isPaused = false;
  private handle: FileHandle | null = null;
  private parser: GrowingFile | null = null;
  private bookmark = FILE_START;
  /** The file's version when it was last read to its end, or "" if it never was. */
  private readVersion = "";
  /** Keeps a file that is parsed again from repeating its warnings. */
  private reportedProblems = new Set<string>();
  /** When the file was first missing from a listing. Null while it is listed. */
  private missingSince: number | null = null;
  /** The name that the file's requests are uploaded under. A rename does not change it. */
  private logPath: string;
  /** The parser's generation when the outbox was last found empty. */
  private sentGeneration = 0;

  constructor(
    private listed: ListedFile,
    /** Called whenever the parser may have new requests. */
    private readonly onParsed: (parser: GrowingFile) => void,
  ) {
    this.logPath = listed.logPath;
  }

  get path(): string {
    return this.listed.path;
  }

  get changedAt(): number {
    return Math.max(Number(this.listed.stats.mtimeMs), this.missingSince ?? 0);
  }

  get hasUnreadBytes(): boolean {
    return this.readVersion !== getFileVersion(this.listed.stats);
  }

  /** Whether the file was found in a folder long after its last change. Reading such a file is not urgent. */
  get isOldAndUnread(): boolean {
    const ageMs = Date.now() - Number(this.listed.stats.mtimeMs);
    return this.readVersion === "" && !this.listed.isNamedByUser && ageMs > QUIET_MS;
  }

  /** Whether the file is no longer listed, and either cannot be read any more or has been read and has gone quiet. */
  get isGoneForGood(): boolean {
    if (this.missingSince === null) return false;
    return !this.handle || (!this.hasUnreadBytes && Date.now() - this.changedAt > QUIET_MS);
  }

  /** Takes the file's entry in the latest listing, or undefined if the file was deleted or moved away. */
  async update(listed: ListedFile | undefined): Promise<void> {
    if (!listed) {
      this.missingSince ??= Date.now();
      if (this.handle) this.listed = { ...this.listed, stats: await this.handle.stat({ bigint: true }) };
      return;
    }
    this.missingSince = null;
    // If the file was not held open, its inode may have passed to a new log with another name.
    const mayBeNewLog = !this.handle && listed.path !== this.path && listed.path === listed.logPath;
    if (mayBeNewLog) this.logPath = listed.logPath;
    this.listed = listed;
  }

  /** Leaves the file closed if its path leads to another file by now. The next listing will show where it went. */
  async open(): Promise<void> {
    if (this.handle || this.missingSince !== null) return;
    const { path } = this;
    const handle = await open(path).catch(({ code }: NodeJS.ErrnoException) => {
      if (code !== "ENOENT") warnOnce(`Cannot read ${path} (${code}). Trying again.`);
    });
    if (!handle) return;
    const stats = await handle.stat({ bigint: true });
    if (getFileId({ path, stats }) === getFileId(this.listed)) this.handle = handle;
    else await handle.close();
  }

  async close(): Promise<void> {
    await this.handle?.close();
    this.handle = null;
  }

  async isCopyOf({ bookmark }: OverwrittenContent): Promise<boolean> {
    return this.handle !== null && matchesBookmark(this.handle, bookmark);
  }

  /**
   * Parses what was added since the last call. If the file was overwritten, starts again at 0 and returns what had been read before.
   * `waitForOutbox` waits a while for everything parsed so far to be sent, and returns whether it was.
   */
  async readNewBytes(waitForOutbox: () => Promise<boolean>): Promise<OverwrittenContent | null> {
    this.isPaused = false;
    // A file that the user named is always checked: a rewrite within one tick of the clock can leave its size and time unchanged.
    if (!this.hasUnreadBytes && !this.listed.isNamedByUser) return null;
    await this.open();
    const { handle } = this;
    if (!handle) return null;
    let overwritten: OverwrittenContent | null = null;
    if (!(await matchesBookmark(handle, this.bookmark))) overwritten = this.startOver();
    else if (!this.parser && this.hasUnreadBytes) this.bookmark = FILE_START;

    const { stats, isNamedByUser } = this.listed;
    const startOffset = this.bookmark.offset;
    // Reads only up to the listed size, so that a fast writer cannot starve the other files.
    while (this.bookmark.offset < stats.size) {
      this.isPaused = !(await this.waitForRoom(waitForOutbox));
      if (this.isPaused) return overwritten;
      const chunk = await readAfter(handle, this.bookmark, Math.min(CHUNK_BYTES, Number(stats.size) - this.bookmark.offset));
      if (!chunk?.length) break;
      this.parseChunk(chunk);
    }
    if (isNamedByUser && this.parser?.isEmpty && this.bookmark.offset > startOffset)
      warnOnce(`${this.path} holds no request yet. --follow reads plain JSON or OTLP protobuf, not archives or YAML.`);
    this.readVersion = getFileVersion(stats);
    return overwritten;
  }

  /** Frees the parser's memory once the file has been quiet for long enough. A live file that the user named keeps its parser. */
  releaseIfQuiet(): void {
    const { path, logPath, isNamedByUser } = this.listed;
    const isLive = this.missingSince === null && path === logPath;
    if (this.isPaused || (isLive && isNamedByUser)) return;
    if (Date.now() - this.changedAt <= (isLive ? QUIET_MS : ROTATED_QUIET_MS)) return;
    if (this.bookmark.offset > MAX_REREAD_BYTES && this.parser?.rest()) this.publish(this.parser, this.reportedProblems);
    else this.finish();
  }

  /** Treats the file as complete, which reports any record that is cut off or lacks its request or reply. */
  finish(): void {
    const { parser } = this;
    this.parser = null;
    if (parser) this.publish(parser.end(), this.reportedProblems);
  }

  /** Backpressure, which leaves the rest of a long file on the disk. Returns whether another chunk may be read. */
  private async waitForRoom(waitForOutbox: () => Promise<boolean>): Promise<boolean> {
    const generation = this.parser?.generation ?? 0;
    if (generation < this.sentGeneration + MAX_UNSENT_GENERATIONS) return true;
    const isAllSent = await waitForOutbox();
    if (isAllSent) this.sentGeneration = generation;
    return isAllSent;
  }

  private parseChunk(chunk: Buffer): void {
    if (!this.parser) {
      this.parser = new GrowingFile(this.logPath, readLimitsFromEnv());
      this.sentGeneration = 0;
    }
    const hasMore = this.bookmark.offset + chunk.length < this.listed.stats.size;
    this.parser.write(chunk, hasMore);
    this.publish(this.parser, this.reportedProblems);
    this.bookmark = advanceBookmark(this.bookmark, chunk);
  }

  private startOver(): OverwrittenContent {
    const { parser, bookmark, reportedProblems, path } = this;
    this.parser = null;
    this.bookmark = FILE_START;
    this.reportedProblems = new Set();
    const reportLoss = (): void => {
      warnOnce(
        `${path} was emptied or overwritten, and no copy of it was found. Any lines added just before that were not sent.`,
      );
      if (parser) this.publish(parser.end(), reportedProblems);
    };
    return { bookmark, reportLoss };
  }

  /** Prints the parser's new problems, and passes its new requests on. */
  private publish(parser: GrowingFile, reportedProblems: Set<string>): void {
    for (const problem of parser.takeProblems()) {
      const key = `${problem.line} ${problem.message}`;
      if (!reportedProblems.has(key)) warn(formatProblemLine({ ...problem, file: this.path }));
      reportedProblems.add(key);
    }
    this.onParsed(parser);
  }
}
