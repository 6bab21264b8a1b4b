import { LimitError, type Limits } from "@/lib/log/limits";

/**
 * A step is one line, record or span, and costs about as much time as this many bytes. Counting steps stops a decompression bomb
 * of tiny records as early as one of large records.
 */
const BYTES_PER_STEP = 200;

/** The import has more records than the caller's `maxSteps`. The files are fine, and can be read again without that limit. */
export class OutOfSteps extends Error {}

/** Counts what one import has used of its limits. Each method throws `LimitError` as soon as a limit is exceeded. */
export class Budget {
  /** Bytes as they arrived, before decompression. */
  receivedBytes = 0;
  private expandedBytes = 0;
  private steps = 0;
  private files = 0;
  private heldBytes = 0;

  constructor(
    readonly limits: Limits,
    private readonly signal?: AbortSignal,
    private readonly maxSteps: number = Infinity,
  ) {}

  receive(bytes: number): void {
    this.receivedBytes += bytes;
    if (this.receivedBytes > this.limits.importBytes) throw new LimitError("importBytes", this.limits);
  }

  /** Counts bytes after decompression. This runs for every chunk, so it is also where a cancelled import stops. */
  expand(bytes: number): void {
    this.signal?.throwIfAborted();
    this.expandedBytes += bytes;
    if (this.expandedBytes > this.limits.importBytes) throw new LimitError("importBytes", this.limits);
    this.checkExpansion();
  }

  step(count = 1): void {
    this.steps += count;
    if (this.steps > this.maxSteps) throw new OutOfSteps();
    this.checkExpansion();
  }

  openFile(): void {
    if (++this.files > this.limits.files) throw new LimitError("files", this.limits);
  }

  /** Counts memory that stays in use. A negative number releases memory. */
  hold(bytes: number): void {
    this.heldBytes += bytes;
    if (this.heldBytes > this.limits.contentBytes) throw new LimitError("contentBytes", this.limits);
  }

  /** Stops a decompression bomb. A small import is exempt, since a short log can compress very well. */
  private checkExpansion(): void {
    const work = this.expandedBytes + this.steps * BYTES_PER_STEP;
    if (work > 2 * this.limits.recordBytes && work > this.limits.expansion * this.receivedBytes)
      throw new LimitError("expansion", this.limits);
  }
}
