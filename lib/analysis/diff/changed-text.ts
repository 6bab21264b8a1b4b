import { pluck, remembered } from "@/lib/base/maps";
import { textOfContent } from "@/lib/log/content-text";
import { visiblyDiffer } from "@/lib/log/masks";
import { type Change, commonEnds } from "./change";
import { type Field, listDifferingFields } from "./field-diff";

export interface ChangedText {
  /** Of a structured value in which only strings changed, those strings. */
  before: string;
  after: string;
  /** The lines of each that hold their differences, or as much of a very long line as lies near them. */
  oldLines: string;
  newLines: string;
  /** The number of characters that the two have in common at their ends. */
  kept: number;
  /** The values that differ, where one block became another of its type. */
  fields: Field[];
}

function readChangedText({ before: old, after: current }: Pick<Change, "before" | "after">): ChangedText {
  const paired = old.length === 1 && current.length === 1 && old[0]?.type === current[0]?.type;
  const all = paired ? [...listDifferingFields(old[0]?.read(), current[0]?.read())] : [];
  const fields = all.filter((field) => visiblyDiffer(field.before, field.after));
  const inStrings =
    fields.length > 0 && fields.every((field) => typeof field.before === "string" && typeof field.after === "string");
  const before = inStrings ? pluck(fields, "before").join("\n") : textOfContent(old);
  const after = inStrings ? pluck(fields, "after").join("\n") : textOfContent(current);
  const { head, tail } = commonEnds(before, after);
  const linesOf = (text: string): string => {
    const start = head === 0 ? 0 : text.lastIndexOf("\n", head - 1) + 1;
    const end = text.indexOf("\n", text.length - tail);
    return text.slice(Math.max(start, head - 120), Math.min(end < 0 ? text.length : end + 1, text.length - tail + 120));
  };
  return { before, after, oldLines: linesOf(before), newLines: linesOf(after), kept: head + tail, fields };
}

/** Reads each change once. The texts can be megabytes, so they live only as long as the reader. */
export function textReader(): (change: Change) => ChangedText {
  const known = new Map<Change, ChangedText>();
  return (change) => remembered(known, change, () => readChangedText(change));
}
