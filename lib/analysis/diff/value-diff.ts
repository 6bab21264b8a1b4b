import { asArray, type Json } from "@/lib/base/json";
import { counted } from "@/lib/base/words";
import { isThinking } from "@/lib/model/blocks";
import { type Field, listDifferingFields } from "./field-diff";
import { reorderedKeys } from "./same-json";
import { abbreviateSignature, diffSignatures } from "./signature-diff";
import { diffWords, type Segment, showWhole } from "./word-diff";

/** A diff of two blocks, tools or messages, as a row for each field that differs. */

export interface DiffRow {
  /** Empty for a block's own text, where nothing else differs. */
  name: string;
  /** On demand, as only the first rows are shown. */
  segments(): Segment[];
}

const MAX_ROWS = 20;
/** Rows are counted up to here. */
const MAX_COUNTED = 1000;
const MAX_KEY = 60;
const ABSENT = "(absent)";
/** Where a text block, and a result or message of one text block, has its text. */
const TEXT_PATHS = ["text", "content.0.text"];

const formatKey = (key: string): string => (/^[\w$@-]+$/.test(key) ? key : JSON.stringify(key));
const formatPath = (keys: string[]): string =>
  keys.map((key) => formatKey(key.length > MAX_KEY ? `${key.slice(0, MAX_KEY).replace(/\p{Cs}$/u, "")}…` : key)).join(".");
const showSwap = (before: string, after: string): Segment[] => [...showWhole("removed", before), ...showWhole("added", after)];
const QUOTE: Segment = { kind: "same", text: '"' };

/** As words, the same JSON in another order would be noise from end to end. */
function listKeyOrderRows(name: string, before: string, after: string): DiffRow[] {
  const named = (...words: string[]): string => [name, words.filter(Boolean).join(" ")].filter(Boolean).join(", ");
  const listed = (keys: Json | undefined): string => asArray(keys).map(String).map(formatKey).join(", ");
  const rows = reorderedKeys(before, after).map(
    (object): DiffRow => ({
      name: named("order of keys", object.keys.length > 0 ? `in ${formatPath(object.keys)}` : ""),
      segments: () => diffWords(listed(object.before), listed(object.after)),
    }),
  );
  if (rows.length === 0 || before.length === after.length) return rows;
  const lengths = (): Segment[] => showSwap(counted(before.length, "character"), counted(after.length, "character"));
  return [...rows, { name: named("length, by spacing or escapes"), segments: lengths }];
}

function listFieldRows({ keys, before, after }: Field, owner: Json, alone: boolean): DiffRow[] {
  const name = formatPath(keys);
  const isSignature = isThinking(owner) && (name === "signature" || name === "data");
  if (typeof before !== "string" || typeof after !== "string") {
    const shown = (value: Json | undefined): string =>
      value === undefined
        ? ABSENT
        : isSignature && typeof value === "string"
          ? abbreviateSignature(value)
          : JSON.stringify(value);
    return [{ name, segments: () => showSwap(shown(before), shown(after)) }];
  }
  if (isSignature) return [{ name, segments: () => diffSignatures(before, after) }];
  const bare = alone && TEXT_PATHS.includes(name);
  const ordered = listKeyOrderRows(bare ? "" : name, before, after);
  if (ordered.length > 0) return ordered;
  return [
    bare
      ? { name: "", segments: () => diffWords(before, after) }
      : { name, segments: () => [QUOTE, ...diffWords(before, after), QUOTE] },
  ];
}

/** `block` goes before the name of each row, where there are several blocks. */
export function listDiffRows(before: Json, after: Json, block: string): DiffRow[] {
  const fields: Field[] = [];
  for (const field of listDifferingFields(before, after)) if (fields.push(field) > MAX_COUNTED) break;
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
  const count = rows.length > MAX_COUNTED ? "many more keys" : counted(rest, "more key");
  return rest > 0 ? [...shown, { kind: "key", text: `\n… and ${count}` }] : shown;
}
