import { appendFileSync, createReadStream, mkdtempSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { type CapturedCall, readCapturedCall } from "@/lib/import/captured-call";
import type { LogInput } from "@/lib/import/files/log-input";
import { readLogs } from "@/lib/import/read-logs";
import { logLines } from "@/lib/import/write-log";
import { type GapReason, gapLine } from "@/lib/log/gaps";
import { limitsFromEnv } from "@/lib/log/limits";
import { type ImportedLog, SYNTHETIC_FORMAT } from "@/lib/log/log";
import { safeLine } from "../shared/terminal";

const PRIVATE = { mode: 0o600 };
const RUN_GAPS: GapReason[] = ["call_turned_away", "record_skipped"];

function isLineOfRun(line: string): boolean {
  try {
    const { format, gap } = JSON.parse(line).prefixscope;
    return format === SYNTHETIC_FORMAT || RUN_GAPS.includes(gap.reason);
  } catch {
    return line.trim() === "";
  }
}

async function isLogOfRun(path: string): Promise<boolean> {
  const input = createReadStream(path);
  try {
    for await (const line of createInterface({ input })) if (!isLineOfRun(line)) return false;
    return true;
  } finally {
    input.destroy();
  }
}

/** Empties the file of `--out`. It refuses a file that has any line which no run wrote, as that line would be lost. */
export async function startAfresh(path: string): Promise<void> {
  try {
    if (statSync(path, { throwIfNoEntry: false })?.size && !(await isLogOfRun(path)))
      throw new Error("it holds something other than the log of a run. Choose another file");
    writeFileSync(path, "", PRIVATE);
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    throw new Error(`--out cannot write ${safeLine(path)}: ${code ?? message}.`);
  }
}

/** The log of one run, in the file of `--out` or in one that goes with the run. */
export class RunLog {
  private readonly limits = limitsFromEnv();
  private readonly scratch: string | null;
  private readonly path: string;
  private readonly name: string;
  /** A log with a call missing could pass what the run did not. */
  private failure: Error | null = null;
  private lost = 0;
  private turnedAway = 0;

  constructor(
    out: string | undefined,
    private readonly tags: string[],
  ) {
    this.scratch = out === undefined ? mkdtempSync(join(tmpdir(), "prefixscope-test-")) : null;
    this.name = out ?? "synthetic.jsonl";
    this.path = this.scratch === null ? this.name : join(this.scratch, this.name);
    appendFileSync(this.path, "", PRIVATE);
  }

  add(call: CapturedCall): void {
    try {
      const log = readCapturedCall({ ...call, format: SYNTHETIC_FORMAT, tags: this.tags }, this.limits);
      appendFileSync(this.path, [...logLines(log)].join(""), PRIVATE);
    } catch (error) {
      this.lost++;
      this.failure ??= new Error(`a call could not be logged. ${(error as Error).message}`);
    }
  }

  markTurnedAway(): void {
    this.turnedAway++;
  }

  get input(): LogInput {
    return { name: this.name, bytes: createReadStream(this.path) };
  }

  async read(): Promise<ImportedLog> {
    this.writeGap("call_turned_away", this.turnedAway);
    this.writeGap("record_skipped", this.lost);
    if (this.failure) throw this.failure;
    return readLogs(statSync(this.path).size > 0 ? [this.input] : [], { limits: this.limits });
  }

  private writeGap(reason: GapReason, count: number): void {
    if (count > 0) appendFileSync(this.path, gapLine({ reason, count, clues: [] }), PRIVATE);
  }

  close(): void {
    if (this.scratch !== null) rmSync(this.scratch, { recursive: true });
  }
}
