import { randomUUID } from "node:crypto";
import { appendFileSync, createReadStream, openSync, type Stats, statSync, unlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { readLogs } from "@/lib/import/read-logs";
import type { ImportedLog } from "@/lib/log/log";

const LINE_FEED = 0x0a;

async function countLines(path: string, bytes: number): Promise<number> {
  if (bytes === 0) return 0;
  let lines = 0;
  for await (const chunk of createReadStream(path, { end: bytes - 1 }) as AsyncIterable<Buffer>) {
    for (let at = chunk.indexOf(LINE_FEED); at >= 0; at = chunk.indexOf(LINE_FEED, at + 1)) lines++;
  }
  return lines;
}

/**
 * A private copy of the lines that one run adds to the log file. The report is made from this copy, because the file may hold
 * earlier runs, be shared with another process, be rotated, or be a pipe.
 */
export class RunCopy {
  private readonly descriptor: number;
  private fileAtStart: Stats | undefined;
  private bytes = 0;
  private failure: Error | null = null;

  constructor(private readonly out: string) {
    const path = join(tmpdir(), `prefixscope-record-${randomUUID()}`);
    this.descriptor = openSync(path, "wx+", 0o600);
    // Without a name, the copy disappears however this process ends.
    unlinkSync(path);
  }

  /** Call it once the log file exists, and before the first line is added. */
  markStart(): void {
    this.fileAtStart = statSync(this.out);
  }

  add(line: string): void {
    try {
      appendFileSync(this.descriptor, line);
      this.bytes += Buffer.byteLength(line);
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      this.failure ??= new Error(`cannot keep this run's calls in ${tmpdir()} (${code}). Run check on ${this.out} instead.`);
    }
  }

  /** Reads the run's calls as `check` would. Where the log file ends in exactly these lines, they get their numbers there. */
  async read(): Promise<ImportedLog> {
    if (this.failure) throw this.failure;
    if (this.bytes === 0) return readLogs([]);
    const earlierLines = await this.countEarlierLines();
    const { descriptor } = this;
    async function* readBytes(): AsyncGenerator<Uint8Array> {
      if (earlierLines) yield Buffer.alloc(earlierLines, LINE_FEED);
      yield* createReadStream("", { fd: descriptor, start: 0 });
    }
    return readLogs([{ name: earlierLines === null ? "this run" : this.out, bytes: readBytes() }]);
  }

  /** Returns null if the log file has changed in any other way than by this run's lines. */
  private async countEarlierLines(): Promise<number | null> {
    const before = this.fileAtStart;
    const now = statSync(this.out, { throwIfNoEntry: false });
    if (!before || !now?.isFile() || now.ino !== before.ino || now.size !== before.size + this.bytes) return null;
    return countLines(this.out, before.size);
  }
}
