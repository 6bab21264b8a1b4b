/** What a wrapper tells its user. A listener that throws reaches no call. */
export class Warnings {
  /** Calls since the start. With two destinations, each counts for itself. */
  dropped = 0;
  private droppedAtLastWarning = 0;
  private readonly said = new Set<string>();

  constructor(private readonly listener: (message: string) => void) {}

  warn(message: string): void {
    try {
      this.listener(`prefixscope/capture: ${message}`);
    } catch {}
  }

  warnOnce(message: string): void {
    if (!this.said.has(message)) this.warn(message);
    this.said.add(message);
  }

  /** Warns at the first drop for each reason, and whenever the number has doubled. */
  countDrop(calls: number, reason: string): void {
    this.dropped += calls;
    const { dropped } = this;
    if (this.said.has(reason) && dropped < 2 * this.droppedAtLastWarning) return;
    this.said.add(reason);
    this.droppedAtLastWarning = dropped;
    this.warn(`${dropped} ${dropped === 1 ? "call was" : "calls were"} dropped from the log so far, because ${reason}`);
  }
}
