import { basename } from "node:path";
import type { LineId } from "../code/codebase";
import { getFileStem, type NameLink } from "../code/names";
import type { SearchedCode } from "../code/searched-code";

/** Lists the names under which a line's text is known elsewhere: a constant, a key, the function that returns it, or its file. */

export interface TextName {
  name: string;
  uses: NameLink[];
  /** From 0 to 1: how surely a use of the name is a use of this text. */
  precision: number;
}

const VALUE_PRECISION = 0.95;
/** A function may do much besides writing the text. */
const FUNCTION_PRECISION = 0.8;
/** A table such as `STRINGS` holds other texts too, and so does a file of keys. */
const TABLE_PRECISION = 0.45;
const KEYED_FILE_PRECISION = 0.3;

/** Keys of the API's own shapes. Their uses have nothing to do with one text. */
const API_KEYS = new Set(["text", "content", "type", "role", "name", "description", "input_schema", "properties", "enum"]);
const KEYED_FILE = /\.(?:ya?ml|toml|json|ini|properties|conf|resx)$/;

/** A template is loaded by code, or included by another template. Either may leave out the file's ending. */
function findLoaders({ codebase, links }: SearchedCode, line: LineId): LineId[] {
  const file = codebase.getFile(line);
  const name = basename(file.path);
  const stem = getFileStem(file);
  const includes = (id: LineId): boolean => codebase.getFile(id).role === "template" && codebase.getText(id).includes(name);
  const byName = [...links.findMentions(name, line), ...codebase.findWord(stem).filter(includes)];
  if (byName.length > 0) return byName;
  return links.findMentions(stem, line).filter((id) => {
    const textsBefore = codebase.getText(id).split(stem).slice(0, -1);
    return textsBefore.some((before) => /["'/:]$|\( ?$/.test(before));
  });
}

/** Of the uses of a key such as `notes`, those that also name its section, as `t("concierge.notes")` does, are meant. */
function findUsesOfName({ codebase, links }: SearchedCode, definition: LineId): NameLink[] {
  const uses = links.findUses(definition);
  const parent = codebase.getParent(definition);
  const section = parent === undefined ? null : codebase.getDefinition(parent);
  const qualified = section?.type === "value" ? uses.filter(({ line }) => codebase.getText(line).includes(section.name)) : [];
  return qualified.length > 0 ? qualified.map(({ line }) => ({ line, certainty: 1 })) : uses;
}

function sendsRequest({ codebase, links, path }: SearchedCode, line: LineId): boolean {
  const isSender = ({ line: first }: NameLink): boolean =>
    codebase.getDefinition(first)?.type === "function" && path.isCaller(codebase.getUnit(first));
  return links
    .listUsedNames(line)
    .some((name) => codebase.getText(line).includes(`${name}(`) && links.findDefinitions(name, line).some(isSender));
}

/** The innermost name comes first. */
export function listTextNames(code: SearchedCode, line: LineId): TextName[] {
  const { codebase, path } = code;
  const names: TextName[] = [];
  for (const id of codebase.listEnclosing(line)) {
    const definition = codebase.getDefinition(id);
    const unit = codebase.getUnit(id);
    if (!definition || (API_KEYS.has(definition.name) && id !== unit.first)) continue;
    const isValue = definition.type === "value";
    // A function that calls the API sends the text itself. Its own callers only start it.
    if (!isValue && path.isCaller(unit)) break;
    // A call that sends the text returns the reply.
    if (isValue && sendsRequest(code, id)) break;
    const uses = findUsesOfName(code, id);
    if (uses.length === 0) continue;
    const precision = isValue ? VALUE_PRECISION : FUNCTION_PRECISION;
    names.push({ name: definition.name, uses, precision: names.length === 0 ? precision : TABLE_PRECISION });
    if (!isValue) break;
  }

  const file = codebase.getFile(line);
  if (file.isProgram) return names;
  const uses = findLoaders(code, line).map((id) => ({ line: id, certainty: 1 }));
  const hasKeys = names.length > 0 || KEYED_FILE.test(file.path);
  return [...names, { name: basename(file.path), uses, precision: hasKeys ? KEYED_FILE_PRECISION : VALUE_PRECISION }];
}
