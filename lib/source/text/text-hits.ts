import type { Codebase } from "../code/codebase";
import type { SoughtEdit } from "../edit";
import { findLengthHits } from "./length-hits";
import { findNameHits } from "./name-hits";
import { findPassageHits } from "./passage-hits";
import { listPassages } from "./passages";
import type { TextHit } from "./text-hit";

const MIN_STRENGTH = 0.2;

/** Finds the lines that have any of an edit's text. Returns the strongest hit of each line, strongest first. */
export function findTextHits(codebase: Codebase, edit: SoughtEdit): TextHit[] {
  const hits = [
    ...listPassages(edit).flatMap((passage) => findPassageHits(codebase, passage)),
    ...findNameHits(codebase, edit),
    ...findLengthHits(codebase, edit),
  ];
  const weakestFirst = hits.filter(({ strength }) => strength >= MIN_STRENGTH).sort((a, b) => a.strength - b.strength);
  return [...new Map(weakestFirst.map((hit) => [hit.line, hit])).values()].sort((a, b) => b.strength - a.strength);
}
