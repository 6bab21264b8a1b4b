import { getOrCreate } from "@/lib/base/maps";
import { type Codebase, type CodeUnit, type LineId, spellOutNames } from "./code/codebase";
import type { Distances } from "./code/request-path";
import type { FileRole, SourceFile } from "./files/source-file";
import { DISPLAY_NAME, DISPLAYS, OTHER_VENDOR } from "./patterns/signs";
import { W } from "./w";

/** Rates how likely a line is to take part in building a request at all, whatever it says. */

export class LinePrior {
  private readonly byFile = new Map<SourceFile, number>();
  private readonly byUnit = new Map<CodeUnit, number>();
  private readonly isOnlyBuildOutput: boolean;

  /** `distances` are from the API call, and `fieldDistances` from the request's field that changed, if it is one that has its own code. */
  constructor(
    private readonly codebase: Codebase,
    private readonly distances: Distances,
    private readonly fieldDistances: Distances,
  ) {
    const countLines = (role: FileRole): number =>
      codebase.files.reduce((sum, file) => sum + (file.role === role && !file.dependency ? file.lines.length : 0), 0);
    this.isOnlyBuildOutput = countLines("code") < countLines("build") / 5;
  }

  /** From 0 to 1. */
  rate(id: LineId): number {
    const file = this.codebase.getFile(id);
    const fileRate = getOrCreate(this.byFile, file, () => this.rateFile(file));
    if (!file.isProgram) return fileRate;
    const unit = this.codebase.getUnit(id);
    const distance = this.distances.get(id);
    const nearness = distance === undefined ? W.unreached : W.unreached + (1 - W.unreached) * W.decay ** distance;
    const field = this.fieldDistances.size === 0 || this.fieldDistances.has(id) ? 1 : W.offField;
    const isDisplay = DISPLAYS.test(this.codebase.getSpelledText(id));
    return fileRate * nearness * field * getOrCreate(this.byUnit, unit, () => this.rateUnit(unit)) * (isDisplay ? 0.5 : 1);
  }

  private rateFile({ role, path, dependency }: SourceFile): number {
    const weights: Record<FileRole, number> = {
      code: 1,
      template: W.template,
      data: 0.4,
      document: 0.15,
      test: 0.15,
      build: 0.3,
    };
    const words = spellOutNames(path.replace(/.*(?:node_modules\/(?:@[^/]+\/)?|-packages\/)/, ""));
    const isForOtherVendor = OTHER_VENDOR.test(words) && !/anthropic|claude/.test(words);
    const roleWeight = role === "build" && this.isOnlyBuildOutput ? 1 : weights[role];
    return (
      roleWeight *
      (isForOtherVendor ? 0.35 : 1) *
      (DISPLAY_NAME.test(words) && role !== "template" ? W.displayFile : 1) *
      (dependency ? W.dependency : 1)
    );
  }

  private rateUnit({ first, last, name = "", owner = "" }: CodeUnit): number {
    const words = spellOutNames(`${name} ${owner}`);
    if (OTHER_VENDOR.test(words) && !/anthropic|claude/.test(words)) return 0.35;
    const lines = Array.from({ length: Math.min(last - first + 1, 60) }, (_, offset) =>
      this.codebase.getSpelledText(first + offset),
    );
    const prints = lines.some((line) => DISPLAYS.test(line)) && (this.distances.get(first) ?? 9) > 0.5;
    return (DISPLAY_NAME.test(words) ? W.displayName : 1) * (prints ? W.prints : 1);
  }
}
