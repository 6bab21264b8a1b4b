import { appendFileSync, createReadStream, mkdtempSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { type CapturedCall, readCapturedCall } from "@/lib/import/captured-call";
import type { LogInput } from "@/lib/import/files/log-input";
import { readLogs } from "@/lib/import/read-logs";
import { writeLogLines } from "@/lib/import/write-log";
import { formatGapLine, type GapReason } from "@/lib/log/gaps";
import { readLimitsFromEnv } from "@/lib/log/limits";
import { type ImportedLog, SYNTHETIC_FORMAT } from "@/lib/log/log";
import { toSafeLine } from "../shared/terminal";

const OWNER_ONLY = { mode: 0o600 };
/** The gap lines that `RunLog` writes. */
const TEST_RUN_GAP_REASONS: GapReason[] = ["call_turned_away", "record_skipped"];

function isTestRunLine(line: string): boolean {
  try {
    const { format, gap } = JSON.parse(line).prefixscope;
    return format === SYNTHETIC_FORMAT || TEST_RUN_GAP_REASONS.includes(gap.reason);
  } catch {
    return line.trim() === "";
  }
}

async function isTestRunLog(path: string): Promise<boolean> {
  const input = createReadStream(path);
  try {
    for await (const line of createInterface({ input })) if (!isTestRunLine(line)) return false;
    return true;
  } finally {
    input.destroy();
  }
}

/** Creates or empties the file of `--out`. To protect real logs, refuses a file with any line that a test run did not write. */
export async function resetOutFile(path: string): Promise<void> {
  try {
    const hasContent = Boolean(statSync(path, { throwIfNoEntry: false })?.size);
    if (hasContent && !(await isTestRunLog(path)))
      throw new Error("it holds something other than the log of a test run. Choose another file");
    writeFileSync(path, "", OWNER_ONLY);
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    throw new Error(`--out cannot write ${toSafeLine(path)}: ${code ?? message}.`);
  }
}

/** The log of one test run, in the file of `--out` or else in a temporary folder. */
export class RunLog {
  private readonly limits = readLimitsFromEnv();
  private readonly temporaryFolder: string | null;
  private readonly path: string;
  private readonly name: string;
  /** The first failure to log a call. `read` throws it, because the missing call may be the one that would fail the run. */
  private failure: Error | null = null;
  private unloggedCalls = 0;
  private unservedCalls = 0;

  constructor(
    out: string | undefined,
    private readonly tags: string[],
  ) {
    this.temporaryFolder = out === undefined ? mkdtempSync(join(tmpdir(), "prefixscope-test-")) : null;
    this.name = out ?? "synthetic.jsonl";
    this.path = this.temporaryFolder === null ? this.name : join(this.temporaryFolder, this.name);
    appendFileSync(this.path, "", OWNER_ONLY);
  }

  add(call: CapturedCall): void {
    try {
      const log = readCapturedCall({ ...call, format: SYNTHETIC_FORMAT, tags: this.tags }, this.limits);
      appendFileSync(this.path, [...writeLogLines(log)].join(""), OWNER_ONLY);
    } catch (error) {
      this.unloggedCalls++;
      this.failure ??= new Error(`a call could not be logged. ${(error as Error).message}`);
    }
  }

  countUnservedCall(): void {
    this.unservedCalls++;
  }

  /** Opens the file for reading from its start. */
  openInput(): LogInput {
    return { name: this.name, bytes: createReadStream(this.path) };
  }

  /** Ends the log with gap lines for the calls that it lacks, and reads it back as `check` would. Call it once. */
  async read(): Promise<ImportedLog> {
    this.writeGap("call_turned_away", this.unservedCalls);
    this.writeGap("record_skipped", this.unloggedCalls);
    if (this.failure) throw this.failure;
    const inputs = statSync(this.path).size > 0 ? [this.openInput()] : [];
    return readLogs(inputs, { limits: this.limits });
  }

  removeTemporaryFolder(): void {
    if (this.temporaryFolder !== null) rmSync(this.temporaryFolder, { recursive: true });
  }

  private writeGap(reason: GapReason, count: number): void {
    if (count > 0) appendFileSync(this.path, formatGapLine({ reason, count, clues: [] }), OWNER_ONLY);
  }
}
