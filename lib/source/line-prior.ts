import { getOrCreate, sumBy } from "@/lib/base/maps";
import { type LineId, spellOutNames } from "./code/codebase";
import { DISPLAY_NAME } from "./code/display-code";
import type { Distances } from "./code/request-path";
import type { SearchedCode } from "./code/searched-code";
import type { FileRole, SourceFile } from "./files/source-file";
import { W } from "./w";

/** Rates how likely a line is to take part in building a request at all, whatever it says. */

const OTHER_VENDOR = /\b(?:open ?ai|gpt|gemini|google|mistral|ollama|cohere|groq|deepseek|llama|azure|xai|codex)\b/;
const isForOtherVendor = (words: string): boolean => OTHER_VENDOR.test(words) && !/anthropic|claude/.test(words);

export class LinePrior {
  private readonly byFile = new Map<SourceFile, number>();
  private readonly isOnlyBuildOutput: boolean;

  /** `fieldDistances` are from the request's field that changed. They are empty for a field that has no code of its own. */
  constructor(
    private readonly code: SearchedCode,
    private readonly fieldDistances: Distances,
  ) {
    const ownFiles = code.codebase.files.filter(({ dependency }) => !dependency);
    const countLines = (role: FileRole): number => sumBy(ownFiles, (file) => (file.role === role ? file.lines.length : 0));
    this.isOnlyBuildOutput = countLines("code") < countLines("build") / 5;
  }

  /** From 0 to 1. */
  rate(id: LineId): number {
    const { codebase, path, display } = this.code;
    const file = codebase.getFile(id);
    const fileRate = this.rateFile(file);
    if (!file.isProgram) return fileRate;
    const unit = codebase.getUnit(id);
    const distance = path.distances.get(id);
    const floor = codebase.isLarge ? W.unreachedLarge : W.unreached;
    const nearness = distance === undefined ? floor : floor + (1 - floor) * W.decay ** distance;
    return [
      fileRate,
      nearness,
      this.fieldDistances.size === 0 || this.fieldDistances.has(id) ? 1 : codebase.isLarge ? W.offFieldLarge : W.offField,
      isForOtherVendor(spellOutNames(`${unit.name} ${unit.owner}`)) ? 0.35 : 1,
      display.prints(id) || display.isShown(unit) ? W.prints : 1,
      display.hasDisplayName(unit) && !path.isCaller(unit) ? W.displayName : 1,
    ].reduce((product, factor) => product * factor);
  }

  /** The most that any line of the file can be rated. */
  rateFile(file: SourceFile): number {
    return getOrCreate(this.byFile, file, () => {
      const { role, path, dependency } = file;
      const weights: Record<FileRole, number> = {
        code: 1,
        template: W.template,
        data: W.data,
        document: 0.15,
        test: 0.15,
        build: 0.3,
      };
      const words = spellOutNames(path.replace(/.*(?:node_modules\/(?:@[^/]+\/)?|-packages\/)/, ""));
      const roleWeight = role === "build" && this.isOnlyBuildOutput ? 1 : weights[role];
      const isDisplay = DISPLAY_NAME.test(words) && role !== "template";
      return (
        roleWeight * (isForOtherVendor(words) ? 0.35 : 1) * (isDisplay ? W.displayFile : 1) * (dependency ? W.dependency : 1)
      );
    });
  }
}
