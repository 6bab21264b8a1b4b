import { getOrCreate, pluck } from "@/lib/base/maps";
import { type CodeUnit, type LineId, listRange, spellOutNames } from "../code/codebase";
import type { SearchedCode } from "../code/searched-code";
import type { EditPattern, WeightedSigns } from "./edit-pattern";

/** Rates lines by how much they look like an edit's pattern. */

export interface PatternHit {
  /** From 0 to 1: how plainly the line does the operation. */
  act: number;
  /** From 0 to 1: `act`, lowered if nothing around the line shows that it works on the right thing. */
  strength: number;
  does: string;
}

/** How many lines above and below are a line's surroundings, within its function. */
const LINES_AROUND = 8;
/** A function of up to this many lines is a helper: its caller shows what it works on. */
const MAX_HELPER_LINES = 14;
const MAX_HELPER_USES = 8;
const MAX_RATED_LINES = 400;

/** A sign in the name of the function, its class or its file is as good as one a few lines away. */
const NAME_NEARNESS = 0.7;
/** How much of a helper's operation counts for its caller, and how much of the caller's setting for the helper. */
const HELPER_WEIGHT = 0.6;
const MIN_HELPER_ACT = 0.5;

// What is left of a line's rating in each case.
const NO_OUTCOME_WEIGHT = 0.7;
const RULED_OUT_WEIGHT = 0.3;
const NO_SETTING_WEIGHT = 0.15;
const HEADING_WEIGHT = 0.4;
const MAKES_TEXT_WEIGHT = 0.5;
const OFF_TOPIC_WEIGHT = 0.4;
const OUTSIDE_AGENT_WEIGHT = 0.4;

/** Adds up independent chances: 0.5 and 0.5 give 0.75. */
const addChances = (chances: number[]): number => 1 - chances.reduce((left, chance) => left * (1 - chance), 1);

function rateSigns(signs: WeightedSigns, text: string): number {
  let left = 1;
  for (const [sign, weight] of signs) if (sign.test(text)) left *= 1 - weight;
  return 1 - left;
}

class PatternSearch {
  private readonly ruledOut = new Map<CodeUnit, boolean>();
  private readonly topics = new Map<CodeUnit, number>();
  private readonly fits = new Map<LineId, number>();

  constructor(
    private readonly code: SearchedCode,
    private readonly pattern: EditPattern,
  ) {}

  rateAct(id: LineId): number {
    const { codebase } = this.code;
    const act = rateSigns(this.pattern.acts, codebase.getSpelledText(id));
    if (act === 0 || !codebase.isCode(id)) return 0;
    const { outcome } = this.pattern;
    const hasOutcome = !outcome || [id, id + 1].some((line) => outcome.test(codebase.getSpelledText(line)));
    const isRuledOut = this.isRuledOut(codebase.getUnit(id));
    return act * this.rateForm(id) * (hasOutcome ? 1 : NO_OUTCOME_WEIGHT) * (isRuledOut ? RULED_OUT_WEIGHT : 1);
  }

  /** The lines that do the operation. Rating a line's setting is slow, so of very many only the likeliest are kept. */
  listLikeliest(lines: LineId[]): LineId[] {
    const acting = lines.map((line) => ({ line, act: this.rateAct(line) })).filter(({ act }) => act > 0);
    const rated = acting.map(({ line, act }) => ({ line, rating: act * this.rateTopic(line) * this.rateFile(line) }));
    return pluck(rated.sort((a, b) => b.rating - a.rating).slice(0, MAX_RATED_LINES), "line");
  }

  /** Lowers a line that has a sign against it, or that only opens a function: the lines below it do the work. */
  rateForm(id: LineId): number {
    const { codebase } = this.code;
    const type = codebase.getDefinition(id)?.type ?? "value";
    const isHeading = type !== "value" && codebase.findLastEnclosed(id) > id + 1;
    return (1 - rateSigns(this.pattern.against ?? [], codebase.getSpelledText(id))) * (isHeading ? HEADING_WEIGHT : 1);
  }

  rateFit(id: LineId): number {
    const rate = (): number => addChances(this.pattern.setting.map(([sign, weight]) => weight * this.measureNearness(sign, id)));
    return getOrCreate(this.fits, id, rate);
  }

  toHit(id: LineId, act: number, fit: number): PatternHit {
    const { codebase, display } = this.code;
    const isOffSubject = !this.pattern.writesText && display.makesText(codebase.getUnit(id));
    return {
      act,
      strength:
        act *
        (NO_SETTING_WEIGHT + (1 - NO_SETTING_WEIGHT) * fit) *
        (isOffSubject ? MAKES_TEXT_WEIGHT : 1) *
        this.rateTopic(id) *
        this.rateFile(id),
      does: this.pattern.does,
    };
  }

  private rateFile(id: LineId): number {
    const { codebase, agentFiles } = this.code;
    return agentFiles.likely.has(codebase.getFile(id)) ? 1 : OUTSIDE_AGENT_WEIGHT;
  }

  private isRuledOut(unit: CodeUnit): boolean {
    const { ruledOutBy } = this.pattern;
    const hasSign = (line: LineId): boolean => ruledOutBy?.test(this.code.codebase.getSpelledText(line)) ?? false;
    return ruledOutBy !== undefined && getOrCreate(this.ruledOut, unit, () => listRange(unit.first, unit.last).some(hasSign));
  }

  /** Whether the function and the file are named for what the edit does. Among thousands of slices, little else tells. */
  private rateTopic(id: LineId): number {
    const { codebase } = this.code;
    const { topic } = this.pattern;
    if (!topic || !this.code.agentFiles.isCrowded) return 1;
    const unit = codebase.getUnit(id);
    return getOrCreate(this.topics, unit, () => {
      const isFunctionNamed = topic.test(spellOutNames(`${unit.name ?? ""} ${unit.owner ?? ""}`));
      const isFileNamed = topic.test(spellOutNames(codebase.getFile(id).path.split("/").slice(-2).join(" ")));
      return OFF_TOPIC_WEIGHT + (1 - OFF_TOPIC_WEIGHT) * addChances([isFunctionNamed ? 0.7 : 0, isFileNamed ? 0.6 : 0]);
    });
  }

  /** The lines that call the line's function, if that is a helper. */
  listHelperUses(id: LineId): LineId[] {
    const { codebase, links, path } = this.code;
    const { first, last } = codebase.getUnit(id);
    if (last - first >= MAX_HELPER_LINES || path.isCaller(codebase.getUnit(id))) return [];
    const uses = links
      .findUses(first)
      .filter(
        ({ line, certainty }) => certainty > 0.6 && (line < first || line > last) && codebase.getFile(line).role !== "test",
      );
    return uses.length > MAX_HELPER_USES ? [] : uses.map(({ line }) => line);
  }

  /** 1 if the sign is on the line, less the farther away it is in the function, and 0 if it is not there. */
  private measureNearness(sign: RegExp, id: LineId): number {
    const { codebase } = this.code;
    const { first, last, name = "", owner = "" } = codebase.getUnit(id);
    const fileName = codebase.getFile(id).path.replace(/.*\//, "");
    const byName = sign.test(spellOutNames(`${name} ${owner} ${fileName}`)) ? NAME_NEARNESS : 0;
    const hasSign = (line: LineId): boolean => line >= first && line <= last && sign.test(codebase.getSpelledText(line));
    for (let distance = 0; distance <= LINES_AROUND; distance++)
      if (hasSign(id - distance) || hasSign(id + distance)) return Math.max(byName, distance === 0 ? 1 : 0.9 - distance * 0.06);
    return byName;
  }
}

/**
 * Rates the agent's lines, the lines near the edit's text, and the callers of any helper among them. Each line gets the pattern that
 * fits it best.
 */
export function findPatternHits(code: SearchedCode, patterns: EditPattern[], nearText: LineId[]): Map<LineId, PatternHit> {
  const hits = new Map<LineId, PatternHit>();
  for (const pattern of patterns) {
    const search = new PatternSearch(code, pattern);
    const record = (line: LineId, act: number, fit: number): void => {
      const hit = search.toHit(line, act, fit);
      if (hit.strength > (hits.get(line)?.strength ?? 0)) hits.set(line, hit);
    };
    for (const line of new Set([...search.listLikeliest(code.agentLines), ...nearText])) {
      const act = search.rateAct(line);
      if (act === 0) continue;
      record(line, act, search.rateFit(line));
      for (const use of act >= MIN_HELPER_ACT ? search.listHelperUses(line) : []) {
        record(line, act, addChances([search.rateFit(line), search.rateFit(use) * HELPER_WEIGHT]));
        record(use, addChances([search.rateAct(use), act * HELPER_WEIGHT * search.rateForm(use)]), search.rateFit(use));
      }
    }
  }
  return hits;
}
