import { getOrCreate } from "@/lib/base/maps";
import { type Codebase, type LineId, spellOutNames } from "../code/codebase";
import type { EditPattern, WeightedSigns } from "./edit-patterns";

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
/** A sign in the name of the function, class or file counts this much. */
const NAME_WEIGHT = 0.7;

/** Adds up independent chances: 0.5 and 0.5 give 0.75. */
export const addChances = (chances: number[]): number => 1 - chances.reduce((left, chance) => left * (1 - chance), 1);

const rateSigns = (signs: WeightedSigns, text: string): number =>
  addChances(signs.map(([sign, weight]) => (sign.test(text) ? weight : 0)));

export class PatternRater {
  private readonly hits = new Map<LineId, PatternHit | null>();

  constructor(
    private readonly codebase: Codebase,
    private readonly patterns: EditPattern[],
  ) {}

  /** The pattern that fits the line best, if any does. */
  rate(id: LineId): PatternHit | null {
    return getOrCreate(this.hits, id, () => {
      const hits = this.patterns.flatMap((pattern) => this.rateAgainst(pattern, id) ?? []);
      return hits.sort((a, b) => b.strength - a.strength)[0] ?? null;
    });
  }

  private rateAgainst({ acts, setting, against = [], does }: EditPattern, id: LineId): PatternHit | undefined {
    const { codebase } = this;
    const text = codebase.getSpelledText(id);
    const plainAct = rateSigns(acts, text);
    if (plainAct === 0 || !codebase.isCode(id)) return undefined;
    // A line that only opens a function names the operation, and the lines below do it.
    const isHeading =
      codebase.getDefinition(id)?.type !== "value" &&
      codebase.getDefinition(id) !== null &&
      codebase.findLastEnclosed(id) > id + 1;
    const act = plainAct * (1 - rateSigns(against, text)) * (isHeading ? 0.4 : 1);
    const fit = addChances(setting.map(([sign, weight]) => weight * this.measureNearness(sign, id)));
    return { act, strength: act * (0.15 + 0.85 * fit), does };
  }

  /** 1 if the sign is on the line, less the farther away it is in the function, and 0 if it is not there. */
  private measureNearness(sign: RegExp, id: LineId): number {
    const { codebase } = this;
    const { first, last, name = "", owner = "" } = codebase.getUnit(id);
    const byName = sign.test(spellOutNames(`${name} ${owner} ${codebase.getFile(id).path.replace(/.*\//, "")}`))
      ? NAME_WEIGHT
      : 0;
    for (let distance = 0; distance <= LINES_AROUND; distance++) {
      const isThere = [id - distance, id + distance].some(
        (line) => line >= first && line <= last && sign.test(codebase.getSpelledText(line)),
      );
      if (isThere) return Math.max(byName, distance === 0 ? 1 : 0.9 - distance * 0.06);
    }
    return byName;
  }
}
