import { type LineId, listWords } from "../code/codebase";
import type { SearchedCode } from "../code/searched-code";
import type { TextHit } from "./text-hit";
import { listTextNames } from "./text-names";

/**
 * Follows text from where it is defined to where it is used. The words of a placeholder lead to `CLEARED = "[cleared]"`, and the
 * edit is the line that assigns `CLEARED`. Each step loses some strength, and more if the name has many uses.
 */

/** A line that some of the edit's text reaches. */
export interface TextTrail {
  line: LineId;
  /** From 0 to 1. */
  strength: number;
  /** Where the trail began. */
  hit: TextHit;
}

export interface TextUse extends TextTrail {
  /** The name that the line uses. */
  name: string;
  /** `name` is the text's placeholder, and the line gives it a value. */
  isSupplier: boolean;
}

const MAX_STEPS = 4;
const MAX_TRAILS = 12;
const MIN_STRENGTH = 0.12;
const LATER_STEP_WEIGHT = 0.85;
const SUPPLIER_WEIGHT = 0.95;
const DISTANT_SUPPLIER_WEIGHT = 0.7;
/** How far from a call its arguments are looked for. */
const ARGUMENT_LINES = 3;
const TEMPLATE_KEYWORDS = new Set(["for", "each", "range", "end", "self", "this", "join", "map", "new"]);

export const startTrail = (hit: TextHit): TextTrail => ({ line: hit.line, strength: hit.strength, hit });

function takeStep(code: SearchedCode, { line, strength, hit }: TextTrail): TextUse[] {
  const { codebase } = code;
  const { role } = codebase.getFile(line);
  // Go's `//go:embed FILE` gives the file's text to the variable below it.
  if (codebase.getText(line).startsWith("//go:embed")) return takeStep(code, { line: line + 1, strength, hit });
  if (role === "test" || role === "document" || (codebase.isComment(line) && hit.strength < 0.5)) return [];
  const weight =
    (line === hit.line ? 1 : LATER_STEP_WEIGHT) *
    (hit.position === "name" && line !== hit.line ? 0.7 : 1) *
    (role === "data" ? 0.8 : 1);
  return listTextNames(code, line).flatMap(({ name, uses, precision }) => {
    const rivals = uses.filter((use) => use.certainty > 0.5 && codebase.getFile(use.line).role !== "test").length;
    const share = 1 / (1 + 0.12 * Math.max(0, rivals - 1));
    const passedOn = strength * weight * precision * share;
    return uses.map((use) => ({ line: use.line, strength: passedOn * use.certainty, hit, name, isSupplier: false }));
  });
}

/** The names in a hit's placeholder. */
const listPlaceholderNames = ({ placeholder = "" }: TextHit): string[] =>
  listWords(placeholder).filter((name) => name.length > 2 && !TEMPLATE_KEYWORDS.has(name));

/** No trail may lead from a template file to the code that fills it in. A rare placeholder's name, set as a key, leads there too. */
function findDistantSuppliers({ codebase }: SearchedCode, hit: TextHit): TextUse[] {
  if (codebase.isCode(hit.line)) return [];
  return listPlaceholderNames(hit).flatMap((name) => {
    const isSetAt = (id: LineId): boolean => new RegExp(`\\b${name}["']? ?(?::|=>|=|,) ?[\\w$@&]`).test(codebase.getText(id));
    const lines = codebase
      .findWord(name)
      .filter((id) => isSetAt(id) && codebase.isCode(id) && codebase.getFile(id).role !== "test");
    const strength = (hit.strength * DISTANT_SUPPLIER_WEIGHT) / Math.sqrt(lines.length);
    return lines.map((line) => ({ line, strength, hit, name, isSupplier: true }));
  });
}

/** Finds the lines that give the text's placeholder its value: a variable above, or an argument of a call that spans lines. */
function findSuppliers({ codebase, links }: SearchedCode, { line, strength, hit }: TextTrail): TextUse[] {
  if (!codebase.getFile(line).isProgram) return [];
  const unit = codebase.getUnit(line);
  const first = Math.max(unit.first + 1, line - ARGUMENT_LINES);
  const last = Math.min(unit.last, codebase.findLastEnclosed(line) + ARGUMENT_LINES);
  return listPlaceholderNames(hit).flatMap((name) => {
    const lines = [...links.findLocalDefinitions(name, line).slice(-1), ...codebase.findWordBetween(name, first, last)];
    return lines
      .filter((id) => id !== hit.line && codebase.isCode(id))
      .map((id) => ({ line: id, strength: strength * SUPPLIER_WEIGHT, hit, name, isSupplier: true }));
  });
}

/** Returns the strongest use on each line. `rate` says how likely a line is to be on the way to the API, from 0 to 1. */
export function followUses(code: SearchedCode, hits: TextHit[], rate: (line: LineId) => number): Map<LineId, TextUse> {
  const uses = new Map<LineId, TextUse>();
  const pickLikeliest = (trails: TextTrail[]): TextTrail[] =>
    trails.toSorted((a, b) => b.strength * rate(b.line) - a.strength * rate(a.line)).slice(0, MAX_TRAILS);
  const starts = pickLikeliest(hits.map(startTrail));

  let trails = starts;
  for (let step = 0; step < MAX_STEPS; step++) {
    const reached: TextUse[] = [];
    for (const use of trails.flatMap((trail) => takeStep(code, trail))) {
      if (use.strength <= (uses.get(use.line)?.strength ?? MIN_STRENGTH)) continue;
      uses.set(use.line, use);
      reached.push(use);
    }
    trails = pickLikeliest(reached);
  }

  const suppliers = [
    ...[...starts, ...uses.values()].flatMap((trail) => findSuppliers(code, trail)),
    ...starts.flatMap(({ hit }) => findDistantSuppliers(code, hit)),
  ];
  // A line that both uses the text and fills it in is best described as filling it in.
  for (const supplier of suppliers)
    if (supplier.strength >= (uses.get(supplier.line)?.strength ?? MIN_STRENGTH) * SUPPLIER_WEIGHT)
      uses.set(supplier.line, supplier);
  return uses;
}
