import { getOrCreate, sumBy } from "@/lib/base/maps";
import { type LineId, spellOutNames } from "../code/codebase";
import type { SearchedCode } from "../code/searched-code";
import type { FileRole, SourceFile } from "../files/source-file";
import { weighRoutine } from "../patterns/routine";

/** Rates how likely a line is to take part in building a request at all, whatever it says. Each weight is a factor up to 1. */

const ROLE_WEIGHTS: Record<FileRole, number> = { code: 1, template: 0.72, data: 0.5, build: 0.3, document: 0.15, test: 0.15 };
const OTHER_VENDOR_WEIGHT = 0.35;
const DISPLAY_NAME_WEIGHT = 0.6;
const DISPLAY_WEIGHT = 0.4;
const DEPENDENCY_WEIGHT = 0.8;
/** For a line that no name leads to from the API call. It is mild, because a pipeline or an event may still run the line. */
const UNREACHED_WEIGHT = 0.72;
const WEIGHT_PER_STEP = 0.9;

/** A file that starts the agent has the user's words and sample data, which are in the log too. */
const DRIVER_FILE = /(?:^|\/)(?:scripts\/|(?:_*main_*|program|demo|seeds?|run|replay)\b[^/]*$)/i;
const DRIVER_WEIGHT = 0.65;

const OTHER_VENDOR = /\b(?:open ?ai|gpt|gemini|google|mistral|ollama|cohere|groq|deepseek|llama|azure|xai|codex)\b/;
const weighVendor = (words: string): number =>
  OTHER_VENDOR.test(words) && !/anthropic|claude/.test(words) ? OTHER_VENDOR_WEIGHT : 1;

export class LinePrior {
  private readonly byFile = new Map<SourceFile, number>();
  private readonly byLine = new Map<LineId, number>();
  /** An installed package has no source, only its build output. */
  private readonly isOnlyBuildOutput: boolean;

  constructor(private readonly code: SearchedCode) {
    const countLines = (role: FileRole): number =>
      sumBy(code.codebase.files, (file) => (file.role === role ? file.lines.length : 0));
    this.isOnlyBuildOutput = countLines("code") < countLines("build") / 5;
  }

  rate(id: LineId): number {
    const file = this.code.codebase.getFile(id);
    const ofFile = getOrCreate(this.byFile, file, () => this.rateFile(file));
    return file.isProgram ? ofFile * getOrCreate(this.byLine, id, () => this.rateCode(id)) : ofFile;
  }

  private rateFile({ role, path, dependency }: SourceFile): number {
    const words = spellOutNames(path.replace(/.*(?:node_modules\/(?:@[^/]+\/)?|-packages\/)/, ""));
    const ofRole = role === "build" && this.isOnlyBuildOutput ? 1 : ROLE_WEIGHTS[role];
    return ofRole * weighVendor(words) * (dependency ? DEPENDENCY_WEIGHT : 1);
  }

  private rateCode(id: LineId): number {
    const { codebase, path, display } = this.code;
    const unit = codebase.getUnit(id);
    const words = spellOutNames(`${unit.name ?? ""} ${unit.owner ?? ""}`);
    const distance = path.distances.get(id) ?? Number.POSITIVE_INFINITY;
    const ofDistance = UNREACHED_WEIGHT + (1 - UNREACHED_WEIGHT) * WEIGHT_PER_STEP ** distance;
    const ofDisplay = display.prints(id) || display.isShown(unit) ? DISPLAY_WEIGHT : 1;
    const ofName = display.isNamedForDisplay(unit) ? DISPLAY_NAME_WEIGHT : 1;
    const ofDriver = distance > 1 && DRIVER_FILE.test(codebase.getFile(id).path) ? DRIVER_WEIGHT : 1;
    return ofDistance * weighRoutine(codebase.getSpelledText(id)) * ofDriver * ofDisplay * ofName * weighVendor(words);
  }
}
