import { findCommonEnds } from "@/lib/base/common-ends";
import { getOrCreate, pluck } from "@/lib/base/maps";
import { joinReadableText } from "@/lib/log/content-text";
import { areVisiblyDifferent } from "@/lib/log/masks";
import type { Change } from "./change";
import { type Field, listDifferingFields } from "./field-diff";

export interface ChangedText {
  /** The two sides as text. If only strings inside a block changed, these hold just those strings. */
  before: string;
  after: string;
  /** The lines of each side that hold the differences, with at most 120 characters of context at each end. */
  oldLines: string;
  newLines: string;
  /** The number of characters that the two sides have in common at their start and end. */
  kept: number;
  /** The fields that differ, if the change replaces one block with another of the same type. */
  fields: Field[];
}

function readChangedText({ before: old, after: current }: Pick<Change, "before" | "after">): ChangedText {
  const isOneForOne = old.length === 1 && current.length === 1 && old[0]?.type === current[0]?.type;
  const all = isOneForOne ? [...listDifferingFields(old[0]?.read(), current[0]?.read())] : [];
  const fields = all.filter((field) => areVisiblyDifferent(field.before, field.after));
  const onlyStringsDiffer =
    fields.length > 0 && fields.every((field) => typeof field.before === "string" && typeof field.after === "string");
  const before = onlyStringsDiffer ? pluck(fields, "before").join("\n") : joinReadableText(old);
  const after = onlyStringsDiffer ? pluck(fields, "after").join("\n") : joinReadableText(current);
  const { head, tail } = findCommonEnds(before, after);
  const cutToChangedLines = (text: string): string => {
    const start = head === 0 ? 0 : text.lastIndexOf("\n", head - 1) + 1;
    const end = text.indexOf("\n", text.length - tail);
    return text.slice(Math.max(start, head - 120), Math.min(end < 0 ? text.length : end + 1, text.length - tail + 120));
  };
  return { before, after, oldLines: cutToChangedLines(before), newLines: cutToChangedLines(after), kept: head + tail, fields };
}

/** Returns a memoized reader of changes. The texts can be megabytes long, so they are kept only as long as the reader is. */
export function createTextReader(): (change: Change) => ChangedText {
  const texts = new Map<Change, ChangedText>();
  return (change) => getOrCreate(texts, change, () => readChangedText(change));
}
