import { setTimeout as sleep } from "node:timers/promises";
import { sumOf } from "@/lib/model/maps";
import { warnOnce } from "../terminal";
import { UploadError } from "./dashboard";

const MAX_CHARACTERS = 128 * 1024 * 1024;
const RETRY_MS = 2000;

/** Delivers lines in order and in the background. A destination that is slow or fails costs lines at worst, never a call. */
export class Backlog {
  private readonly waiting: string[] = [];
  private delivering: Promise<void> | null = null;

  constructor(
    private readonly destination: string,
    private readonly deliver: (lines: string[]) => Promise<void>,
  ) {}

  add(line: string): void {
    if (sumOf(this.waiting, ({ length }) => length) > MAX_CHARACTERS) {
      warnOnce(`Too many calls wait for ${this.destination}, so later ones are left out.`);
      return;
    }
    this.waiting.push(line);
    this.delivering ??= this.deliverAll();
  }

  /** Waits until all is delivered, for `ms` at most. */
  async settle(ms: number): Promise<void> {
    await Promise.race([this.delivering, sleep(ms, undefined, { ref: false })]);
    if (this.waiting.length > 0) warnOnce(`The last calls did not reach ${this.destination}.`);
  }

  private async deliverAll(): Promise<void> {
    do {
      const lines = [...this.waiting];
      try {
        await this.deliver(lines);
      } catch (error) {
        warnOnce(`Calls go through, but do not reach ${this.destination}: ${(error as Error).message}`);
        if (error instanceof UploadError && error.passing) {
          await sleep(RETRY_MS);
          continue;
        }
      }
      this.waiting.splice(0, lines.length);
    } while (this.waiting.length > 0);
    this.delivering = null;
  }
}
