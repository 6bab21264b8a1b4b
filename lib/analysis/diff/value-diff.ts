import { asArray, type Json } from "@/lib/base/json";
import { formatCount } from "@/lib/base/words";
import { isThinking } from "@/lib/model/blocks";
import { type Field, listDifferingFields } from "./field-diff";
import { findReorderedKeys } from "./same-json";
import { abbreviateSignature, diffSignatures } from "./signature-diff";
import { diffWords, type Segment, showWhole } from "./word-diff";

/** Shows the difference between two blocks, tools or messages as one row for each field that differs. */

export interface DiffRow {
  /** The field's path. Empty if the block's own text is all that differs. */
  name: string;
  /** Computed on demand, because only the first rows are shown. */
  segments(): Segment[];
}

const MAX_ROWS = 20;
/** Differing fields are counted up to this number. */
const MAX_COUNTED = 1000;
const MAX_KEY = 60;
const ABSENT = "(absent)";
/** The path of the text in a text block, and in a result or message that has one text block. */
const TEXT_PATHS = ["text", "content.0.text"];

const formatKey = (key: string): string => (/^[\w$@-]+$/.test(key) ? key : JSON.stringify(key));
const formatPath = (keys: string[]): string =>
  keys.map((key) => formatKey(key.length > MAX_KEY ? `${key.slice(0, MAX_KEY).replace(/\p{Cs}$/u, "")}…` : key)).join(".");
const showSwap = (before: string, after: string): Segment[] => [...showWhole("removed", before), ...showWhole("added", after)];
const QUOTE: Segment = { kind: "same", text: '"' };

/** Rows for a string that holds the same JSON with its keys in another order. A word diff of that would be all noise. */
function listKeyOrderRows(name: string, before: string, after: string): DiffRow[] {
  const formatName = (...words: string[]): string => [name, words.filter(Boolean).join(" ")].filter(Boolean).join(", ");
  const formatKeys = (keys: Json | undefined): string => asArray(keys).map(String).map(formatKey).join(", ");
  const rows = findReorderedKeys(before, after).map(
    (object): DiffRow => ({
      name: formatName("order of keys", object.keys.length > 0 ? `in ${formatPath(object.keys)}` : ""),
      segments: () => diffWords(formatKeys(object.before), formatKeys(object.after)),
    }),
  );
  if (rows.length === 0 || before.length === after.length) return rows;
  const showLengths = (): Segment[] => showSwap(formatCount(before.length, "character"), formatCount(after.length, "character"));
  return [...rows, { name: formatName("length, by spacing or escapes"), segments: showLengths }];
}

function listFieldRows({ keys, before, after }: Field, owner: Json, isOnlyField: boolean): DiffRow[] {
  const name = formatPath(keys);
  const isSignature = isThinking(owner) && (name === "signature" || name === "data");
  if (typeof before !== "string" || typeof after !== "string") {
    const format = (value: Json | undefined): string => {
      if (value === undefined) return ABSENT;
      return isSignature && typeof value === "string" ? abbreviateSignature(value) : JSON.stringify(value);
    };
    return [{ name, segments: () => showSwap(format(before), format(after)) }];
  }
  if (isSignature) return [{ name, segments: () => diffSignatures(before, after) }];
  const isBareText = isOnlyField && TEXT_PATHS.includes(name);
  const keyOrderRows = listKeyOrderRows(isBareText ? "" : name, before, after);
  if (keyOrderRows.length > 0) return keyOrderRows;
  if (isBareText) return [{ name: "", segments: () => diffWords(before, after) }];
  return [{ name, segments: () => [QUOTE, ...diffWords(before, after), QUOTE] }];
}

/** `block` is a label to put before each row's name. It is empty if there is only one block. */
export function listDiffRows(before: Json, after: Json, block: string): DiffRow[] {
  const fields: Field[] = [];
  for (const field of listDifferingFields(before, after)) {
    fields.push(field);
    if (fields.length > MAX_COUNTED) break;
  }
  return fields
    .flatMap((field) => listFieldRows(field, before, fields.length === 1))
    .map((row) => ({ ...row, name: [block, row.name].filter(Boolean).join(" ") }));
}

export function joinDiffRows(rows: DiffRow[]): Segment[] {
  const shown = rows
    .slice(0, MAX_ROWS)
    .flatMap(({ name, segments }, index): Segment[] =>
      name === "" ? segments() : [{ kind: "key", text: `${index > 0 ? "\n" : ""}${name}: ` }, ...segments()],
    );
  const rest = rows.length - MAX_ROWS;
  const count = rows.length > MAX_COUNTED ? "many more keys" : formatCount(rest, "more key");
  return rest > 0 ? [...shown, { kind: "key", text: `\n… and ${count}` }] : shown;
}
