import { explainFault, LostCalls } from "./lost-calls";
import { utf8Encoder } from "./utf8";

export type NodeFs = typeof import("node:fs");

const LINE_FEED = 0x0a;
/** How long a write waits for the reader of a full pipe. */
const PIPE_PATIENCE_MS = 1000;

/** All files share its room, as no write outlasts its call. */
const utf8Of = utf8Encoder();

/**
 * Appends each line before `add` returns. There is no queue to overflow, and a line is in the file however the process ends
 * afterwards. The file is opened for each line, so that it can be moved away.
 */
export class LogFile {
  private readonly losses = new LostCalls();
  private endedWell = false;
  private isPipeStuck = false;

  constructor(
    private readonly path: string,
    private readonly fs: NodeFs,
    private readonly onDrop: (calls: number, reason: string) => void,
  ) {}

  /** Whether it lacks calls, and could not yet be made to say so. */
  get owesMarks(): boolean {
    return !this.losses.isEmpty;
  }

  /** Throws if the file cannot be written. */
  create(): void {
    this.append([]);
  }

  /** The pieces make one line. */
  add(...pieces: string[]): void {
    this.writeMarks();
    try {
      this.append(pieces);
    } catch (error) {
      this.markLoss(pieces.join(""));
      this.onDrop(1, explainFault(this.path, error as Error));
    }
  }

  /** Has the log say that it lacks a call. `remains` is whatever text of the call there is. */
  markLoss(remains: string): void {
    this.losses.add(remains);
    this.writeMarks();
  }

  /** Marks that cannot be written wait for the next try. */
  writeMarks(): void {
    if (!this.owesMarks) return;
    const marks = this.losses.takeMarks();
    try {
      this.append(marks);
    } catch {
      for (const mark of marks) this.losses.add(mark);
    }
  }

  /** A line that a crash or a full disk cut off is ended first. */
  private append(texts: string[]): void {
    const { O_RDWR, O_APPEND, O_CREAT, O_NONBLOCK = 0 } = this.fs.constants;
    const file = this.fs.openSync(this.path, O_RDWR | O_APPEND | O_CREAT | O_NONBLOCK, 0o600);
    try {
      const bytes = utf8Of(!this.endedWell && this.endsInMidLine(file) ? ["\n", ...texts] : texts);
      this.endedWell = false;
      // In one write where the system takes it, so that the lines of two processes do not mix.
      for (let written = 0; written < bytes.length; ) written += this.writeSome(file, bytes.subarray(written));
      this.endedWell = true;
    } finally {
      this.fs.closeSync(file);
    }
  }

  private endsInMidLine(file: number): boolean {
    if (this.isPipeStuck) return true;
    const { size } = this.fs.fstatSync(file);
    const last = new Uint8Array(1);
    return size > 0 && this.fs.readSync(file, last, 0, 1, size - 1) === 1 && last[0] !== LINE_FEED;
  }

  /** The path can be a pipe, such as `/dev/stdout`. A pipe that nobody reads delays one call, and then only costs lines. */
  private writeSome(file: number, bytes: Uint8Array): number {
    for (let waitedMs = 0; ; waitedMs++) {
      try {
        const written = this.fs.writeSync(file, bytes);
        this.isPipeStuck = false;
        return written;
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code !== "EAGAIN") throw error;
        this.isPipeStuck ||= waitedMs >= PIPE_PATIENCE_MS;
        if (this.isPipeStuck) throw error;
        Atomics.wait(new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT)), 0, 0, 1);
      }
    }
  }
}
