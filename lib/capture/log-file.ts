import { createLineEncoder } from "./log-line";
import { LostCalls } from "./lost-calls";

export type NodeFs = typeof import("node:fs");

const LINE_FEED = 0x0a;
/** How long a write waits for the reader of a full pipe. */
const FULL_PIPE_WAIT_MS = 1000;

/** All files can share one encoder and its buffer, because writes are synchronous. */
const encodeLines = createLineEncoder();

function sleepSync(ms: number): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT)), 0, 0, ms);
}

/**
 * The log file of the wrapper and of `record`. Each line is appended synchronously, so there is no queue to overflow, and the line is
 * in the file however the process ends. The file is opened anew for each line, so that it can be rotated.
 */
export class LogFile {
  private readonly lostCalls = new LostCalls();
  private wasLastWriteComplete = false;
  private isPipeStuck = false;

  constructor(
    private readonly path: string,
    private readonly fs: NodeFs,
    /** Called for each line that could not be written. `reason` is a whole sentence. */
    private readonly onDrop: (reason: string) => void,
  ) {}

  /** Whether calls were lost whose gap lines could not be written yet. */
  get hasUnwrittenGaps(): boolean {
    return !this.lostCalls.isEmpty;
  }

  /** Creates the file if it is missing. Throws if it cannot be written. */
  create(): void {
    this.append([]);
  }

  /** Appends one line, which may come in several pieces. */
  add(...pieces: string[]): void {
    this.writeGapLines();
    try {
      this.append(pieces);
    } catch (error) {
      this.addGap(pieces.join(""));
      this.onDrop(`Cannot write to ${this.path} (${(error as Error).message}).`);
    }
  }

  /** Notes in the file that a call is missing. `callText` is whatever text of the call is available. */
  addGap(callText: string): void {
    this.lostCalls.add(callText);
    this.writeGapLines();
  }

  /** Gap lines that cannot be written are kept for the next attempt. */
  writeGapLines(): void {
    if (!this.hasUnwrittenGaps) return;
    const lines = this.lostCalls.takeGapLines();
    try {
      this.append(lines);
    } catch {
      for (const line of lines) this.lostCalls.add(line);
    }
  }

  private append(texts: string[]): void {
    const { O_RDWR, O_APPEND, O_CREAT, O_NONBLOCK = 0 } = this.fs.constants;
    const descriptor = this.fs.openSync(this.path, O_RDWR | O_APPEND | O_CREAT | O_NONBLOCK, 0o600);
    try {
      // A line that a crash or a full disk cut off is ended first, or it would spoil the new line too.
      const needsLineFeed = !this.wasLastWriteComplete && this.isLastLineCutOff(descriptor);
      const bytes = encodeLines(needsLineFeed ? ["\n", ...texts] : texts);
      this.wasLastWriteComplete = false;
      // A single write, if the system takes it whole, keeps the lines of two processes from interleaving.
      let written = 0;
      while (written < bytes.length) written += this.writeBytes(descriptor, bytes.subarray(written));
      this.wasLastWriteComplete = true;
    } finally {
      this.fs.closeSync(descriptor);
    }
  }

  private isLastLineCutOff(descriptor: number): boolean {
    if (this.isPipeStuck) return true;
    const { size } = this.fs.fstatSync(descriptor);
    const lastByte = new Uint8Array(1);
    return size > 0 && this.fs.readSync(descriptor, lastByte, 0, 1, size - 1) === 1 && lastByte[0] !== LINE_FEED;
  }

  /**
   * Returns how many bytes were written. The path can be a pipe, such as `/dev/stdout`. A pipe that nobody reads delays one API call
   * by a second. After that, lines are dropped without a wait until the pipe has room again.
   */
  private writeBytes(descriptor: number, bytes: Uint8Array): number {
    for (let waitedMs = 0; ; waitedMs++) {
      try {
        const written = this.fs.writeSync(descriptor, bytes);
        this.isPipeStuck = false;
        return written;
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code !== "EAGAIN") throw error;
        this.isPipeStuck ||= waitedMs >= FULL_PIPE_WAIT_MS;
        if (this.isPipeStuck) throw error;
        sleepSync(1);
      }
    }
  }
}
