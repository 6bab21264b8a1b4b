import { getOrCreate, groupBy } from "@/lib/base/maps";
import type { Placement } from "@/lib/log/log";
import type { RequestReference } from "@/lib/report/report-types";
import { formatFileAndLine } from "../shared/terminal";

const ORDINAL_SUFFIXES = ["th", "st", "nd", "rd"];

/** 1 becomes "1st", 12 becomes "12th", and 22 becomes "22nd". */
function formatOrdinal(number: number): string {
  const isTeen = Math.floor(number / 10) % 10 === 1;
  return `${number}${(!isTeen && ORDINAL_SUFFIXES[number % 10]) || "th"}`;
}

/** Maps each call's index to its line, for the calls of one file that have a line to themselves. */
function mapUniqueLines(placements: Placement[]): Map<number, number> {
  const lines = new Map<number, number>();
  for (const [line, [only, ...others]] of groupBy(placements, (placement) => placement.line))
    if (line !== null && only && others.length === 0) lines.set(only.index, line);
  return lines;
}

/**
 * Tells people where to find a call. That is its line, as in `agent.jsonl:3`. If the call has no line of its own, as in a
 * minified file, it is counted instead: `agent.har (the file's 3rd call)`. A temporary log has no name: `the run's 3rd call`.
 */
export class CallLocator {
  private readonly linesByFile = new Map<string, Map<number, number>>();
  private placementsByFile: Map<string, Placement[]> | undefined;

  constructor(
    private readonly placements: Placement[],
    private readonly isTemporary = false,
  ) {}

  locate({ file, index }: RequestReference): string {
    if (this.isTemporary) return `the run's ${formatOrdinal(index + 1)} call`;
    this.placementsByFile ??= groupBy(this.placements, (placement) => placement.file);
    const filePlacements = this.placementsByFile.get(file) ?? [];
    const line = getOrCreate(this.linesByFile, file, () => mapUniqueLines(filePlacements)).get(index);
    if (line !== undefined) return `${file}:${line}`;
    return filePlacements.length === 1 ? file : `${file} (the file's ${formatOrdinal(index + 1)} call)`;
  }

  /** Returns null for a line of a temporary log that holds no call. */
  locateLine({ file, line }: Pick<Placement, "file" | "line">): string | null {
    if (!this.isTemporary) return formatFileAndLine(file, line);
    const call = this.placements.find((placement) => placement.line === line);
    return call ? this.locate(call) : null;
  }
}
