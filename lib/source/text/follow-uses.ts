import { basename } from "node:path";
import { type Codebase, type LineId, listWords } from "../code/codebase";
import { getFileStem, type NameLink, type NameLinks } from "../code/names";
import { W } from "../w";
import type { TextHit } from "./text-hit";

/**
 * Follows text from where it is defined to where it is used. The words of a placeholder lead to `CLEARED = "[cleared]"`, and the
 * edit is the line that assigns `CLEARED`. The name may be a constant, a key in a locale, a template's file, or the function
 * that returns the text.
 */

export interface TextUse {
  line: LineId;
  /** From 0 to 1. */
  strength: number;
  /** The name that the line uses. */
  name: string;
  /** The line gives a value to the placeholder `name`, and does not use the text. */
  isSupplier?: true;
  /** Where the trail began. */
  hit: TextHit;
}

const MAX_STEPS = 4;
const MAX_FOLLOWED = 12;
const MIN_STRENGTH = 0.12;
const VALUE_STEP = 0.95;

/** Keys of the API's own shapes. Their uses have nothing to do with one text. */
const API_KEYS = new Set(["text", "content", "type", "role", "name", "description", "input_schema", "properties", "enum"]);

const TEMPLATE_KEYWORDS = new Set(["for", "each", "range", "end", "self", "this", "join", "map", "new"]);

/** A file of this type holds many texts under keys, so the line that loads it says little about one of them. */
const KEYED_FILE = /\.(?:ya?ml|toml|json|ini|properties|conf|resx)$/;

interface NamedUses {
  name: string;
  uses: NameLink[];
  step: number;
}

/** A template is loaded by its file's name, with or without the ending. */
function findLoaders(codebase: Codebase, links: NameLinks, line: LineId): NamedUses {
  const file = codebase.getFile(line);
  const name = basename(file.path);
  const byName = links.findMentions(name, line);
  const stem = getFileStem(file);
  const isQuoted = (id: LineId): boolean =>
    codebase
      .getText(id)
      .split(stem)
      .slice(0, -1)
      .some((before) => /["'/:]$|\( ?$/.test(before));
  const includers = codebase
    .findWord(stem)
    .filter((id) => codebase.getFile(id).role === "template" && codebase.getText(id).includes(name));
  const loaders =
    byName.length + includers.length > 0 ? [...byName, ...includers] : links.findMentions(stem, line).filter(isQuoted);
  return { name, uses: loaders.map((id) => ({ line: id, certainty: 1 })), step: VALUE_STEP };
}

/** Of the uses of a key such as `notes`, those that also name its section, `concierge`, are meant. */
function preferQualified(codebase: Codebase, uses: NameLink[], definition: LineId): NameLink[] {
  const parent = codebase.getParent(definition);
  const section = parent === undefined ? undefined : codebase.getDefinition(parent);
  const qualified = section?.type === "value" ? uses.filter(({ line }) => codebase.getText(line).includes(section.name)) : [];
  return qualified.length > 0 ? qualified.map(({ line }) => ({ line, certainty: 1 })) : uses;
}

/** Lists the names under which a line's text is known elsewhere, from the innermost outwards. */
function listNamedUses(codebase: Codebase, links: NameLinks, line: LineId): NamedUses[] {
  const found: NamedUses[] = [];
  for (const id of codebase.listEnclosing(line)) {
    const definition = codebase.getDefinition(id);
    if (!definition || (API_KEYS.has(definition.name) && id !== codebase.getUnit(id).first)) continue;
    const uses = preferQualified(codebase, links.findUses(id), id);
    const isFirst = found.length === 0;
    const step = definition.type === "value" ? VALUE_STEP : W.fn;
    if (uses.length > 0)
      found.push({ name: definition.name, uses, step: isFirst ? step : definition.type === "function" ? W.fnAfter : W.table });
    if (definition.type !== "value" && uses.length > 0) break;
  }
  const isTemplate = !codebase.getFile(line).isProgram;
  const loaders = isTemplate ? findLoaders(codebase, links, line) : undefined;
  return loaders
    ? [...found, { ...loaders, step: found.length > 0 || KEYED_FILE.test(loaders.name) ? W.keyedLoader : loaders.step }]
    : found;
}

/** A call that fills in a template may span lines. Returns those of its function that name what the placeholder names. */
function findSuppliers(codebase: Codebase, links: NameLinks, { placeholder = "" }: TextHit, line: LineId): [LineId, string][] {
  if (!codebase.getFile(line).isProgram) return [];
  const { first, last } = codebase.getUnit(line);
  const names = listWords(placeholder).filter((name) => name.length > 2 && !TEMPLATE_KEYWORDS.has(name));
  return names.flatMap((name) => {
    const defined = links.findLocalDefinitions(name, line).slice(-1);
    const passed = codebase.findWordBetween(
      name,
      Math.max(first + 1, line - 3),
      Math.min(last, codebase.findLastEnclosed(line) + 3),
    );
    return [...defined, ...passed.filter((id) => codebase.isCode(id))].map((id): [LineId, string] => [id, name]);
  });
}

/** Returns the strongest use on each line. `rate` says how likely a line is to be on the way to the API, from 0 to 1. */
export function followUses(codebase: Codebase, links: NameLinks, hits: TextHit[], rate: (line: LineId) => number): TextUse[] {
  const best = new Map<LineId, TextUse>();
  let sources: Omit<TextUse, "name">[] = hits.map((hit) => ({ line: hit.line, strength: hit.strength, hit }));
  for (let stepCount = 0; stepCount < MAX_STEPS; stepCount++) {
    const followed = sources.sort((a, b) => b.strength * rate(b.line) - a.strength * rate(a.line)).slice(0, MAX_FOLLOWED);
    sources = [];
    for (const source of followed) {
      const { role } = codebase.getFile(source.line);
      if (role === "test" || role === "document" || codebase.isComment(source.line)) continue;
      for (const { name, uses, step } of listNamedUses(codebase, links, source.line)) {
        const rivals = uses.filter(({ line, certainty }) => certainty > 0.5 && codebase.getFile(line).role !== "test").length;
        const share = 1 / (1 + 0.12 * Math.max(0, rivals - 1));
        for (const { line, certainty } of uses) {
          const strength =
            source.strength * step * certainty * share * (stepCount > 0 ? W.later : 1) * (role === "data" ? W.dataUse : 1);
          if (strength < MIN_STRENGTH || strength <= (best.get(line)?.strength ?? 0)) continue;
          const use = { line, strength, name, hit: source.hit };
          best.set(line, use);
          sources.push(use);
        }
      }
    }
  }
  const ends = [...hits.slice(0, MAX_FOLLOWED).map((hit) => ({ ...hit, hit })), ...best.values()];
  for (const { line, strength, hit } of ends)
    for (const [supplier, name] of findSuppliers(codebase, links, hit, line))
      if (
        supplier !== hit.line &&
        strength * W.supplier > (best.get(supplier)?.strength ?? 0) * (best.get(supplier)?.isSupplier ? 1 : 0.9)
      )
        best.set(supplier, { line: supplier, strength: strength * W.supplier, name, hit, isSupplier: true });
  return [...best.values()];
}
