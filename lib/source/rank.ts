import type { Codebase, LineId } from "./code/codebase";
import type { SearchedCode } from "./code/searched-code";
import type { SoughtEdit } from "./edit";
import { LinePrior } from "./line-prior";
import { listEditPatterns } from "./patterns/edit-patterns";
import { findPatternHits, type PatternHit } from "./patterns/pattern-hits";
import { followUses, type TextUse } from "./text/follow-uses";
import type { TextHit } from "./text/text-hit";
import { findTextHits } from "./text/text-hits";
import { W } from "./w";

export interface RankedLine {
  line: LineId;
  score: number;
  hit?: TextHit;
  use?: TextUse;
  pattern: PatternHit | null;
  /** The strongest hit or use in the same function. */
  support?: { strength: number; line: LineId; hit: TextHit };
  dbg?: string;
}

const FIELDS: Partial<Record<string, RegExp>> = {
  system_changed: /\b(?:system|instructions)(?: prompt| message)?\b["'\]]* ?(?::|=[^=]|=>|\(|,)/,
  tools_changed: /\btools\b["'\]]* ?(?::|=[^=]|=>|\(|,)/,
  model_switch: /\bmodel\b["'\]]* ?(?::|=[^=]|=>|\(|,)/,
};
const CONVERSATION_WORD =
  /^(?:messages|history|assistant|role|thinking|signature|tool_?(?:use|result)s?|transcript|system_?prompt|turns)$/i;

export function rankLines(code: SearchedCode, edit: SoughtEdit): RankedLine[] {
  const { codebase, links, path } = code;
  const field = FIELDS[edit.cause];
  const prior = new LinePrior(code, field ? path.traceField(field) : new Map());
  const hits = findTextHits(codebase, edit);
  const uses = followUses(codebase, links, hits, (line) => prior.rate(line));

  const hitsByLine = new Map(hits.map((hit) => [hit.line, hit]));
  const usesByLine = new Map(uses.map((use) => [use.line, use]));
  const supports = new Map<LineId, NonNullable<RankedLine["support"]>>();
  for (const source of [...hits.map((hit) => ({ ...hit, hit })), ...uses]) {
    if (!codebase.getFile(source.line).isProgram) continue;
    const { first, last } = codebase.getUnit(source.line);
    for (let line = Math.max(first, source.line - 12); line <= Math.min(last, source.line + 12); line++) {
      const strength = source.strength * W.supportDecay ** Math.abs(line - source.line);
      if (strength > (supports.get(line)?.strength ?? 0)) supports.set(line, { strength, line: source.line, hit: source.hit });
    }
  }
  const files = new Set(codebase.findWordsLike(CONVERSATION_WORD).map((id) => codebase.getFile(id)));
  const candidates = new Set([...hitsByLine.keys(), ...supports.keys(), ...path.distances.keys()]);
  for (const file of codebase.files) {
    const first = codebase.findLine(file.path, 1);
    if (first === undefined || !file.isProgram || file.role === "test" || !(files.has(file) || !codebase.isLarge)) continue;
    for (let offset = 0; offset < file.lines.length; offset++) candidates.add(first + offset);
  }

  const isRendered =
    edit.cause === "system_changed" ||
    (edit.cause === "first_message_changed" && false) ||
    (edit.cause === "tools_changed" && edit.kind === "edited");
  const w = isRendered
    ? [W.rText, W.rPlain, W.rUse, W.rPattern, W.rBoth]
    : edit.cause === "tools_changed"
      ? [W.tText, W.tPlain, W.tUse, W.tPattern, W.tBoth]
      : [W.oText, W.oPlain, W.oUse, W.oPattern, W.oBoth];
  const [wText, wPlain, wUse, wPattern, wBoth] = w as [number, number, number, number, number];
  const patternHits = findPatternHits(code, listEditPatterns(edit), candidates);
  const ranked = [...new Set([...hitsByLine.keys(), ...usesByLine.keys(), ...patternHits.keys()])].flatMap(
    (line): RankedLine[] => {
      const hit = hitsByLine.get(line);
      const use = usesByLine.get(line);
      const pattern = patternHits.get(line) ?? null;
      if (!hit && !use && !pattern) return [];
      const support = supports.get(line);
      const text = Math.max(
        (hit?.strength ?? 0) *
          (hit?.placeholder !== undefined ? wText : wPlain * (hit?.position === "beside" ? W.besidePlain : 1)),
        (use?.strength ?? 0) * wUse * (use?.isSupplier ? W.supplierBonus : 1),
      );
      const score =
        prior.rate(line) *
        (text +
          (pattern?.strength ?? 0) * wPattern +
          ((pattern?.act ?? 0) * W.actShare + (pattern?.strength ?? 0) * (1 - W.actShare)) * (support?.strength ?? 0) * wBoth);
      const f = (n?: number) => (n ?? 0).toFixed(2);
      return [
        {
          line,
          score,
          hit,
          use,
          pattern,
          support,
          dbg: `p${f(prior.rate(line))} d${path.distances.get(line) ?? "-"} t${f(hit?.strength)}${hit?.placeholder !== undefined ? "h" : ""} u${f(use?.strength)} a${f(pattern?.act)} s${f(pattern?.strength)} sup${f(support?.strength)}`,
        },
      ];
    },
  );
  return ranked.sort((a, b) => b.score - a.score);
}

export function pickBest(codebase: Codebase, ranked: RankedLine[]): RankedLine[] {
  const picked: RankedLine[] = [];
  let left = ranked.slice(0, 60);
  while (picked.length < 3) {
    const discount = ({ line }: RankedLine): number =>
      picked.reduce((factor, other) => {
        if (codebase.getFile(other.line) !== codebase.getFile(line)) return factor;
        if (Math.abs(other.line - line) <= 1) return factor * W.adjacent;
        return codebase.getUnit(other.line) === codebase.getUnit(line) ? factor * W.sameUnit : factor;
      }, 1);
    const [best] = left.toSorted((a, b) => b.score * discount(b) - a.score * discount(a));
    if (!best || best.score < W.minScore) break;
    picked.push(best);
    left = left.filter((other) => other !== best);
  }
  return picked;
}
