import type { Codebase, LineId } from "../code/codebase";
import type { SearchedCode } from "../code/searched-code";
import type { SoughtEdit } from "../edit";
import { listEditPatterns } from "../patterns/choose-patterns";
import { listFrameworkPatterns } from "../patterns/framework-patterns";
import { findPatternHits, type PatternHit } from "../patterns/pattern-hits";
import { followUses, startTrail, type TextTrail, type TextUse } from "../text/follow-uses";
import type { TextHit } from "../text/text-hit";
import { findTextHits } from "../text/text-hits";
import type { LinePrior } from "./line-prior";

/**
 * Scores lines for one edit. A line can have the edit's text, use a name that leads to that text, and look like the edit's
 * pattern. A pattern counts most where the text is near, because each then confirms the other.
 *
 * The weights were set on labelled agents (`docs/performance.md`). Measure again after changing one.
 */

export interface RankedLine {
  codebase: Codebase;
  line: LineId;
  score: number;
  hit: TextHit | undefined;
  use: TextUse | undefined;
  pattern: PatternHit | undefined;
  /** The strongest hit or use in the line's function, weakened by its distance. */
  nearbyText: TextTrail | undefined;
}

interface EvidenceWeights {
  /** The line has the text, with a placeholder where it changed. */
  template: number;
  /** The line has the text, and no placeholder there. */
  literal: number;
  use: number;
  supplier: number;
  pattern: number;
  patternNearText: number;
}

/** A prompt or a description is rendered again, and the edit is the line that takes in the new value. */
const RENDERING: EvidenceWeights = { template: 1, literal: 0.6, use: 0.6, supplier: 0.78, pattern: 0.35, patternNearText: 0.5 };
/** A tool's definition is seldom at fault. The edit is the condition under which it is offered. */
const OFFERING: EvidenceWeights = { template: 0.5, literal: 0.4, use: 0.5, supplier: 0.3, pattern: 0.7, patternNearText: 0.8 };
/** The history is rewritten, and the edit is the operation that does so. */
const REWRITING: EvidenceWeights = { template: 0.6, literal: 0.45, use: 0.7, supplier: 0.45, pattern: 0.9, patternNearText: 0.8 };

function chooseWeights({ cause, kind }: SoughtEdit): EvidenceWeights {
  if (cause === "tools_changed") return kind === "edited" ? RENDERING : OFFERING;
  return cause === "system_changed" ? RENDERING : REWRITING;
}

const NEARBY_LINES = 12;
const WEIGHT_PER_LINE = 0.85;

function spreadToNeighbours(codebase: Codebase, trails: TextTrail[]): Map<LineId, TextTrail> {
  const nearby = new Map<LineId, TextTrail>();
  for (const trail of trails.filter(({ line }) => codebase.getFile(line).isProgram)) {
    const { first, last } = codebase.getUnit(trail.line);
    for (let line = Math.max(first, trail.line - NEARBY_LINES); line <= Math.min(last, trail.line + NEARBY_LINES); line++) {
      const strength = trail.strength * WEIGHT_PER_LINE ** Math.abs(line - trail.line);
      if (strength > (nearby.get(line)?.strength ?? 0)) nearby.set(line, { ...trail, strength });
    }
  }
  return nearby;
}

function weighHit({ strength, placeholder, position }: TextHit, weights: EvidenceWeights): number {
  if (placeholder !== undefined) return strength * weights.template;
  // A sentence that merely precedes the change shows the right template, and not the right line.
  return strength * weights.literal * (position === "beside" ? 0.5 : 1);
}

function weighEvidence({ hit, use, pattern, nearbyText }: Omit<RankedLine, "score">, weights: EvidenceWeights): number {
  const ofHit = hit ? weighHit(hit, weights) : 0;
  const ofUse = use ? use.strength * (use.isSupplier ? weights.supplier : weights.use) : 0;
  // The two mostly tell the same story, so the weaker only breaks a tie.
  const ofText = Math.max(ofHit, ofUse) + Math.min(ofHit, ofUse) / 20;
  if (!pattern) return ofText;
  // Near the text, the operation alone means something, even if nothing else shows what it works on.
  const confirmed = (0.6 * pattern.act + 0.4 * pattern.strength) * (nearbyText?.strength ?? 0);
  return ofText + pattern.strength * weights.pattern + confirmed * weights.patternNearText;
}

/** Lower scores are noise. A finding with nothing better has no lead. */
const MIN_SCORE = 0.06;

/** Returns the lines with any evidence, best first. */
export function rankLines(code: SearchedCode, prior: LinePrior, edit: SoughtEdit): RankedLine[] {
  const { codebase } = code;
  const hits = new Map(findTextHits(codebase, edit).map((hit) => [hit.line, hit]));
  const uses = followUses(code, [...hits.values()], (line) => prior.rate(line));
  const nearby = spreadToNeighbours(codebase, [...[...hits.values()].map(startTrail), ...uses.values()]);
  const patterns = findPatternHits(code, [...listEditPatterns(edit), ...listFrameworkPatterns(edit.cause)], [...nearby.keys()]);
  const weights = chooseWeights(edit);

  const ranked: RankedLine[] = [];
  for (const line of new Set([...hits.keys(), ...uses.keys(), ...patterns.keys()])) {
    const evidence = {
      codebase,
      line,
      hit: hits.get(line),
      use: uses.get(line),
      pattern: patterns.get(line),
      nearbyText: nearby.get(line),
    };
    const weight = weighEvidence(evidence, weights);
    const score = weight < MIN_SCORE ? 0 : weight * prior.rate(line);
    if (score >= MIN_SCORE) ranked.push({ ...evidence, score });
  }
  return ranked.sort((a, b) => b.score - a.score);
}
