import { LimitError, type Limits } from "@/lib/log/limits";

/** A line or record takes about as long to pass over as this many bytes, so a bomb of tiny ones is caught as early. */
const BYTES_PER_STEP = 200;

/** The reading has more records than its caller had time for. The files are not at fault. */
export class OutOfSteps extends Error {}

/** What one import has used of its limits. Each method throws `LimitError` as soon as one is passed, and a cancelled import stops here too. */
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

  /** Memory that stays in use until the import ends. */
  hold(bytes: number): void {
    this.heldBytes += bytes;
    if (this.heldBytes > this.limits.contentBytes) throw new LimitError("contentBytes", this.limits);
  }

  private checkExpansion(): void {
    const work = this.expandedBytes + this.steps * BYTES_PER_STEP;
    if (work > 2 * this.limits.recordBytes && work > this.limits.expansion * this.receivedBytes)
      throw new LimitError("expansion", this.limits);
  }
}
